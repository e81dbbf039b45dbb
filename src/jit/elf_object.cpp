#include "jit/elf_object.h"

#include <cstring>
#include <stdexcept>

namespace mulga::jit {
namespace {

std::string_view slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    rejectObject("it is truncated");
  }
  return bytes.substr(offset, size);
}

template <typename Record>
std::vector<Record> readTable(std::string_view bytes, std::uint64_t recordSize) {
  if (recordSize != sizeof(Record) || bytes.size() % sizeof(Record) != 0) {
    rejectObject("a table has the wrong size");
  }
  std::vector<Record> records(bytes.size() / sizeof(Record));
  bytes.copy(reinterpret_cast<char*>(records.data()), bytes.size());
  return records;
}

std::string_view readString(std::string_view table, std::size_t offset) {
  const std::size_t end = table.find('\0', offset);
  if (end == std::string_view::npos) {
    rejectObject("a name lies outside its table");
  }
  return table.substr(offset, end - offset);
}

Elf64_Ehdr readHeader(std::string_view bytes) {
  Elf64_Ehdr header;
  std::memcpy(&header, slice(bytes, 0, sizeof header).data(), sizeof header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
      header.e_ident[EI_DATA] != ELFDATA2LSB || header.e_type != ET_REL ||
      header.e_machine != EM_X86_64) {
    rejectObject("it is not a relocatable x86-64 ELF file");
  }
  return header;
}

} // namespace

void rejectObject(const std::string& reason) {
  throw std::runtime_error("cannot load object code: " + reason);
}

ElfObject::ElfObject(std::string_view bytes) : bytes_(bytes) {
  const Elf64_Ehdr header = readHeader(bytes);
  sections_ = readTable<Elf64_Shdr>(
      slice(bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr)), header.e_shentsize);
  sectionNames_ = contents(section(header.e_shstrndx));
  for (const Elf64_Shdr& table : sections_) {
    if (table.sh_type == SHT_SYMTAB) {
      symbols_ = readTable<Elf64_Sym>(contents(table), table.sh_entsize);
      symbolNames_ = contents(section(table.sh_link));
      break;
    }
  }
}

const Elf64_Shdr& ElfObject::section(std::size_t index) const {
  if (index >= sections_.size()) {
    rejectObject("a section number is out of range");
  }
  return sections_[index];
}

std::string_view ElfObject::contents(const Elf64_Shdr& section) const {
  return section.sh_type == SHT_NOBITS ? "" : slice(bytes_, section.sh_offset, section.sh_size);
}

std::vector<Elf64_Rela> ElfObject::relocations(const Elf64_Shdr& section) const {
  auto relocations = readTable<Elf64_Rela>(contents(section), section.sh_entsize);
  for (const Elf64_Rela& relocation : relocations) {
    if (ELF64_R_SYM(relocation.r_info) >= symbols_.size()) {
      rejectObject("a symbol number is out of range");
    }
  }
  return relocations;
}

std::string_view ElfObject::name(const Elf64_Shdr& section) const {
  return readString(sectionNames_, section.sh_name);
}

std::string_view ElfObject::name(const Elf64_Sym& symbol) const {
  return readString(symbolNames_, symbol.st_name);
}

} // namespace mulga::jit
