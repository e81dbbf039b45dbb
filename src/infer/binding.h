// Matches a call's arguments to a function's parameters.
#pragma once

#include "infer/host.h"

namespace mulga::infer {

/// Says for each parameter which argument it takes.
struct Binding {
  static constexpr int kDefault = -1;
  /// The parameter is `*args`, and takes the arguments `[starBegin, starEnd)`.
  static constexpr int kStar = -2;

  std::vector<int> sources;
  int starBegin = 0;
  int starEnd = 0;
};

/// The last of the `count` arguments belong to the keywords. Throws `TypingFailure` in Python's
/// words. Whether a default exists is left to the caller, who then throws `missingArgument`.
Binding bind(const Code& code, int count, const std::vector<std::string>& keywords);

constexpr const char* kBindingHint = "compare the call with the function's parameters";

std::string missingArgument(const Code& code, int parameter);

} // namespace mulga::infer
