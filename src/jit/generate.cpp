#include "jit/generate.h"

#include "jit/disk_cache.h"
#include "jit/sleef.h"

#include <cpuid.h>
#include <dlfcn.h>
#include <pthread.h>

#include <array>
#include <cstdlib>
#include <mutex>
#include <stdexcept>

namespace mulga::jit {
namespace {

std::mutex compileLock;

void* openBesideThis(const std::string& name) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&openBesideThis), &self);
  std::string path = self.dli_fname != nullptr ? self.dli_fname : "";
  path.replace(path.rfind('/') + 1, std::string::npos, name);
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    throw std::runtime_error(std::string("Mulga's installation is incomplete: ") + dlerror());
  }
  return library;
}

/// For testing the code of other processors on this one.
std::string chosenProcessor() {
  const char* name = std::getenv("_MULGA_CPU");
  return name != nullptr ? name : "";
}

std::string describeProcessor() {
  struct Leaf {
    unsigned leaf;
    unsigned subleaf;
  };
  std::string id = chosenProcessor();
  // The vendor, the model and the features. Leaf 13 has the register sets that may be enabled.
  for (const Leaf query :
       {Leaf{0, 0}, Leaf{1, 0}, Leaf{7, 0}, Leaf{7, 1}, Leaf{13, 0}, Leaf{0x80000001, 0}}) {
    std::array<unsigned, 4> r{};
    __get_cpuid_count(query.leaf, query.subleaf, r.data(), &r[1], &r[2], &r[3]);
    if (query.leaf == 1) {
      r[1] = 0; // differs from core to core
    }
    for (const unsigned word : r) {
      id += " " + std::to_string(word);
    }
  }
  return id;
}

/// A fork waits for a compilation to end, so that the child finds LLVM whole and the lock free.
const int kForkHandlers = pthread_atfork([] { compileLock.lock(); }, [] { compileLock.unlock(); },
                                         [] { compileLock.unlock(); });

codegen::Response generateUnderLock(codegen::Request request) {
  static auto* const backend = reinterpret_cast<decltype(&mulga_backend)>(
      dlsym(openBesideThis("_backend.so"), "mulga_backend"));
  if (request.cpu.empty()) {
    request.cpu = chosenProcessor();
  }
  codegen::Response response;
  backend(request, response);
  if (response.status == codegen::Response::Status::Failed) {
    throw std::runtime_error("in code generation: " + response.text);
  }
  return response;
}

} // namespace

codegen::Response generate(codegen::Request request) {
  const std::scoped_lock lock(compileLock);
  return generateUnderLock(std::move(request));
}

std::string generateIntoCache(const ir::Module& module, std::string_view key) {
  const std::scoped_lock lock(compileLock);
  if (std::optional<std::string> stored = loadFromCache(key)) {
    return *std::move(stored);
  }
  std::string object = generateUnderLock({.module = &module}).text;
  storeInCache(key, object);
  return object;
}

const std::string& processorId() {
  static const std::string* const id = new std::string(describeProcessor());
  return *id;
}

const void* findMathSymbol(std::string_view name) {
  if (name.starts_with("Sleef_")) {
    static void* const sleef = openBesideThis("_sleef.so");
    return findSleefFunction(sleef, name);
  }
  if (name.starts_with(codegen::kLibmPrefix)) {
    name.remove_prefix(codegen::kLibmPrefix.size());
  }
  static void* const libm = dlopen("libm.so.6", RTLD_LAZY | RTLD_LOCAL);
  return dlsym(libm, std::string(name).c_str());
}

} // namespace mulga::jit
