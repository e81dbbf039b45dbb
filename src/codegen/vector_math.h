// Lets LLVM's vectoriser call SLEEF.
//
// A call that stays scalar goes to the C library, which is faster there and gives CPython's bits.
// But once a loop is vectorised, its remainder and its checked copy must round as its vectors do,
// or an element's result would depend on its position. So each place in the source gets
// declarations of its own, and which library they mean is settled after vectorisation.
#pragma once

#include "codegen/lower.h"

namespace mulga::codegen {

enum class VectorUnit : std::uint8_t { Sse2, Avx2, Avx512 };

class VectorMath {
public:
  VectorMath(llvm::Module& module, VectorUnit unit) : module_(module), unit_(unit) {}

  llvm::Function* declare(const MathCall& call);
  llvm::Function* declareVector(const MathCall& call, int mostLanes);

  /// Replaces the declarations by the functions that they stand for.
  void bind();

private:
  struct Variant {
    llvm::Function* placeholder;
    std::string name;
  };
  struct Place {
    MathCall call;
    llvm::Function* scalar;
    std::vector<Variant> vectors;
  };

  [[nodiscard]] std::string sleefName(const MathCall& call, int lanes) const;
  llvm::Function* declarePlace(const MathCall& call);
  llvm::Function* declareScalar(const MathCall& call);

  llvm::Module& module_;
  VectorUnit unit_;
  std::vector<Place> places_;
};

} // namespace mulga::codegen
