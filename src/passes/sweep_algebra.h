// Making one sweep of two. These functions don't ask whether that is safe.
#pragma once

#include "passes/kernels.h"

namespace mulga::passes {

/// The producer's inputs, laid along the axes of a consumer that reads its output `written` as
/// `read`. Empty unless that view only reorders the axes, and adds some of length 1.
std::optional<std::vector<ir::SweepOperand>> alignInputs(ir::Function& fn,
                                                         const ir::Sweep& producer,
                                                         const ir::SweepOperand& written,
                                                         const ir::SweepOperand& read);

/// The consumer, computing its operand `read` as the producer would have its operand `written`.
/// `inputs` stand for the producer's operands.
ir::Sweep inlineProducer(const ir::Function& fn, const ir::Sweep& consumer, int read,
                         const ir::Sweep& producer, int written,
                         const std::vector<ir::SweepOperand>& inputs);

/// A sweep along one axis, rewritten to run over the positions that the model's mask selects.
ir::Sweep underMaskOf(ir::Function& fn, const ir::Sweep& sweep, const ir::Sweep& model);

/// Does the work of two sweeps with equal extents and no masks. What the second reads of the
/// first's outputs, it must read through the same views. Totals keep their order.
ir::Sweep sideBySide(const ir::Function& fn, const ir::Sweep& first, const ir::Sweep& second);

ir::Sweep withoutOutput(const ir::Function& fn, const ir::Sweep& sweep, int output);

/// The operand that is the sweep's mask, if the mask is no more than that.
const ir::SweepOperand* plainMaskOf(const ir::Sweep& sweep);

} // namespace mulga::passes
