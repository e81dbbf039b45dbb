#include "jit/disk_cache.h"

#include "process_support.h"

#include <csignal>
#include <fstream>
#include <gtest/gtest.h>
#include <sys/resource.h>

namespace mulga::jit {
namespace {

namespace fs = std::filesystem;

class DiskCache : public testing::Test {
protected:
  void SetUp() override {
    std::string pattern = fs::temp_directory_path() / "mulga-test-XXXXXX";
    ASSERT_NE(mkdtemp(pattern.data()), nullptr);
    root = pattern;
    directory = root / "nested" / "cache";
    setenv("MULGA_CACHE_DIR", directory.c_str(), 1);
  }

  void TearDown() override {
    unsetenv("MULGA_CACHE_DIR");
    fs::remove_all(root);
  }

  [[nodiscard]] fs::path onlyEntry() const { return *fs::directory_iterator(directory); }

  fs::path root;
  fs::path directory;
};

TEST_F(DiskCache, ReturnsWhatWasLastStored) {
  const std::string key(100000, 'k');
  const std::string value("a\0b", 3);
  EXPECT_FALSE(loadFromCache(key));
  storeInCache(key, "old");
  storeInCache(key, value);
  storeInCache("", "");
  EXPECT_EQ(loadFromCache(key), value);
  EXPECT_EQ(loadFromCache(""), "");
  EXPECT_FALSE(loadFromCache(key + "k"));
}

TEST_F(DiskCache, AnyDamageIsAMiss) {
  storeInCache("key", "a value that is longer than one block of the hash");
  const auto size = static_cast<std::streamoff>(fs::file_size(onlyEntry()));
  std::fstream file(onlyEntry(), std::ios::in | std::ios::out | std::ios::binary);
  for (std::streamoff i = 0; i < size; ++i) {
    const auto byte = static_cast<char>(file.seekg(i).get());
    file.seekp(i).put(static_cast<char>(byte ^ 0x80)).flush();
    EXPECT_FALSE(loadFromCache("key")) << i;
    file.seekp(i).put(byte).flush();
  }
  EXPECT_TRUE(loadFromCache("key"));
  for (std::streamoff length = size; length-- > 0;) {
    fs::resize_file(onlyEntry(), length);
    EXPECT_FALSE(loadFromCache("key")) << length;
  }
}

TEST_F(DiskCache, OnlyPrivateFilesAreMadeOrUsed) {
  storeInCache("key", "value");
  EXPECT_EQ(fs::status(directory).permissions(), fs::perms(0700));
  EXPECT_EQ(fs::status(onlyEntry()).permissions(), fs::perms(0600));
  for (const fs::path& path : {directory, onlyEntry()}) {
    for (const fs::perms writer : {fs::perms::group_write, fs::perms::others_write}) {
      fs::permissions(path, writer, fs::perm_options::add);
      EXPECT_FALSE(loadFromCache("key"));
      fs::permissions(path, writer, fs::perm_options::remove);
    }
    // Only root can give a file away.
    if (chown(path.c_str(), geteuid() + 1, -1) == 0) {
      EXPECT_FALSE(loadFromCache("key"));
      ASSERT_EQ(chown(path.c_str(), geteuid(), -1), 0);
    }
  }
  EXPECT_TRUE(loadFromCache("key"));
}

TEST_F(DiskCache, TrimmingKeepsRecentEntriesAndOtherFiles) {
  storeInCache("used", "value");
  storeInCache("unused", "value");
  std::ofstream(directory / "notes.mulga") << "not an entry";
  for (const fs::directory_entry& entry : fs::directory_iterator(directory)) {
    fs::last_write_time(entry, entry.last_write_time() - std::chrono::hours(48));
  }
  EXPECT_TRUE(loadFromCache("used"));
  trimCache(4096);
  EXPECT_TRUE(loadFromCache("used"));
  EXPECT_FALSE(loadFromCache("unused"));
  EXPECT_TRUE(fs::exists(directory / "notes.mulga"));
}

TEST_F(DiskCache, AFailedWriteLeavesNothing) {
  EXPECT_TRUE(holdsInChild([] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{100, 100};
    setrlimit(RLIMIT_FSIZE, &limit);
    storeInCache("key", std::string(1000, 'v'));
    return !loadFromCache("key");
  }));
  EXPECT_TRUE(fs::is_empty(directory));
}

TEST_F(DiskCache, TheEnvironmentChoosesTheDirectory) {
  EXPECT_EQ(cacheDirectory(), directory);
  EXPECT_TRUE(holdsInChild([&] {
    unsetenv("MULGA_CACHE_DIR");
    setenv("HOME", (root / "home").c_str(), 1);
    setenv("XDG_CACHE_HOME", root.c_str(), 1);
    const bool followsXdg = cacheDirectory() == root / "mulga";
    setenv("XDG_CACHE_HOME", "relative", 1);
    const bool followsHome = cacheDirectory() == root / "home/.cache/mulga";
    storeInCache("key", "value");
    unsetenv("HOME");
    storeInCache("key", "value");
    return followsXdg && followsHome && cacheDirectory().empty() && !loadFromCache("key");
  }));
  EXPECT_FALSE(fs::exists(root / "home"));
}

} // namespace
} // namespace mulga::jit
