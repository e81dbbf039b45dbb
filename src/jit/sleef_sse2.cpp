#include "jit/sleef_stand_ins.h"

namespace mulga::jit {

template void* standInFor<0>(std::size_t, bool, void*);
template void* standInFor<16>(std::size_t, bool, void*);

} // namespace mulga::jit
