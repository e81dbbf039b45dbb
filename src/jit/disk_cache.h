// A store of compiled code on disk. Every failure is a miss: nothing here throws.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mulga::jit {

/// `MULGA_CACHE_DIR`, else `mulga` under `XDG_CACHE_HOME` or `~/.cache`. Empty if there is none.
std::string cacheDirectory();

/// The value that was stored under exactly this key, which may be long.
std::optional<std::string> loadFromCache(std::string_view key);

void storeInCache(std::string_view key, std::string_view value);

} // namespace mulga::jit
