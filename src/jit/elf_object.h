// A bounds-checked view of an x86-64 ELF relocatable object.
#pragma once

#include <cstdint>
#include <elf.h>
#include <string>
#include <string_view>
#include <vector>

namespace mulga::jit {

/// Throws the `std::runtime_error` for an object that cannot be loaded.
[[noreturn]] void rejectObject(const std::string& reason);

/// Every member rejects an object that is malformed. The bytes need no alignment.
class ElfObject {
public:
  explicit ElfObject(std::string_view bytes);

  [[nodiscard]] const std::vector<Elf64_Shdr>& sections() const { return sections_; }
  [[nodiscard]] const std::vector<Elf64_Sym>& symbols() const { return symbols_; }
  [[nodiscard]] const Elf64_Shdr& section(std::size_t index) const;
  [[nodiscard]] std::string_view contents(const Elf64_Shdr& section) const;
  [[nodiscard]] std::vector<Elf64_Rela> relocations(const Elf64_Shdr& section) const;
  [[nodiscard]] std::string_view name(const Elf64_Shdr& section) const;
  [[nodiscard]] std::string_view name(const Elf64_Sym& symbol) const;

private:
  std::string_view bytes_;
  std::vector<Elf64_Shdr> sections_;
  std::vector<Elf64_Sym> symbols_;
  std::string_view sectionNames_;
  std::string_view symbolNames_;
};

} // namespace mulga::jit
