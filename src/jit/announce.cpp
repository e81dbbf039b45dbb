// `perf` reads a text file that is named after the process. `gdb` stops in a function with a known
// name, and reads an ELF file from a list in our memory: see "JIT Compilation Interface" in its
// manual.
#include "jit/announce.h"

#include <elf.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cinttypes>
#include <cstdio>
#include <cstdlib>
#include <mutex>

namespace {

struct DebugEntry {
  DebugEntry* next = nullptr;
  DebugEntry* previous = nullptr;
  const char* file = nullptr;
  std::uint64_t bytes = 0;
};

enum DebugAction : std::uint32_t { kNoAction, kRegister, kUnregister };

} // namespace

// NOLINTBEGIN(bugprone-reserved-identifier): gdb looks for these names
extern "C" {
struct MulgaDebugDescriptor {
  std::uint32_t version;
  std::uint32_t action;
  void* changed;
  void* first;
};
[[gnu::visibility("default")]] MulgaDebugDescriptor __jit_debug_descriptor = {1, kNoAction, nullptr,
                                                                              nullptr};
[[gnu::visibility("default"), gnu::noinline]] void __jit_debug_register_code() {
  asm volatile("" ::: "memory");
}
}
// NOLINTEND(bugprone-reserved-identifier)

namespace mulga::jit {
namespace {

/// A name comes from the user, and must stay one field of one line.
std::string printable(std::string name) {
  std::ranges::replace_if(name, [](unsigned char c) { return c < ' '; }, '?');
  return name;
}

void tellPerf(const std::vector<LoadedFunction>& functions) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int flags = O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
  const int file = open(path.c_str(), flags, S_IRUSR | S_IWUSR);
  if (file < 0) {
    return;
  }
  // Anyone can put a file in that folder.
  struct stat status{};
  if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid()) {
    for (const LoadedFunction& function : functions) {
      dprintf(file, "%" PRIx64 " %" PRIx64 " %s\n", function.address, function.bytes,
              printable(function.name).c_str());
    }
  }
  close(file);
}

template <typename Record>
void append(std::string& bytes, const Record& record) {
  bytes.append(reinterpret_cast<const char*>(&record), sizeof record);
}

/// An executable with no contents: one section that covers the code, and its symbols.
std::string symbolFile(const std::vector<LoadedFunction>& functions) {
  enum Section : std::uint8_t { kNull, kText, kSymbols, kNames, kSectionCount };
  std::string names(1, '\0');
  const auto addName = [&](const std::string& name) {
    names += name + '\0';
    return static_cast<Elf64_Word>(names.size() - name.size() - 1);
  };
  std::string symbols(sizeof(Elf64_Sym), '\0');
  std::uint64_t low = UINT64_MAX;
  std::uint64_t high = 0;
  for (const LoadedFunction& function : functions) {
    append(symbols, Elf64_Sym{.st_name = addName(printable(function.name)),
                              .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                              .st_shndx = kText,
                              .st_value = function.address,
                              .st_size = function.bytes});
    low = std::min(low, function.address);
    high = std::max(high, function.address + function.bytes);
  }
  const std::uint64_t start = sizeof(Elf64_Ehdr) + (kSectionCount * sizeof(Elf64_Shdr));
  std::array<Elf64_Shdr, kSectionCount> sections{};
  sections[kText] = {.sh_name = addName(".text"),
                     .sh_type = SHT_NOBITS,
                     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
                     .sh_addr = low,
                     .sh_size = high - low};
  sections[kSymbols] = {.sh_name = addName(".symtab"),
                        .sh_type = SHT_SYMTAB,
                        .sh_offset = start,
                        .sh_size = symbols.size(),
                        .sh_link = kNames,
                        .sh_info = 1,
                        .sh_entsize = sizeof(Elf64_Sym)};
  sections[kNames] = {.sh_name = addName(".strtab"),
                      .sh_type = SHT_STRTAB,
                      .sh_offset = start + symbols.size(),
                      .sh_size = names.size()};
  std::string file;
  append(file, Elf64_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                                      EV_CURRENT},
                          .e_type = ET_EXEC,
                          .e_machine = EM_X86_64,
                          .e_version = EV_CURRENT,
                          .e_shoff = sizeof(Elf64_Ehdr),
                          .e_ehsize = sizeof(Elf64_Ehdr),
                          .e_shentsize = sizeof(Elf64_Shdr),
                          .e_shnum = kSectionCount,
                          .e_shstrndx = kNames});
  append(file, sections);
  return file + symbols + names;
}

std::mutex& listMutex() {
  static constinit std::mutex mutex;
  [[maybe_unused]] static const int survivesForks =
      pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });
  return mutex;
}

class Registration {
public:
  explicit Registration(std::string file) : file_(std::move(file)) {
    const std::scoped_lock lock(listMutex());
    auto* first = static_cast<DebugEntry*>(__jit_debug_descriptor.first);
    entry_ = {.next = first, .file = file_.data(), .bytes = file_.size()};
    if (first != nullptr) {
      first->previous = &entry_;
    }
    __jit_debug_descriptor.first = &entry_;
    notify(kRegister);
  }
  Registration(const Registration&) = delete;
  Registration& operator=(const Registration&) = delete;

  ~Registration() {
    const std::scoped_lock lock(listMutex());
    if (entry_.next != nullptr) {
      entry_.next->previous = entry_.previous;
    }
    if (entry_.previous != nullptr) {
      entry_.previous->next = entry_.next;
    } else {
      __jit_debug_descriptor.first = entry_.next;
    }
    notify(kUnregister);
  }

private:
  void notify(DebugAction action) {
    __jit_debug_descriptor.changed = &entry_;
    __jit_debug_descriptor.action = action;
    __jit_debug_register_code();
  }

  std::string file_;
  DebugEntry entry_;
};

} // namespace

bool wantsAnnouncements() {
  const char* setting = std::getenv("MULGA_SYMBOLS");
  return setting != nullptr && *setting != '\0' && std::string_view(setting) != "0";
}

std::shared_ptr<void> announce(const std::vector<LoadedFunction>& functions) {
  tellPerf(functions);
  return std::make_shared<Registration>(symbolFile(functions));
}

} // namespace mulga::jit
