// The template of the extension modules that `mulga.pycc` builds.
//
// It holds the runtime, boxing and the loader, and no compiler. mulga/pycc/_elf.py copies it,
// renames its entry point, and points its section `.mulga` at a payload: the text of
// mulga/pycc/_startup.py, a zero byte, and that script's data.
#include "aot/exported.h"
#include "python/bindings.h"
#include "python/generators.h"
#include "runtime/parallel.h"

#include <dlfcn.h>
#include <elf.h>
#include <linux/memfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <fstream>

// Not loaded, so that it can be moved and resized. `strip` keeps such a section.
asm(".pushsection .mulga,\"\",@progbits\n.byte 0\n.popsection");

namespace mulga::aot {
namespace {

class OwnFile {
public:
  OwnFile() {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&loadFunction), &self);
    file_.open(self.dli_fname, std::ios::binary);
  }

  std::string section(std::string_view name) {
    const auto header = read<Elf64_Ehdr>(0);
    const auto sectionAt = [&](std::size_t index) {
      return read<Elf64_Shdr>(header.e_shoff + (index * sizeof(Elf64_Shdr)));
    };
    const std::string names = contents(sectionAt(header.e_shstrndx));
    for (std::size_t index = 0; index < header.e_shnum; ++index) {
      if (&names.at(sectionAt(index).sh_name) == name) {
        return contents(sectionAt(index));
      }
    }
    throw std::runtime_error("the module's compiled code has been stripped from its file");
  }

private:
  void readInto(void* to, std::uint64_t offset, std::uint64_t size) {
    file_.seekg(static_cast<std::streamoff>(offset));
    if (!file_.read(static_cast<char*>(to), static_cast<std::streamsize>(size))) {
      throw std::runtime_error("cannot read the module's compiled code from its file");
    }
  }

  template <typename Record>
  Record read(std::uint64_t offset) {
    Record record{};
    readInto(&record, offset, sizeof(record));
    return record;
  }

  std::string contents(const Elf64_Shdr& section) {
    std::string bytes(section.sh_size, '\0');
    readInto(bytes.data(), section.sh_offset, section.sh_size);
    return bytes;
  }

  std::ifstream file_;
};

/// The features that LLVM may use for our code and that this processor lacks, by LLVM's names.
nb::set missingFeatures() {
  nb::set missing;
  // NOLINTBEGIN(cppcoreguidelines-macro-usage): the builtin only takes a literal
#define NOTE(name) (__builtin_cpu_supports(name) ? void() : missing.add(name))
  NOTE("sse3"), NOTE("ssse3"), NOTE("sse4.1"), NOTE("sse4.2"), NOTE("sse4a"), NOTE("popcnt");
  NOTE("avx"), NOTE("avx2"), NOTE("fma"), NOTE("fma4"), NOTE("xop"), NOTE("f16c");
  NOTE("bmi"), NOTE("bmi2"), NOTE("lzcnt"), NOTE("movbe"), NOTE("gfni"), NOTE("avxvnni");
  NOTE("avx512f"), NOTE("avx512vl"), NOTE("avx512bw"), NOTE("avx512dq"), NOTE("avx512cd");
  NOTE("avx512vbmi"), NOTE("avx512vbmi2"), NOTE("avx512ifma"), NOTE("avx512vnni");
  NOTE("avx512bitalg"), NOTE("avx512vpopcntdq"), NOTE("avx512bf16"), NOTE("avx512fp16");
#undef NOTE
  // NOLINTEND(cppcoreguidelines-macro-usage)
  return missing;
}

/// `os.memfd_create` is missing from a Python that was built for an old glibc, as conda's is.
long openMemoryFile(const char* name) {
  const long descriptor = syscall(SYS_memfd_create, name, MFD_CLOEXEC);
  if (descriptor < 0) {
    PyErr_SetFromErrno(PyExc_OSError);
    throw nb::python_error();
  }
  return descriptor;
}

/// The script's own module, which starts with the functions that it needs from here.
nb::module_ makeTools() {
  auto tools = nb::borrow<nb::module_>(python::checked(PyModule_New("startup")));
  tools.def("load_function", loadFunction);
  tools.def("missing_features", missingFeatures);
  tools.def("open_memory_file", openMemoryFile);
  tools.def("set_thread_limit", runtime::setThreadLimit);
  python::bindLoopFunctions(tools);
  python::bindGeneratorFunctions(tools);
  return tools;
}

void start(nb::handle module) {
  python::prepareRuntime();
  const std::string payload = OwnFile().section(".mulga");
  const std::size_t scriptEnd = payload.find('\0');
  const nb::module_ tools = makeTools();
  PyObject* globals = PyModule_GetDict(tools.ptr());
  python::checked(PyRun_String(payload.c_str(), Py_file_input, globals, globals));
  python::standInForPackage(tools);
  tools.attr("start")(module, tools,
                      nb::bytes(&payload.at(scriptEnd + 1), payload.size() - scriptEnd - 1));
}

} // namespace
} // namespace mulga::aot

// The name leaves room for the user's.
// clang-format off
// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares it
NB_MODULE(mulga_template_0123456789_0123456789_0123456789_0123456789_0123456789_0123456789, module) {
  // clang-format on
  try {
    mulga::aot::start(module.ptr());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_ImportError)) {
      throw;
    }
    throw std::runtime_error(nb::str(error.value()).c_str()); // nanobind would hide the message
  }
}
