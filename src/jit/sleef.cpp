#include "jit/sleef.h"

#include "jit/sleef_flaws.h"

#include <dlfcn.h>

#include <array>
#include <string>

namespace mulga::jit {
namespace {

struct Unit {
  std::string_view name;
  int bytes;
  bool hasFma;
  void* (*standInFor)(std::size_t, bool, void*);
};

constexpr auto kUnits = std::to_array<Unit>({
    {"purec", 0, false, standInFor<0>},
    {"purecfma", 0, true, standInFor<0>},
    {"sse2", 16, false, standInFor<16>},
    {"avx2128", 16, true, standInFor<16>},
    {"avx2", 32, true, standInFor<32>},
    {"avx512f", 64, true, standInFor<64>},
});

/// Of a name such as `Sleef_finz_expd4_u10avx2`.
std::string endingOf(const Flaw& flaw, const Unit& unit) {
  const int lanes = unit.bytes == 0 ? 1 : unit.bytes / (flaw.function.ends_with('d') ? 8 : 4);
  return "_" + std::string(flaw.function) + std::to_string(lanes) + "_u10" + std::string(unit.name);
}

template <typename T>
void redo(const Flaw& flaw, std::size_t lanes, T* results, const T* x, const T* y) {
  for (std::size_t i = 0; i < lanes; ++i) {
    const T size = std::abs(y != nullptr ? results[i] : x[i]);
    if (size >= static_cast<T>(flaw.low) && size <= static_cast<T>(flaw.high)) {
      results[i] = static_cast<T>(y != nullptr ? flaw.exactOfTwo(x[i], y[i]) : flaw.exact(x[i]));
    }
  }
}

} // namespace

void redoLanes(const Flaw& flaw, std::size_t lanes, double* results, const double* x,
               const double* y) {
  redo(flaw, lanes, results, x, y);
}

void redoLanes(const Flaw& flaw, std::size_t lanes, float* results, const float* x,
               const float* y) {
  redo(flaw, lanes, results, x, y);
}

const void* findSleefFunction(void* library, std::string_view name) {
  void* function = dlsym(library, std::string(name).c_str());
  for (std::size_t flaw = 0; flaw < std::size(kFlaws) && function != nullptr; ++flaw) {
    if (name.find(kFlaws[flaw].function) == std::string_view::npos) {
      continue;
    }
    for (const Unit& unit : kUnits) {
      if (name.ends_with(endingOf(kFlaws[flaw], unit))) {
        function = unit.standInFor(flaw, unit.hasFma, function);
      }
    }
  }
  return function;
}

} // namespace mulga::jit
