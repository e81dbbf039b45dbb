// A store of compiled code on disk. Every failure is a miss: nothing here throws.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mulga::jit {

/// `MULGA_CACHE_DIR`, else `mulga` under `XDG_CACHE_HOME` or `~/.cache`. Empty if there is none.
std::string cacheDirectory();

/// The value that was stored under exactly this key, which may be long.
std::optional<std::string> loadFromCache(std::string_view key);

void storeInCache(std::string_view key, std::string_view value);

/// Removes the least recently used entries until the rest take at most `bytes`. Storing does this
/// by itself now and then.
void trimCache(std::uint64_t bytes);

} // namespace mulga::jit
