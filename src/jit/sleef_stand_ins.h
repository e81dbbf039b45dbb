// Defines `standInFor`. Clang passes wide vectors in registers only if the whole file is compiled
// for them, so each width has a file. No inline function of a library may be called here: the
// linker could give the whole program that file's copy.
#pragma once

#include "jit/sleef_flaws.h"

#include <cstdint>
#include <iterator>
#include <type_traits>

namespace mulga::jit {

template <typename T, int Bytes>
struct VectorOf {
  using Type [[gnu::vector_size(Bytes)]] = T;
};

template <typename T>
struct VectorOf<T, 0> {
  using Type = T;
};

template <int Bytes, std::size_t Index, bool HasFma>
class StandIn {
public:
  static void* over(void* original) {
    __atomic_store_n(&original_, original, __ATOMIC_RELAXED);
    if constexpr (kFlaws[Index].exact == nullptr) {
      return reinterpret_cast<void*>(&call<Value>);
    } else {
      return reinterpret_cast<void*>(&call<>);
    }
  }

private:
  using T = std::conditional_t<kFlaws[Index].function.ends_with('d'), double, float>;
  using Value = VectorOf<T, Bytes>::Type;

  static bool hasFlawedLane(Value watched) {
    constexpr auto kLow = static_cast<T>(kFlaws[Index].low);
    constexpr auto kHigh = static_cast<T>(kFlaws[Index].high);
    const Value size = watched < 0 ? -watched : watched;
    const auto matches = (size >= kLow) & (size <= kHigh);
    std::uint64_t words[(sizeof matches + 7) / 8] = {};
    __builtin_memcpy(&words, &matches, sizeof matches);
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) {
      any |= word;
    }
    return any != 0;
  }

  /// Apart from `call`, so that only this keeps the values in memory.
  template <typename... More>
  [[gnu::cold, gnu::noinline]] static Value redone(Value result, Value x, More... y) {
    redoLanes(kFlaws[Index], Bytes == 0 ? 1 : Bytes / sizeof(T), reinterpret_cast<T*>(&result),
              reinterpret_cast<const T*>(&x), reinterpret_cast<const T*>(&y)...);
    return result;
  }

  template <typename... More>
  static Value call(Value x, More... y) {
    const auto original =
        reinterpret_cast<Value (*)(Value, More...)>(__atomic_load_n(&original_, __ATOMIC_RELAXED));
    if constexpr (sizeof...(y) == 0) {
      return hasFlawedLane(x) ? redone(original(x), x) : original(x);
    } else {
      const Value result = original(x, y...);
      return hasFlawedLane(result) ? redone(result, x, y...) : result;
    }
  }

  static inline void* original_ = nullptr;
};

template <int Bytes, std::size_t Index>
void* standInFrom(std::size_t flaw, bool hasFma, void* original) {
  if constexpr (Index == std::size(kFlaws)) {
    return original;
  } else if (flaw != Index) {
    return standInFrom<Bytes, Index + 1>(flaw, hasFma, original);
  } else {
    return hasFma ? StandIn<Bytes, Index, true>::over(original)
                  : StandIn<Bytes, Index, false>::over(original);
  }
}

template <int Bytes>
void* standInFor(std::size_t flaw, bool hasFma, void* original) {
  return standInFrom<Bytes, 0>(flaw, hasFma, original);
}

} // namespace mulga::jit
