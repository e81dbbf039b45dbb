// Asks mulga/_lib/hints.py what to tell the user.
#pragma once

#include "infer/host.h"

namespace mulga::infer {

inline std::string hintFrom(Host& host, const std::string& function,
                            const std::vector<Constant>& arguments) {
  return host.evaluate(host.arithmeticFunction("hints." + function), arguments).type->text;
}

} // namespace mulga::infer
