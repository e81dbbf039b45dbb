#include "infer/binding.h"

#include "infer/failure.h"

#include <algorithm>

namespace mulga::infer {

Binding bind(const Code& code, int count, const std::vector<std::string>& keywords) {
  const int positional = count - static_cast<int>(keywords.size());
  if (code.hasStarKeywords) {
    throw TypingFailure(code.name + "() takes **keywords, which cannot be compiled",
                        "name each parameter");
  }
  if (positional > code.positionalCount && !code.hasStarArgs) {
    throw TypingFailure(
        code.name + "() takes " + counted(code.positionalCount, "positional argument") + " but " +
            std::to_string(positional) + (positional == 1 ? " was" : " were") + " given",
        kBindingHint);
  }
  Binding binding{.sources = std::vector(code.parameterCount(), Binding::kDefault),
                  .starBegin = std::min(positional, code.positionalCount),
                  .starEnd = positional};
  for (int i = 0; i < binding.starBegin; ++i) {
    binding.sources[i] = i;
  }
  if (code.hasStarArgs) {
    binding.sources.back() = Binding::kStar;
  }

  const auto first = code.variables.begin() + code.positionalOnlyCount;
  const auto last = code.variables.begin() + code.positionalCount + code.keywordOnlyCount;
  int argument = positional;
  for (const std::string& keyword : keywords) {
    const auto parameter = std::find(first, last, keyword);
    if (parameter == last) {
      throw TypingFailure(code.name + "() got an unexpected keyword argument '" + keyword + "'",
                          kBindingHint);
    }
    int& source = binding.sources[parameter - code.variables.begin()];
    if (source != Binding::kDefault) {
      throw TypingFailure(code.name + "() got multiple values for argument '" + keyword + "'",
                          kBindingHint);
    }
    source = argument++;
  }
  return binding;
}

std::string missingArgument(const Code& code, int parameter) {
  return code.name + "() missing required argument '" + code.variables[parameter] + "'";
}

} // namespace mulga::infer
