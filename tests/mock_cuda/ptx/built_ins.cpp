// The functions that the driver supplies to kernels.

#include "error.h"
#include "ptx/machine.h"

#include <bit>
#include <cstdio>
#include <cstring>

namespace mock::ptx {
namespace {

constexpr int kMostPrintedItems = 32;

Word read(Thread& thread, Space space, Word address, uint32_t size) {
  Word value = 0;
  std::memcpy(&value, thread.access(space, address, size, false), size);
  return value;
}

Word argument(const Call& call, Thread& thread, size_t index) {
  const Variable& variable = call.arguments.at(index);
  return read(thread, Space::Local, thread.frames.back().firstByte + variable.address,
              variable.size);
}

std::string readText(Thread& thread, Word address) {
  std::string text;
  while (const Word letter = read(thread, Space::Generic, address++, 1)) {
    text += static_cast<char>(letter);
  }
  return text;
}

std::string formatted(const std::string& specifier, auto value) {
  std::string text(std::snprintf(nullptr, 0, specifier.c_str(), value), '\0');
  std::snprintf(text.data(), text.size() + 1, specifier.c_str(), value);
  return text;
}

/// Formats the item at `cursor`, and moves past it.
std::string formatItem(Thread& thread, const std::string& specifier, Word& cursor) {
  const char conversion = specifier.back();
  const bool isInteger = std::strchr("cdiouxX", conversion) != nullptr;
  const bool isFloat = std::strchr("aAeEfFgG", conversion) != nullptr;
  if (!isInteger && !isFloat && conversion != 's' && conversion != 'p') {
    fail(CUDA_ERROR_LAUNCH_FAILED, "unknown format " + specifier);
  }
  const uint32_t size = isInteger && specifier.find('l') == std::string::npos ? 4 : 8;
  cursor = alignUp(cursor, size) + size;
  const Word value = read(thread, Space::Generic, cursor - size, size);
  if (conversion == 's') {
    return formatted(specifier, readText(thread, value).c_str());
  }
  return isFloat ? formatted(specifier, std::bit_cast<double>(value)) : formatted(specifier, value);
}

int32_t print(Thread& thread, const std::string& format, Word cursor) {
  std::string text;
  int32_t items = 0;
  for (size_t i = 0; i < format.size(); ++i) {
    if (format[i] != '%' || format[i + 1] == '%') {
      text += format[i];
      i += format[i] == '%' ? 1 : 0;
      continue;
    }
    const size_t last = format.find_first_not_of("#0123456789 +-.hl", i + 1);
    require(last != std::string::npos, CUDA_ERROR_LAUNCH_FAILED, "unfinished format");
    require(++items <= kMostPrintedItems, CUDA_ERROR_LAUNCH_FAILED, "over 32 items in a printf");
    text += formatItem(thread, format.substr(i, last + 1 - i), cursor);
    i = last;
  }
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
  return items;
}

} // namespace

void callBuiltIn(const Call& call, Thread& thread) {
  const std::string text = readText(thread, argument(call, thread, 0));
  if (call.callee->name == "__assertfail") {
    fail(CUDA_ERROR_ASSERT, "assertion `" + text + "` failed");
  }
  const int32_t items = print(thread, text, argument(call, thread, 1));
  const Word result = thread.frames.back().firstByte + call.results.at(0).address;
  std::memcpy(thread.access(Space::Local, result, sizeof items, true), &items, sizeof items);
}

} // namespace mock::ptx
