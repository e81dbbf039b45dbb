#include "ir/ops.h"

#include <algorithm>
#include <array>

namespace mulga::ir {
namespace {

constexpr std::array<std::string_view, 11> kTypeNames = {"void", "i1",  "i8",  "i16", "i32", "i64",
                                                         "f16",  "f32", "f64", "ptr", "ref"};
constexpr std::array<int, 11> kTypeWidths = {0, 1, 8, 16, 32, 64, 16, 32, 64, 64, 64};

constexpr std::array<std::string_view, kFlagCount> kFlagNames = {
    "nsw", "unaligned", "nnan", "ninf", "nsz", "arcp", "contract", "afn", "reassoc", "checked"};

constexpr std::array kOps = {
#define OP(name, text, operands, result, properties) OpInfo{text, operands, result, properties},
#include "ir/ops.def"
#undef OP
};

} // namespace

int bitWidth(Type type) {
  return kTypeWidths[static_cast<int>(type)];
}

Type integerOfWidth(int bits) {
  return static_cast<Type>(std::ranges::find(kTypeWidths, bits) - kTypeWidths.begin());
}

std::string_view nameOf(Type type) {
  return kTypeNames[static_cast<int>(type)];
}

std::optional<Type> typeNamed(std::string_view name) {
  const auto* found = std::ranges::find(kTypeNames, name);
  if (found == kTypeNames.end()) {
    return std::nullopt;
  }
  return static_cast<Type>(found - kTypeNames.begin());
}

const OpInfo& infoOf(Op op) {
  return kOps[static_cast<int>(op)];
}

std::optional<Op> opNamed(std::string_view name) {
  const auto* found = std::ranges::find(kOps, name, &OpInfo::name);
  if (found == kOps.end()) {
    return std::nullopt;
  }
  return static_cast<Op>(found - kOps.begin());
}

std::string_view flagName(int bit) {
  return kFlagNames[bit];
}

std::optional<Flag> flagNamed(std::string_view name) {
  const auto* found = std::ranges::find(kFlagNames, name);
  if (found == kFlagNames.end()) {
    return std::nullopt;
  }
  return static_cast<Flag>(1 << (found - kFlagNames.begin()));
}

} // namespace mulga::ir
