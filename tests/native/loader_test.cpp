#include "jit/loader.h"

#include <fstream>
#include <gtest/gtest.h>
#include <sstream>

namespace mulga::jit {
namespace {

int importedVariable = 100;
int importedFunction(int x) {
  return 2 * x;
}

const void* resolve(std::string_view name) {
  if (name == "imported_function") {
    return reinterpret_cast<const void*>(importedFunction);
  }
  return name == "imported_variable" ? &importedVariable : nullptr;
}

std::string sample() {
  std::ostringstream bytes;
  bytes << std::ifstream(MULGA_LOADER_SAMPLE, std::ios::binary).rdbuf();
  return bytes.str();
}

template <typename Function>
Function* function(const LoadedCode& code, const char* name) {
  return reinterpret_cast<Function*>(code.find(name));
}

std::string permissionsAt(const void* pointer) {
  const auto address = reinterpret_cast<std::uintptr_t>(pointer);
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (address < std::stoull(line.substr(line.find('-') + 1), nullptr, 16)) {
      return line.substr(line.find(' ') + 1, 3);
    }
  }
  return "";
}

TEST(Loader, RunsCodeWithConstantsAndImports) {
  const LoadedCode code(sample(), resolve);
  EXPECT_EQ(function<double(double)>(code, "scale")(2.0), 5.0);
  EXPECT_EQ(function<int(int)>(code, "call_import")(4), 108);
  EXPECT_EQ(function<int()>(code, "has_optional")(), 0);
  EXPECT_STREQ(function<const char*(int)>(code, "word")(2), "two");
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(code.find("aligned_text")) % 16384, 0U);
  EXPECT_EQ(code.find("imported_function"), nullptr);
}

TEST(Loader, EachLoadHasItsOwnVariables) {
  const LoadedCode first(sample(), resolve);
  const LoadedCode second(sample(), resolve);
  EXPECT_EQ(function<int()>(first, "count")(), 6);
  EXPECT_EQ(function<int()>(first, "count")(), 7);
  EXPECT_EQ(function<int()>(second, "count")(), 6);
}

TEST(Loader, NothingIsBothWritableAndExecutable) {
  const LoadedCode code(sample(), resolve);
  EXPECT_EQ(permissionsAt(code.find("scale")), "r-x");
  EXPECT_EQ(permissionsAt(code.find("counter")), "rw-");
}

TEST(Loader, AMissingSymbolIsNamed) {
  try {
    const LoadedCode code(sample(), [](std::string_view) { return nullptr; });
    FAIL();
  } catch (const std::runtime_error& error) {
    EXPECT_NE(std::string(error.what()).find("undefined symbol 'imported_"), std::string::npos);
  }
}

TEST(Loader, TruncatedObjectsAreRejected) {
  const std::string object = sample();
  for (std::size_t size = 0; size < object.size(); size += 97) {
    EXPECT_THROW(LoadedCode(object.substr(0, size), resolve), std::runtime_error) << size;
  }
}

TEST(Loader, DamagedTablesLoadOrAreRejected) {
  constexpr std::size_t kTableBytes = 2500;
  std::string object = sample();
  int rejected = 0;
  for (std::size_t i = object.size() - kTableBytes; i < object.size(); ++i) {
    object[i] ^= 0x81;
    try {
      const LoadedCode code(object, resolve);
    } catch (const std::runtime_error&) {
      ++rejected;
    }
    object[i] ^= 0x81;
  }
  EXPECT_GT(rejected, 0);
}

} // namespace
} // namespace mulga::jit
