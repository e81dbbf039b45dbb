#include "frontend/unsupported.h"

#include <array>
#include <utility>

namespace mulga::frontend {
namespace {

constexpr std::string_view kMoveOut = "move it out of the compiled function";

/// By a part of the opcode's name. The first that matches counts.
constexpr auto kExplanations = std::to_array<std::pair<std::string_view, Explanation>>({
    {"_EG_", {"`except*` is not supported", "catch the exception group in the interpreter"}},
    {"DICT_MERGE",
     {"`**` in a call only takes a dict that is written out there", "pass the keywords by name"}},
    {"MATCH", {"a mapping pattern is not supported", "test for the keys with `in`"}},
    {"ASYNC", {"coroutines are not supported", kMoveOut}},
    {"_GLOBAL",
     {"cannot change a global variable: globals are frozen when compiling",
      "return the new value, or keep it in an array that is passed as an argument"}},
    {"SUPER", {"super() cannot be compiled", "name the base class, as in Base.__init__(self)"}},
    {"_ATTR", {"deleting an attribute is not supported yet", kMoveOut}},
    {"CLASS", {"a class cannot be defined in compiled code", kMoveOut}},
});

} // namespace

Explanation explainUnsupported(std::string_view opcodeName) {
  for (const auto& [fragment, explanation] : kExplanations) {
    if (opcodeName.find(fragment) != std::string_view::npos) {
      return explanation;
    }
  }
  return {.message = "this construct is not supported yet", .hint = kMoveOut};
}

} // namespace mulga::frontend
