#include "codegen/vector_math.h"

#include "codegen/backend.h"

namespace mulga::codegen {
namespace {

void replace(llvm::Function* placeholder, llvm::Function* real) {
  placeholder->replaceAllUsesWith(real);
  placeholder->eraseFromParent();
}

} // namespace

/// SLEEF's `finz` and `cinz` families each give the same bits at every width, with and without FMA.
std::string VectorMath::sleefName(const MathCall& call, int lanes) const {
  const bool hasFma = unit_ != VectorUnit::Sse2;
  const bool isFast =
      call.allowsApproximation && call.function.kind == ir::MathKind::VectorWithFastForm;
  const unsigned bits = lanes * call.type->getScalarSizeInBits();
  std::string unit = hasFma ? "purecfma" : "purec";
  if (lanes > 1 && bits == 128) {
    unit = hasFma ? "avx2128" : "sse2";
  } else if (lanes > 1) {
    unit = bits == 256 ? "avx2" : "avx512f";
  }
  return std::string(hasFma ? "Sleef_finz_" : "Sleef_cinz_") + std::string(call.function.name) +
         (call.type->isFloatTy() ? "f" : "d") + std::to_string(lanes) + "_" +
         std::string(isFast ? "u35" : call.function.accuracy) + unit;
}

llvm::Function* VectorMath::declareScalar(const MathCall& call) {
  // As intrinsics, the sine and the cosine of one angle become a single call of `sincos`.
  if (call.function.name == "sin" || call.function.name == "cos") {
    const auto intrinsic =
        call.function.name == "sin" ? llvm::Intrinsic::sin : llvm::Intrinsic::cos;
    return llvm::Intrinsic::getOrInsertDeclaration(&module_, intrinsic, {call.type});
  }
  return declareMathFunction(module_, std::string(kLibmPrefix) + call.libmName(), call.type,
                             call.function.arity);
}

llvm::Function* VectorMath::declare(const MathCall& call) {
  if (call.function.kind == ir::MathKind::Scalar || !call.isInLoop) {
    return declareScalar(call);
  }
  llvm::Function* function = declarePlace(call);
  // Vectors must be free to make a call for lanes that branch around it. Scalar code must not.
  if (call.isInVectorLoop) {
    function->setSpeculatable();
  }
  return function;
}

llvm::Function* VectorMath::declareVector(const MathCall& call, int mostLanes) {
  if (call.function.kind == ir::MathKind::Scalar) {
    return nullptr;
  }
  const llvm::Function* scalar = declarePlace(call);
  llvm::Function* widest = nullptr;
  for (const Variant& variant : std::ranges::find(places_, scalar, &Place::scalar)->vectors) {
    const auto* type = llvm::cast<llvm::FixedVectorType>(variant.placeholder->getReturnType());
    widest = std::cmp_less_equal(type->getNumElements(), mostLanes) ? variant.placeholder : widest;
  }
  return widest;
}

llvm::Function* VectorMath::declarePlace(const MathCall& call) {
  for (const Place& place : places_) {
    if (place.call.place == call.place && place.call.type == call.type &&
        place.call.function.name == call.function.name) {
      return place.scalar;
    }
  }
  const int arity = call.function.arity;
  const std::string name = "place" + std::to_string(places_.size());
  Place& place =
      places_.emplace_back(Place{call, declareMathFunction(module_, name, call.type, arity), {}});
  std::string mappings;
  for (unsigned bits = 128; bits <= 128U << static_cast<int>(unit_); bits *= 2) {
    const int lanes = static_cast<int>(bits / call.type->getScalarSizeInBits());
    const std::string vectorName = name + "x" + std::to_string(lanes);
    llvm::Type* type = llvm::FixedVectorType::get(call.type, lanes);
    place.vectors.push_back(
        {declareMathFunction(module_, vectorName, type, arity), sleefName(call, lanes)});
    mappings += mappings.empty() ? "_ZGV_LLVM_N" : ",_ZGV_LLVM_N";
    mappings += std::to_string(lanes) + std::string(arity, 'v');
    mappings.append("_").append(name).append("(").append(vectorName).append(")");
  }
  place.scalar->addFnAttr("vector-function-abi-variant", mappings);
  return place.scalar;
}

void VectorMath::bind() {
  for (const Place& place : places_) {
    const int arity = place.call.function.arity;
    bool isVectorized = false;
    for (const Variant& variant : place.vectors) {
      isVectorized = isVectorized || !variant.placeholder->use_empty();
      replace(
          variant.placeholder,
          declareMathFunction(module_, variant.name, variant.placeholder->getReturnType(), arity));
    }
    replace(place.scalar, isVectorized ? declareMathFunction(module_, sleefName(place.call, 1),
                                                             place.call.type, arity)
                                       : declareScalar(place.call));
  }
}

} // namespace mulga::codegen
