// Loads an object file's code into this process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace mulga::jit {

/// Gives the address of a symbol that the object leaves undefined, or null.
using SymbolResolver = std::function<const void*(std::string_view name)>;

struct LoadedFunction {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
};

/// Executable code and its constants, unmapped on destruction.
///
/// LLVM's own JIT linker would do, but then a cache hit would have to load LLVM.
class LoadedCode {
public:
  /// Takes a position-independent, small-model, x86-64 ELF relocatable object.
  /// Throws `std::runtime_error` if it is malformed or a symbol is missing.
  LoadedCode(std::string_view object, const SymbolResolver& resolve);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  /// The address of a global symbol that the object defines, or null.
  [[nodiscard]] void* find(const std::string& name) const;
  /// Local ones too.
  [[nodiscard]] const std::vector<LoadedFunction>& functions() const { return functions_; }

private:
  void* memory_ = nullptr;
  std::size_t size_ = 0;
  std::unordered_map<std::string, void*> symbols_;
  std::vector<LoadedFunction> functions_;
};

} // namespace mulga::jit
