#include "error.h"

#include <cinttypes>
#include <cstdio>
#include <cstdlib>

namespace mock {

void fail(CUresult code, const std::string& reason) {
  throw Error(code, reason);
}

std::string hex(uint64_t value) {
  char text[20];
  std::snprintf(text, sizeof text, "0x%" PRIx64, value);
  return text;
}

int64_t setting(const char* name, int64_t otherwise) {
  const char* text = std::getenv(name);
  return text && *text ? std::strtoll(text, nullptr, 10) : otherwise;
}

} // namespace mock
