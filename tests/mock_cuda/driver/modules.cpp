// Loading and linking. There is no machine code: a linked image is the PTX texts, joined.

#include "driver/state.h"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

using namespace mock;

namespace {

constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kImageMagic = "\177ELF, linked by the mock";
constexpr char kSeparator = '\f';

int newestPtxVersion() {
  constexpr std::pair<int, int> kVersions[] = {
      {13010, 99}, {13000, 90}, {12090, 88}, {12080, 87}, {12070, 86}, {12050, 85},
      {12040, 84}, {12030, 83}, {12020, 82}, {12010, 81}, {12000, 80},
  };
  for (const auto& [driverVersion, ptxVersion] : kVersions) {
    if (driver().version >= driverVersion) {
      return ptxVersion;
    }
  }
  return driver().version >= 11000 ? 70 + driver().version % 1000 / 10 : 65;
}

JitOptions readOptions(unsigned count, const CUjit_option* options, void** values) {
  JitOptions result;
  for (unsigned i = 0; i < count; ++i) {
    const auto number = static_cast<uint32_t>(reinterpret_cast<uintptr_t>(values[i]));
    switch (options[i]) {
    case CU_JIT_ERROR_LOG_BUFFER: result.errorLog = static_cast<char*>(values[i]); break;
    case CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES: result.errorLogSize = number; break;
    case CU_JIT_MAX_REGISTERS: result.maxRegisters = number == 0 ? 255 : number; break;
    case CU_JIT_INFO_LOG_BUFFER:
    case CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES:
    case CU_JIT_OPTIMIZATION_LEVEL:
    case CU_JIT_GENERATE_DEBUG_INFO:
    case CU_JIT_GENERATE_LINE_INFO:
    case CU_JIT_LOG_VERBOSE: break;
    default: fail(CUDA_ERROR_INVALID_VALUE, "the mock lacks a JIT option");
    }
  }
  return result;
}

/// Leaves a copy in $MOCK_CUDA_PTX_DIR, for ptxas to check. It appears whole or not at all.
void keepCopy(const std::string& text) {
  const char* folder = std::getenv("MOCK_CUDA_PTX_DIR");
  if (!folder) {
    return;
  }
  const std::string path = std::string(folder) + "/" + hex(std::hash<std::string>()(text));
  const std::string partial = path + "." + std::to_string(getpid());
  std::FILE* file = std::fopen(partial.c_str(), "w");
  require(file != nullptr, CUDA_ERROR_INVALID_VALUE, "can't write to MOCK_CUDA_PTX_DIR");
  std::fputs(text.c_str(), file);
  std::fclose(file);
  std::rename(partial.c_str(), (path + ".ptx").c_str());
}

void releaseVariables(const ptx::Program& program) {
  for (const ptx::Variable& variable : program.globals) {
    driver().memory.release(variable.address % ptx::kConstantShift);
  }
}

std::shared_ptr<ptx::Program> compile(const std::vector<std::string>& texts,
                                      const JitOptions& options) {
  const ptx::Target target{currentContext().device, driver().capability, newestPtxVersion()};
  auto program = std::make_shared<ptx::Program>();
  try {
    ptx::load(*program, texts, target, driver().memory);
  } catch (const Error& error) {
    releaseVariables(*program);
    if (options.errorLog) {
      std::snprintf(options.errorLog, options.errorLogSize, "%s", error.what());
    }
    throw;
  }
  std::ranges::for_each(texts, keepCopy);
  return program;
}

std::vector<std::string> textsOf(std::string_view image) {
  if (!image.starts_with(kImageMagic)) {
    require(!image.starts_with(kElfMagic), CUDA_ERROR_NOT_SUPPORTED, "the mock runs only PTX");
    return {std::string(image)};
  }
  std::vector<std::string> texts;
  for (const char letter : image.substr(kImageMagic.size())) {
    if (letter == kSeparator) {
      texts.emplace_back();
    } else {
      texts.back() += letter;
    }
  }
  return texts;
}

/// The mock allocates no registers. It claims a count that lets a full block launch.
constexpr uint32_t kRegistersClaimed = 32;

CUfunction findKernel(Module& module, const std::string& name) {
  if (module.kernels.contains(name)) {
    return module.kernels[name];
  }
  for (const ptx::Function& function : module.program->functions) {
    if (function.isKernel && function.name == name) {
      const auto registers = static_cast<int>(
          std::min({kRegistersClaimed, module.maxRegisters, function.maxRegisters}));
      const int dynamicShared = deviceAttribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK) -
                                static_cast<int>(function.staticSharedBytes);
      return module.kernels[name] = driver().kernels.add(
                 {module.context, &function, registers, module.program->target,
                  static_cast<int>(module.program->constantBytes), dynamicShared});
    }
  }
  fail(CUDA_ERROR_NOT_FOUND, "");
}

} // namespace

CUresult cuModuleLoadDataEx(CUmodule* module, const void* image, unsigned int numOptions,
                            CUjit_option* options, void** optionValues) {
  return driverCall(__func__, [&] {
    require(image != nullptr, CUDA_ERROR_INVALID_VALUE, "the image is null");
    const JitOptions read = readOptions(numOptions, options, optionValues);
    auto program = compile(textsOf(static_cast<const char*>(image)), read);
    output(module) = driver().modules.add({&currentContext(), program, read.maxRegisters});
  });
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return cuModuleLoadDataEx(module, image, 0, nullptr, nullptr);
}

CUresult cuModuleUnload(CUmodule hmod) {
  return driverCall(__func__, [&] {
    finishAll(currentContext());
    const Module& module = driver().modules.inContext(hmod, currentContext());
    releaseVariables(*module.program);
    for (const auto& [name, kernel] : module.kernels) {
      driver().kernels.remove(kernel);
    }
    driver().modules.remove(hmod);
  });
}

CUresult cuModuleGetFunction(CUfunction* hfunc, CUmodule hmod, const char* name) {
  return driverCall(__func__, [&] {
    output(hfunc) = findKernel(driver().modules.inContext(hmod, currentContext()), name);
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr* dptr, size_t* bytes, CUmodule hmod, const char* name) {
  return driverCall(__func__, [&] {
    const auto& globals = driver().modules.inContext(hmod, currentContext()).program->globals;
    const auto found = std::ranges::find(globals, name, &ptx::Variable::name);
    require(found != globals.end(), CUDA_ERROR_NOT_FOUND, "");
    if (dptr) {
      *dptr = found->address % ptx::kConstantShift;
    }
    if (bytes) {
      *bytes = found->size;
    }
  });
}

CUresult cuLinkCreate(unsigned int numOptions, CUjit_option* options, void** optionValues,
                      CUlinkState* stateOut) {
  return driverCall(__func__, [&] {
    output(stateOut) =
        driver().links.add({&currentContext(), readOptions(numOptions, options, optionValues)});
  });
}

CUresult cuLinkAddData(CUlinkState state, CUjitInputType type, void* data, size_t size,
                       const char* /*name*/, unsigned int numOptions, CUjit_option* options,
                       void** optionValues) {
  return driverCall(__func__, [&] {
    Link& link = driver().links.inContext(state, currentContext());
    readOptions(numOptions, options, optionValues);
    require(type == CU_JIT_INPUT_PTX, CUDA_ERROR_NOT_SUPPORTED, "the mock links only PTX");
    const auto* text = static_cast<const char*>(data);
    require(text && size > 0 && (text[size - 1] == '\0' || text[size] == '\0'),
            CUDA_ERROR_INVALID_VALUE, "PTX must end with a null character");
    link.texts.emplace_back(text);
  });
}

CUresult cuLinkComplete(CUlinkState state, void** cubinOut, size_t* sizeOut) {
  return driverCall(__func__, [&] {
    Link& link = driver().links.inContext(state, currentContext());
    releaseVariables(*compile(link.texts, link.options));
    link.image = kImageMagic;
    for (const std::string& text : link.texts) {
      link.image += kSeparator + text;
    }
    output(cubinOut) = link.image.data();
    if (sizeOut) {
      *sizeOut = link.image.size() + 1;
    }
  });
}

CUresult cuLinkDestroy(CUlinkState state) {
  return driverCall(__func__, [&] {
    // The image dies with the link. Whoever still uses it should notice.
    std::ranges::fill(driver().links.get(state).image, '?');
    driver().links.remove(state);
  });
}
