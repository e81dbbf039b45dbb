#include "cuda/ptx.h"

#include "ir/kernel_options.h"
#include "ir/linked_calls.h"
#include "ir/text.h"
#include "jit/build_id.h"
#include "jit/disk_cache.h"
#include "jit/generate.h"

#include <filesystem>

namespace mulga::cuda {
namespace {

/// An upgrade may put another file at the same path.
std::string identify(const std::string& path) {
  std::error_code ignored;
  return path + " " + std::to_string(std::filesystem::file_size(path, ignored)) + " " +
         std::to_string(std::filesystem::last_write_time(path, ignored).time_since_epoch().count());
}

/// All that the PTX depends on.
std::string cacheKey(const codegen::Request& request) {
  std::string key = std::string(jit::buildId()) + "\nsm_" +
                    std::to_string(request.computeCapability) + "\n" + identify(request.libdevice) +
                    "\n" + ir::print(*request.module);
  for (const auto& blob : request.module->blobs) {
    key += std::to_string(blob->bytes.size()) + ":" + blob->bytes;
  }
  return key;
}

/// Comments from which `LoadOptions::findLinked` learns what defines the declared functions.
std::string describeLinks(const ir::Module& module) {
  std::string comments;
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      const std::string key = fn[id].op == ir::Op::GpuCall && !ir::holdsKernelOptions(fn[id])
                                  ? ir::linkKeyOf(fn[id].detail->name)
                                  : "";
      comments += key.empty() ? "" : "// link " + key + "\n";
    });
  }
  return comments;
}

} // namespace

std::string makePtx(const ir::Module& module, const LoadOptions& options, int capability) {
  const codegen::Request request{.module = &module,
                                 .output = codegen::Output::Ptx,
                                 .computeCapability = capability,
                                 .libdevice = options.findLibdevice ? options.findLibdevice() : ""};
  const std::string key = options.usesCache ? cacheKey(request) : "";
  if (auto cached = options.usesCache ? jit::loadFromCache(key) : std::nullopt) {
    return std::move(*cached);
  }
  codegen::Response response = jit::generate(request);
  if (response.status == codegen::Response::Status::NeedsLibdevice) {
    throw Error(Error::Kind::NeedsLibdevice,
                "the kernel calls maths functions, which need NVIDIA's libdevice: run `pip install "
                "nvidia-cuda-nvcc-cu12`, or set CUDA_HOME to a CUDA toolkit");
  }
  response.text += describeLinks(module);
  if (options.usesCache) {
    jit::storeInCache(key, response.text);
  }
  return std::move(response.text);
}

std::string entryName(std::string_view ptx) {
  constexpr std::string_view kDirective = ".entry ";
  const std::size_t found = ptx.find(kDirective);
  if (found == std::string_view::npos) {
    throw std::runtime_error("the generated PTX has no entry point");
  }
  const std::size_t start = found + kDirective.size();
  return std::string(ptx.substr(start, ptx.find_first_of("( \n", start) - start));
}

} // namespace mulga::cuda
