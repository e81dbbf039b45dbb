#include "frontend/unsupported.h"

#include <array>
#include <utility>

namespace mulga::frontend {
namespace {

constexpr std::string_view kMoveOut = "move it out of the compiled function";

constexpr Explanation kInnerFunction = {
    "a generator expression, or an inner function or lambda that has defaults or uses the outer "
    "function's variables, is not supported yet",
    "write a list comprehension or a `for` loop, or pass the values as arguments"};
constexpr Explanation kWith = {"a `with` statement is not supported yet",
                               "put it around the call of the compiled function"};

/// By a part of the opcode's name. The first that matches counts.
constexpr auto kExplanations = std::to_array<std::pair<std::string_view, Explanation>>({
    {"TRY",
     {"a `try` statement is not supported yet",
      "test for the condition with `if`, or catch the exception in the caller"}},
    {"RAISE",
     {"a bare `raise` or `raise ... from` is not supported yet",
      "raise a new exception: raise ValueError(\"why\")"}},
    {"GENERATOR",
     {"generators and coroutines are not supported yet", "fill an array and return it"}},
    {"MAKE_FUNCTION", kInnerFunction},
    {"LOAD_CLOSURE", kInnerFunction},
    {"MATCH", {"this pattern of a `match` statement is not supported yet", "use `if` and `elif`"}},
    {"DICT_MERGE", {"`**` in a call is not supported yet", "write out the keywords"}},
    {"WITH", kWith},
    {"LOAD_SPECIAL", kWith},
    {"IMPORT",
     {"an `import` inside a function is not supported yet", "move it to the top of the module"}},
    {"_GLOBAL",
     {"cannot change a global variable: globals are frozen when compiling",
      "return the new value, or keep it in an array that is passed as an argument"}},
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
