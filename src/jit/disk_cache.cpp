// An entry is one file: a header, the key, the value. Entries hold code that will run, so only a
// directory and files that nobody else can write are used. Every access goes through the descriptor
// that was checked. Nothing is synced: the checksum catches what a crash leaves behind.
#include "jit/disk_cache.h"

#include <algorithm>
#include <bit>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <dirent.h>
#include <fcntl.h>
#include <memory>
#include <sys/stat.h>
#include <unistd.h>
#include <vector>

namespace mulga::jit {
namespace {

/// "MULGA", and the version of the format.
constexpr std::uint64_t kMagic = 0x01'00'00'41'47'4c'55'4dU;

constexpr std::uint64_t kMaxCacheBytes = 512 << 20;
constexpr std::uint64_t kMaxEntryBytes = kMaxCacheBytes / 8;
/// The directory is scanned once for about this many bytes stored.
constexpr std::uint64_t kBytesPerTrim = 16 << 20;
/// Leaves room for what is stored before the next scan.
constexpr std::uint64_t kTrimmedBytes = kMaxCacheBytes - 6 * kBytesPerTrim;
constexpr std::uint64_t kBlockBytes = 4096;
/// A file's modification time records its last use, this coarsely, so that most hits write nothing.
constexpr std::time_t kTouchSeconds = 3600;

constexpr std::size_t kHashDigits = 16;
constexpr std::string_view kEntrySuffix = ".mulga";
constexpr std::string_view kTemporarySuffix = ".mulga-tmp";

struct Header {
  std::uint64_t magic;
  std::uint64_t keyBytes;
  std::uint64_t valueBytes;
  std::uint64_t checksum;
};

class Descriptor {
public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() {
    if (number_ >= 0) {
      close(number_);
    }
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }

private:
  int number_;
};

/// One-to-one in each argument, so damage to a single word always changes a hash.
std::uint64_t mix(std::uint64_t state, std::uint64_t word) {
  state = (state ^ word) * 0x9e3779b97f4a7c15U;
  return (state ^ (state >> 32)) * 0xd6e8feb86659fd93U;
}

std::uint64_t hashBytes(std::string_view bytes) {
  // Independent lanes hide the latency of the multiplications.
  std::uint64_t lanes[4] = {1, 2, 3, 4};
  const auto absorb = [&](const char* block) {
    for (std::uint64_t& lane : lanes) {
      std::uint64_t word;
      std::memcpy(&word, block, sizeof word);
      lane = mix(std::rotl(lane, 29), word);
      block += sizeof word;
    }
  };
  std::uint64_t hash = bytes.size();
  constexpr std::size_t kBlockBytes = sizeof lanes;
  for (; bytes.size() >= kBlockBytes; bytes.remove_prefix(kBlockBytes)) {
    absorb(bytes.data());
  }
  char tail[sizeof lanes] = {};
  bytes.copy(tail, sizeof tail);
  absorb(tail);
  for (const std::uint64_t lane : lanes) {
    hash = mix(std::rotl(hash, 29), lane);
  }
  return hash ^ (hash >> 32);
}

/// Differs between calls, threads and processes.
std::uint64_t freshNumber(std::uint64_t salt) {
  const auto now = std::chrono::system_clock::now().time_since_epoch().count();
  const std::uint64_t thread = mix(getpid(), reinterpret_cast<std::uintptr_t>(&now));
  return std::rotl(mix(mix(thread, salt), now), 32);
}

std::string fileName(std::uint64_t hash, std::string_view suffix) {
  char digits[kHashDigits + 1];
  std::snprintf(digits, sizeof digits, "%016llx", static_cast<unsigned long long>(hash));
  return std::string(digits).append(suffix);
}

bool isOurName(std::string_view name) {
  return name.find_first_not_of("0123456789abcdef") == kHashDigits &&
         (name.substr(kHashDigits) == kEntrySuffix || name.substr(kHashDigits) == kTemporarySuffix);
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

/// The status of an open file, if it is of this type and only this user can write it.
std::optional<struct stat> trustedStatus(const Descriptor& file, mode_t type) {
  struct stat status;
  if (file.get() < 0 || fstat(file.get(), &status) != 0 || (status.st_mode & S_IFMT) != type ||
      status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return std::nullopt;
  }
  return status;
}

/// An account whose home does not exist is not given one.
bool makeDirectories(const std::string& path) {
  if (path.empty() || path == environment("HOME") || path + '/' == environment("HOME")) {
    return false;
  }
  const auto make = [&] { return mkdir(path.c_str(), S_IRWXU) == 0 || errno == EEXIST; };
  const std::size_t slash = path.rfind('/');
  return make() || (errno == ENOENT && slash != std::string::npos &&
                    makeDirectories(path.substr(0, slash)) && make());
}

int openDirectory(bool create) {
  const std::string path = cacheDirectory();
  const auto tryOpen = [&] { return open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); };
  const int directory = tryOpen();
  return directory < 0 && create && makeDirectories(path) ? tryOpen() : directory;
}

/// Repeats `read` or `write` until all the bytes have moved.
template <typename Transfer>
bool transferAll(Transfer transfer, const Descriptor& file, std::string& bytes) {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count = transfer(file.get(), bytes.data() + done, bytes.size() - done);
    if (count > 0) {
      done += static_cast<std::size_t>(count);
    } else if (count == 0 || errno != EINTR) {
      return false;
    }
  }
  return true;
}

Header headerFor(std::string_view key, std::string_view value) {
  return {kMagic, key.size(), value.size(), hashBytes(value)};
}

std::string encode(std::string_view key, std::string_view value) {
  const Header header = headerFor(key, value);
  std::string entry;
  entry.reserve(sizeof header + key.size() + value.size());
  entry.append(reinterpret_cast<const char*>(&header), sizeof header).append(key).append(value);
  return entry;
}

std::optional<std::string> decode(std::string entry, std::string_view key) {
  const std::size_t valueOffset = sizeof(Header) + key.size();
  if (entry.size() < valueOffset || entry.compare(sizeof(Header), key.size(), key) != 0) {
    return std::nullopt;
  }
  const Header expected = headerFor(key, std::string_view(entry).substr(valueOffset));
  if (std::memcmp(entry.data(), &expected, sizeof expected) != 0) {
    return std::nullopt;
  }
  entry.erase(0, valueOffset);
  return entry;
}

std::optional<std::string> readEntry(const Descriptor& directory, std::string_view key) {
  // Without O_NONBLOCK, opening a pipe would hang before its type could be checked.
  const Descriptor file(openat(directory.get(), fileName(hashBytes(key), kEntrySuffix).c_str(),
                               O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
  const auto status = trustedStatus(file, S_IFREG);
  if (!status || static_cast<std::uint64_t>(status->st_size) > kMaxEntryBytes) {
    return std::nullopt;
  }
  std::string entry(static_cast<std::size_t>(status->st_size), '\0');
  if (!transferAll(read, file, entry)) {
    return std::nullopt;
  }
  if (std::time(nullptr) - status->st_mtime > kTouchSeconds) {
    futimens(file.get(), nullptr);
  }
  return decode(std::move(entry), key);
}

void writeEntry(const Descriptor& directory, std::uint64_t hash, std::string entry) {
  const int at = directory.get();
  const std::string name = fileName(hash, kEntrySuffix);
  const std::string temporary = fileName(freshNumber(hash), kTemporarySuffix);
  const Descriptor file(
      openat(at, temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR));
  if (file.get() >= 0 && (!transferAll(write, file, entry) ||
                          renameat(at, temporary.c_str(), at, name.c_str()) != 0)) {
    unlinkat(at, temporary.c_str(), 0);
  }
}

std::uint64_t diskBytes(std::uint64_t size) {
  return (size + kBlockBytes - 1) / kBlockBytes * kBlockBytes;
}

struct CachedFile {
  std::string name;
  std::time_t lastUse;
  std::uint64_t bytes;
};

/// Includes temporary files, so that those of killed processes go in their turn.
std::vector<CachedFile> listOurFiles(const Descriptor& directory) {
  std::vector<CachedFile> files;
  const int number = openat(directory.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  const auto closeListing = [](DIR* listing) { closedir(listing); };
  const std::unique_ptr<DIR, decltype(closeListing)> listing(fdopendir(number), closeListing);
  if (!listing) {
    const Descriptor unused(number);
    return files;
  }
  while (const dirent* item = readdir(listing.get())) {
    struct stat status;
    if (isOurName(item->d_name) &&
        fstatat(number, item->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
        S_ISREG(status.st_mode)) {
      files.push_back({item->d_name, status.st_mtime, diskBytes(status.st_size)});
    }
  }
  return files;
}

void trim(const Descriptor& directory, std::uint64_t limit) {
  std::vector<CachedFile> files = listOurFiles(directory);
  std::ranges::sort(files, std::greater{}, &CachedFile::lastUse);
  std::uint64_t total = 0;
  for (const CachedFile& file : files) {
    total += file.bytes;
    if (total > limit) {
      unlinkat(directory.get(), file.name.c_str(), 0);
    }
  }
}

/// Chance stands in for a count of the bytes stored, which short-lived processes could only keep
/// in a shared file.
bool isTimeToTrim(std::uint64_t storedBytes) {
  return freshNumber(storedBytes) % kBytesPerTrim < diskBytes(storedBytes);
}

} // namespace

std::string cacheDirectory() {
  if (std::string chosen = environment("MULGA_CACHE_DIR"); !chosen.empty()) {
    return chosen;
  }
  // The XDG specification says to ignore a relative path.
  if (const std::string caches = environment("XDG_CACHE_HOME"); caches.starts_with('/')) {
    return caches + "/mulga";
  }
  const std::string home = environment("HOME");
  return home.starts_with('/') ? home + "/.cache/mulga" : "";
}

std::optional<std::string> loadFromCache(std::string_view key) try {
  const Descriptor directory(openDirectory(false));
  return trustedStatus(directory, S_IFDIR) ? readEntry(directory, key) : std::nullopt;
} catch (const std::bad_alloc&) {
  return std::nullopt;
}

void storeInCache(std::string_view key, std::string_view value) try {
  const std::uint64_t bytes = sizeof(Header) + key.size() + value.size();
  const Descriptor directory(openDirectory(true));
  if (bytes > kMaxEntryBytes || !trustedStatus(directory, S_IFDIR)) {
    return;
  }
  writeEntry(directory, hashBytes(key), encode(key, value));
  if (isTimeToTrim(bytes)) {
    trim(directory, kTrimmedBytes);
  }
} catch (const std::bad_alloc&) {
  return; // the next load is a miss
}

void trimCache(std::uint64_t bytes) try {
  const Descriptor directory(openDirectory(false));
  if (trustedStatus(directory, S_IFDIR)) {
    trim(directory, bytes);
  }
} catch (const std::bad_alloc&) {
  return; // a later store tries again
}

} // namespace mulga::jit
