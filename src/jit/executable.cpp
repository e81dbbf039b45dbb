#include "jit/executable.h"

#include "ir/text.h"
#include "jit/announce.h"
#include "jit/build_id.h"
#include "jit/disk_cache.h"
#include "jit/generate.h"
#include "runtime/symbols.h"

#include <charconv>
#include <stdexcept>

namespace mulga::jit {
namespace {

/// All that the machine code depends on. Callees, frozen globals and options are already in the IR,
/// so an entry cannot go stale.
std::string cacheKey(const ir::Module& module) {
  std::string key = std::string(buildId()) + "\n" + processorId() + "\n" + ir::print(module);
  for (const auto& blob : module.blobs) {
    key += blob->isEmbedded() ? std::to_string(blob->bytes.size()) + ":" + blob->bytes : "bound";
  }
  return key;
}

const void* resolve(const ir::Module& module, std::string_view name) {
  if (name.starts_with(codegen::kBlobPrefix)) {
    return module.blobs.at(std::stoul(std::string(name.substr(codegen::kBlobPrefix.size()))))
        ->bytes.data();
  }
  const void* address = runtime::findSymbol(name);
  return address != nullptr ? address : findMathSymbol(name);
}

/// A symbol ends in its function's index, unless it is the entry point.
std::vector<LoadedFunction> withPythonNames(const ir::Module& module,
                                            std::vector<LoadedFunction> functions) {
  for (LoadedFunction& function : functions) {
    const std::string& symbol = function.name;
    std::size_t index = 0;
    std::from_chars(&symbol[symbol.rfind('_') + 1], symbol.data() + symbol.size(), index);
    if (index < module.functions.size()) {
      function.name = module.functions[index].name;
    }
  }
  return functions;
}

} // namespace

Executable::Executable(const ir::Module& module, bool usesCache) {
  const std::string key = usesCache ? cacheKey(module) : "";
  if (const auto cached = usesCache ? loadFromCache(key) : std::nullopt) {
    load(module, *cached);
    cameFromCache_ = true;
    return;
  }
  load(module, usesCache ? generateIntoCache(module, key) : generate({.module = &module}).text);
}

void Executable::load(const ir::Module& module, std::string_view object) {
  code_ = std::make_unique<LoadedCode>(
      object, [&](std::string_view name) { return resolve(module, name); });
  entry_ = reinterpret_cast<runtime::Entry>(code_->find(std::string(codegen::kEntrySymbol)));
  if (entry_ == nullptr) {
    throw std::runtime_error("the generated code has no entry point");
  }
  if (wantsAnnouncements()) {
    announcement_ = announce(withPythonNames(module, code_->functions()));
  }
}

} // namespace mulga::jit
