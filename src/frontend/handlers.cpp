#include "frontend/handlers.h"

#include <algorithm>
#include <utility>

namespace mulga::frontend {

HandlerTable::HandlerTable(std::string_view table, std::function<std::string_view(int)> opcodeAt)
    : opcodeAt_(std::move(opcodeAt)) {
  constexpr unsigned kContinues = 0x40;
  std::vector<int> numbers;
  int number = 0;
  for (const char byte : table) {
    number = number << 6 | (byte & 0x3f);
    if ((byte & kContinues) == 0) {
      numbers.push_back(std::exchange(number, 0));
    }
  }
  // An entry is a start, a length, a handler, and a depth with a flag. Units are two bytes long.
  for (std::size_t i = 0; i + 3 < numbers.size(); i += 4) {
    entries_.push_back({.start = 2 * numbers[i],
                        .end = 2 * (numbers[i] + numbers[i + 1]),
                        .handler = {.target = 2 * numbers[i + 2],
                                    .depth = numbers[i + 3] >> 1,
                                    .hasOffset = (numbers[i + 3] & 1) != 0}});
  }
}

Handler HandlerTable::at(int offset) const {
  const auto entry = std::ranges::upper_bound(entries_, offset, {}, &Entry::end);
  if (entry == entries_.end() || offset < entry->start) {
    return {};
  }
  const int target = entry->handler.target;
  const std::string_view first = opcodeAt_(target);
  // These are a generator's, for StopIteration and for `throw`.
  if (first == "CALL_INTRINSIC_1" || first == "CLEANUP_THROW") {
    return target > offset ? at(target) : Handler();
  }
  // This one restores the variables of a comprehension, which only another handler could see.
  const bool onlyRestores = first == "SWAP" || first == "POP_TOP";
  return onlyRestores && target > offset && at(target).target < 0 ? Handler() : entry->handler;
}

} // namespace mulga::frontend
