// One mapping holds everything:
//
//   code and constants | slots | page boundary | variables
//
// It is filled while writable, and then the part before the boundary becomes read-only and
// executable. That makes two system calls and, for most functions, one page.
#include "jit/loader.h"

#include "jit/elf_object.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstring>
#include <sys/mman.h>
#include <system_error>

namespace mulga::jit {
namespace {

constexpr std::uint64_t kPageBytes = 4096;
/// Keeps every part within reach of a 32-bit displacement.
constexpr std::uint64_t kMaxImageBytes = 1 << 30;
/// Up to here, pages come with the mapping rather than from one fault each.
constexpr std::uint64_t kMaxPopulatedBytes = 1 << 20;
constexpr std::uint64_t kAbsent = ~std::uint64_t{0};

/// A symbol's entry in both the procedure linkage table and the global offset table.
struct Slot {
  /// `jmp *address(%rip)`, and two `int3`.
  std::uint8_t jump[8] = {0xff, 0x25, 0x02, 0x00, 0x00, 0x00, 0xcc, 0xcc};
  std::uint64_t address = 0;
};

std::uint64_t alignUp(std::uint64_t value, std::uint64_t alignment) {
  return (value + alignment - 1) & ~(alignment - 1);
}

bool fitsInt32(std::uint64_t value) {
  return static_cast<std::int64_t>(value) == static_cast<std::int32_t>(value);
}

bool usesGot(std::uint32_t type) {
  return type == R_X86_64_GOTPCREL || type == R_X86_64_GOTPCRELX || type == R_X86_64_REX_GOTPCRELX;
}

[[noreturn]] void throwSystemError(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

class Linker {
public:
  /// Lays the object out.
  Linker(const ElfObject& object, const SymbolResolver& resolve)
      : object_(object), resolve_(resolve), sectionOffsets_(object.sections().size(), kAbsent),
        slotOffsets_(object.symbols().size(), kAbsent), imports_(object.symbols().size(), 0) {
    placeSections(false);
    readRelocations();
    placeSlots();
    fixedBytes_ = reserve(0, kPageBytes);
    placeSections(true);
  }

  /// Includes room to align the start, if a section wants more than a page's alignment.
  [[nodiscard]] std::size_t mappingBytes() const {
    return alignUp(std::max(size_, kPageBytes), kPageBytes) + alignment_ - kPageBytes;
  }

  /// `memory` is zeroed and writable.
  void link(void* memory) {
    const auto address = reinterpret_cast<std::uint64_t>(memory);
    base_ = static_cast<char*>(memory) + (alignUp(address, alignment_) - address);
    copySections();
    fillSlots();
    for (const Relocations& group : relocations_) {
      for (const Elf64_Rela& relocation : group.entries) {
        apply(group.section, relocation);
      }
    }
    if (mprotect(base_, fixedBytes_, PROT_READ | PROT_EXEC) != 0) {
      throwSystemError("cannot make compiled code executable");
    }
  }

  std::unordered_map<std::string, void*> exports() {
    std::unordered_map<std::string, void*> exports;
    for (std::size_t i = 0; i < object_.symbols().size(); ++i) {
      const Elf64_Sym& symbol = object_.symbols()[i];
      if (ELF64_ST_BIND(symbol.st_info) != STB_LOCAL && symbol.st_shndx != SHN_UNDEF) {
        exports.emplace(object_.name(symbol), reinterpret_cast<void*>(symbolAddress(i)));
      }
    }
    return exports;
  }

  std::vector<LoadedFunction> functions() {
    std::vector<LoadedFunction> functions;
    for (std::size_t i = 0; i < object_.symbols().size(); ++i) {
      const Elf64_Sym& symbol = object_.symbols()[i];
      if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF) {
        functions.push_back({std::string(object_.name(symbol)), symbolAddress(i), symbol.st_size});
      }
    }
    return functions;
  }

private:
  struct Relocations {
    std::size_t section;
    std::vector<Elf64_Rela> entries;
  };

  /// Nothing unwinds through compiled code, so its unwind tables are left out.
  [[nodiscard]] bool isLoaded(const Elf64_Shdr& section) const {
    return (section.sh_flags & SHF_ALLOC) != 0 && object_.name(section) != ".eh_frame";
  }

  [[nodiscard]] bool isVariable(const Elf64_Shdr& section) const {
    return (section.sh_flags & SHF_WRITE) != 0 &&
           !object_.name(section).starts_with(".data.rel.ro");
  }

  std::uint64_t reserve(std::uint64_t bytes, std::uint64_t alignment) {
    if (!std::has_single_bit(alignment) || alignment > kMaxImageBytes) {
      rejectObject("a section has an impossible alignment");
    }
    const std::uint64_t offset = alignUp(size_, alignment);
    if (bytes > kMaxImageBytes - offset) {
      rejectObject("it is too large");
    }
    size_ = offset + bytes;
    alignment_ = std::max(alignment_, alignment);
    return offset;
  }

  void placeSections(bool variables) {
    for (std::size_t i = 0; i < sectionOffsets_.size(); ++i) {
      const Elf64_Shdr& section = object_.section(i);
      if (!isLoaded(section) || isVariable(section) != variables) {
        continue;
      }
      if ((section.sh_flags & SHF_TLS) != 0 || section.sh_type == SHT_INIT_ARRAY ||
          (variables && (section.sh_flags & SHF_EXECINSTR) != 0)) {
        rejectObject("section " + std::string(object_.name(section)) + " is not supported");
      }
      sectionOffsets_[i] =
          reserve(section.sh_size, std::max<std::uint64_t>(section.sh_addralign, 1));
    }
  }

  void readRelocations() {
    for (const Elf64_Shdr& section : object_.sections()) {
      if (section.sh_type == SHT_REL) {
        rejectObject("relocations without addends are not supported");
      }
      if (section.sh_type == SHT_RELA && isLoaded(object_.section(section.sh_info))) {
        relocations_.push_back({section.sh_info, object_.relocations(section)});
      }
    }
  }

  /// Whether an import is too far for a direct call isn't known yet, so each gets a slot.
  void placeSlots() {
    for (const Relocations& group : relocations_) {
      for (const Elf64_Rela& relocation : group.entries) {
        const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
        const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
        const bool callsImport =
            type == R_X86_64_PLT32 && object_.symbols()[symbol].st_shndx == SHN_UNDEF;
        if ((callsImport || usesGot(type)) && slotOffsets_[symbol] == kAbsent) {
          slotOffsets_[symbol] = reserve(sizeof(Slot), sizeof(Slot));
        }
      }
    }
  }

  void copySections() {
    for (std::size_t i = 0; i < sectionOffsets_.size(); ++i) {
      if (sectionOffsets_[i] != kAbsent) {
        const std::string_view contents = object_.contents(object_.section(i));
        contents.copy(base_ + sectionOffsets_[i], contents.size());
      }
    }
  }

  void fillSlots() {
    for (std::size_t symbol = 0; symbol < slotOffsets_.size(); ++symbol) {
      if (slotOffsets_[symbol] != kAbsent) {
        const Slot slot{.address = symbolAddress(symbol)};
        std::memcpy(base_ + slotOffsets_[symbol], &slot, sizeof slot);
      }
    }
  }

  [[nodiscard]] std::uint64_t addressAt(std::uint64_t offset) const {
    return reinterpret_cast<std::uint64_t>(base_) + offset;
  }

  std::uint64_t importAddress(std::size_t index) {
    if (imports_[index] == 0) {
      const Elf64_Sym& symbol = object_.symbols()[index];
      imports_[index] = reinterpret_cast<std::uint64_t>(resolve_(object_.name(symbol)));
      if (imports_[index] == 0 && ELF64_ST_BIND(symbol.st_info) != STB_WEAK) {
        rejectObject("undefined symbol '" + std::string(object_.name(symbol)) + "'");
      }
    }
    return imports_[index];
  }

  std::uint64_t symbolAddress(std::size_t index) {
    const Elf64_Sym& symbol = object_.symbols()[index];
    if (index == STN_UNDEF || symbol.st_shndx == SHN_ABS) {
      return symbol.st_value;
    }
    if (symbol.st_shndx == SHN_UNDEF) {
      return importAddress(index);
    }
    if (symbol.st_value > object_.section(symbol.st_shndx).sh_size ||
        sectionOffsets_[symbol.st_shndx] == kAbsent) {
      rejectObject("symbol '" + std::string(object_.name(symbol)) + "' is not in a loaded section");
    }
    return addressAt(sectionOffsets_[symbol.st_shndx] + symbol.st_value);
  }

  /// What a 32-bit displacement leads to, given what will be added to that address.
  std::uint64_t nearTarget(std::uint32_t type, std::size_t symbol, std::uint64_t bias) {
    if (usesGot(type)) {
      return addressAt(slotOffsets_[symbol] + offsetof(Slot, address));
    }
    if (type != R_X86_64_PC32 && type != R_X86_64_PLT32) {
      rejectObject("relocation type " + std::to_string(type) + " is not supported");
    }
    const std::uint64_t target = symbolAddress(symbol);
    const bool canJump = type == R_X86_64_PLT32 && slotOffsets_[symbol] != kAbsent;
    return canJump && !fitsInt32(target + bias) ? addressAt(slotOffsets_[symbol]) : target;
  }

  void apply(std::size_t section, const Elf64_Rela& relocation) {
    const std::uint32_t type = ELF64_R_TYPE(relocation.r_info);
    const std::size_t symbol = ELF64_R_SYM(relocation.r_info);
    const auto addend = static_cast<std::uint64_t>(relocation.r_addend);
    const std::uint64_t bias = addend - addressAt(sectionOffsets_[section] + relocation.r_offset);
    if (type == R_X86_64_64 || type == R_X86_64_PC64) {
      const std::uint64_t value = symbolAddress(symbol) + (type == R_X86_64_64 ? addend : bias);
      patch(section, relocation.r_offset, value);
    } else if (type != R_X86_64_NONE) {
      const std::uint64_t distance = nearTarget(type, symbol, bias) + bias;
      if (!fitsInt32(distance)) {
        rejectObject("symbol '" + std::string(object_.name(object_.symbols()[symbol])) +
                     "' is too far away for a direct reference");
      }
      patch(section, relocation.r_offset, static_cast<std::uint32_t>(distance));
    }
  }

  template <typename Value>
  void patch(std::size_t section, std::uint64_t offset, Value value) {
    const std::uint64_t size = object_.section(section).sh_size;
    if (offset > size || sizeof value > size - offset) {
      rejectObject("a relocation lies outside its section");
    }
    std::memcpy(base_ + sectionOffsets_[section] + offset, &value, sizeof value);
  }

  const ElfObject& object_;
  const SymbolResolver& resolve_;
  std::vector<std::uint64_t> sectionOffsets_;
  /// These two are indexed by symbol.
  std::vector<std::uint64_t> slotOffsets_;
  std::vector<std::uint64_t> imports_;
  std::vector<Relocations> relocations_;
  std::uint64_t size_ = 0;
  std::uint64_t fixedBytes_ = 0;
  std::uint64_t alignment_ = kPageBytes;
  char* base_ = nullptr;
};

} // namespace

LoadedCode::LoadedCode(std::string_view object, const SymbolResolver& resolve) {
  const ElfObject elf(object);
  Linker linker(elf, resolve);
  size_ = linker.mappingBytes();
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | (size_ <= kMaxPopulatedBytes ? MAP_POPULATE : 0);
  memory_ = mmap(nullptr, size_, PROT_READ | PROT_WRITE, flags, -1, 0);
  if (memory_ == MAP_FAILED) {
    throwSystemError("cannot map memory for compiled code");
  }
  try {
    linker.link(memory_);
    symbols_ = linker.exports();
    functions_ = linker.functions();
  } catch (...) {
    munmap(memory_, size_);
    throw;
  }
}

LoadedCode::~LoadedCode() {
  munmap(memory_, size_);
}

void* LoadedCode::find(const std::string& name) const {
  const auto found = symbols_.find(name);
  return found == symbols_.end() ? nullptr : found->second;
}

} // namespace mulga::jit
