#include "jit/sleef_stand_ins.h"

namespace mulga::jit {

template void* standInFor<32>(std::size_t, bool, void*);

} // namespace mulga::jit
