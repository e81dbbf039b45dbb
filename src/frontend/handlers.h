// Reads CPython's table of exception handlers.
#pragma once

#include "frontend/bytecode.h"

#include <functional>

namespace mulga::frontend {

/// Here, a handler's `target` is an offset in `co_code`.
class HandlerTable {
public:
  /// `opcodeAt` gives the name of the instruction that starts at an offset.
  HandlerTable(std::string_view table, std::function<std::string_view(int)> opcodeAt);

  /// Leaves out the handlers that only CPython needs, so that code with no `try` or `with` has
  /// none.
  [[nodiscard]] Handler at(int offset) const;

private:
  struct Entry {
    int start = 0;
    int end = 0;
    Handler handler;
  };

  std::vector<Entry> entries_;
  std::function<std::string_view(int)> opcodeAt_;
};

} // namespace mulga::frontend
