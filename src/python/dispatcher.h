// The object that a decorator returns, and the call path through it.
#pragma once

#include "cuda/device.h"
#include "infer/specialize.h"
#include "ir/kernel_options.h"
#include "jit/executable.h"
#include "python/api.h"

namespace mulga::python {

struct DevicePart;

/// Machine code for one list of argument types, as they arrive from Python.
struct Overload {
  // What a call reads comes first.
  runtime::Entry entry = nullptr;
  infer::Types arguments;
  infer::TypeRef result;
  bool polls = false;
  bool releasesGil = false;
  bool drawsRandom = false;
  bool returnsReferences = false;
  bool returnsLists = false;
  /// If an argument holds a list: the types that the code takes, whose lists may be more general.
  infer::Types loadedArguments;

  /// Only its sites and blobs are kept.
  ir::Module program;
  std::unique_ptr<jit::Executable> code;

  // For a kernel, in place of `entry` and `code`.
  std::unique_ptr<cuda::Kernel> kernel;
  /// For a kernel, or with a `devicePart`.
  std::vector<bool> writesArgument;
  std::shared_ptr<const DevicePart> devicePart;
};

struct Dispatcher {
  nb::object function;
  /// Decoded on first need.
  infer::CodePtr code;
  /// The number of parameters if all are plain positional ones and the code is decoded, else -1.
  int simpleArity = -1;
  infer::JitFunction jitted;
  bool releasesGil = false;
  bool usesCache = true;
  bool isKernel = false;
  /// Whether it hands work to a GPU, and if so, what its array arguments are promised to be.
  enum class Offloads : std::uint8_t { Never, Apart, Overlapping } offloads = Offloads::Never;
  cuda::LoadOptions loadOptions;
  ir::KernelOptions kernelOptions;

  std::vector<std::unique_ptr<Overload>> overloads;
  const Overload* lastHit = nullptr;
  /// Room for the leaves of any overload's arguments, or of its result.
  std::size_t wordCount = 1;
};

/// Creates `_core.Dispatcher`, which the package's own class derives from.
nb::object makeDispatcherType();

/// Null if the object is none.
Dispatcher* asDispatcher(nb::handle object);

/// Puts each parameter's argument in `bound`, by position. `*args` becomes a new tuple, which is
/// returned. Throws TypeError.
nb::object bindArguments(Dispatcher& dispatcher, PyObject* const* args, Py_ssize_t count,
                         PyObject* keywords, std::vector<PyObject*>& bound);

/// Finds the overload that takes these arguments, or compiles one.
const Overload& overloadFor(Dispatcher& dispatcher, std::span<PyObject* const> arguments);

/// Calls an overload with one argument for each parameter. Returns null with an exception set.
PyObject* runOverload(const Dispatcher& dispatcher, const Overload& overload,
                      PyObject* const* arguments);

/// Returns false if an argument doesn't have the overload's type.
bool unboxArguments(const Overload& overload, PyObject* const* arguments, runtime::Word* words);

} // namespace mulga::python
