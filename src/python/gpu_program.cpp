#include "python/gpu_program.h"

#include "infer/failure.h"
#include "infer/read_only.h"
#include "infer/sites.h"
#include "python/api.h"

#include <numeric>
#include <set>

namespace mulga::python {
namespace {

ir::SourceLines findLines(const ir::Module& module) {
  ir::SourceLines lines;
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      const ir::LocationPtr& location = fn[id].location;
      if (location && location->code && !lines.contains(location)) {
        const nb::object file = unwrapCode(*location->code).attr("co_filename");
        lines[location] = {nb::cast<nb::bytes>(file.attr("encode")("ascii", "replace")).c_str(),
                           std::max(lineAt(*location->code, location->offset), 0)};
      }
    });
  }
  return lines;
}

/// The driver would only say that the PTX is bad.
void checkSharedBytes(const ir::Module& module) {
  constexpr std::int64_t kMostBytes = std::int64_t{48} << 10;
  std::set<const ir::Detail*> seen;
  std::int64_t bytes = 0;
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      if (fn[id].op == ir::Op::Shared && seen.insert(fn[id].detail.get()).second) {
        bytes += fn[id].imm;
      }
    });
  }
  if (bytes > kMostBytes) {
    throw infer::TypingFailure("the kernel's arrays take " + std::to_string(bytes) +
                                   " bytes of shared memory, but the limit is " +
                                   std::to_string(kMostBytes),
                               "make them smaller, or use dynamic shared memory");
  }
}

/// A GPU would end the thread and say nothing, so the store would seem to have been made.
void refuseReadOnlyStores(const ir::Module& module) {
  for (const ir::Site& site : module.sites) {
    const auto* error = dynamic_cast<const infer::BuiltinError*>(site.detail.get());
    if (error != nullptr && error->message == infer::kReadOnlyMessage) {
      infer::TypingFailure failure("a kernel cannot write to a read-only array",
                                   "pass a writable copy");
      failure.locations = {site.location};
      throw failure;
    }
  }
}

/// NumPy promises nothing about a record's address, and a GPU would have to move its fields byte by
/// byte. But records that lie side by side from the start of an allocation are aligned to any power
/// of two that divides their size.
std::map<std::size_t, int> findRecordAlignments(const infer::Types& arguments) {
  constexpr int kWidestField = 8;
  std::map<std::size_t, int> alignments;
  std::size_t owner = 0;
  for (const infer::TypeRef& type : arguments) {
    if (type->is(infer::Kind::Array) && type->record != nullptr && type->rank > 0 &&
        type->layout != infer::Layout::Any && type->isAligned) {
      alignments[owner + 1] = std::gcd(type->record->itemSize, kWidestField);
    }
    owner += type->leaves.size();
  }
  return alignments;
}

} // namespace

void finishForGpu(ir::Module& module, const infer::Types& arguments, ir::KernelOptions options) {
  checkSharedBytes(module);
  refuseReadOnlyStores(module);
  if (options.abi == ir::GpuAbi::Kernel) {
    options.alignments = findRecordAlignments(arguments);
  } else {
    module.functions[0].linkage = ir::Linkage::Internal;
  }
  ir::attachKernelOptions(module, options,
                          options.hasLineInfo ? findLines(module) : ir::SourceLines());
}

} // namespace mulga::python
