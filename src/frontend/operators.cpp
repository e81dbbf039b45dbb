#include "frontend/bytecode.h"

#include <array>

namespace mulga::frontend {
namespace {

struct Spelling {
  std::string_view symbol;
  std::string_view function;
};

constexpr std::array<Spelling, kOperatorCount> kSpellings = {{
    {"+", "add"}, {"&", "and_"},    {"//", "floordiv"}, {"<<", "lshift"}, {"@", "matmul"},
    {"*", "mul"}, {"%", "mod"},     {"|", "or_"},       {"**", "pow"},    {">>", "rshift"},
    {"-", "sub"}, {"/", "truediv"}, {"^", "xor"},       {"<", "lt"},      {"<=", "le"},
    {"==", "eq"}, {"!=", "ne"},     {">", "gt"},        {">=", "ge"},     {"-", "neg"},
    {"+", "pos"}, {"~", "invert"},
}};

} // namespace

std::string_view symbolOf(Operator op) {
  return kSpellings[static_cast<int>(op)].symbol;
}

std::string_view functionOf(Operator op) {
  return kSpellings[static_cast<int>(op)].function;
}

} // namespace mulga::frontend
