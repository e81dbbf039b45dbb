// The inner loop that NumPy calls for one signature of a user's ufunc.
//
// It makes no machine code until it runs. Each call names the way in which its operands lie in
// memory, their *variant*, and the package compiles a function for a variant that is new.
#pragma once

#include "python/dispatcher.h"

#include <atomic>

namespace mulga::python {

/// The base of `mulga._ufuncs.loops.Loop`, whose `compile_variant` it calls.
class UfuncLoop {
public:
  struct Operand {
    npy_intp itemSize = 0;
    bool isWritten = false;
    /// For each core axis, the number of its dimension in the ufunc's signature.
    std::vector<int> core;
  };

  UfuncLoop(std::vector<Operand> operands, bool isGeneral, bool isParallel);

  /// A `PyUFuncGenericFunction` whose data is the loop. It may or may not have the GIL, and leaves
  /// an exception set if the code raises.
  static void call(char** data, const npy_intp* sizes, const npy_intp* steps, void* loop);

private:
  struct Variant {
    std::string name;
    /// The Python object keeps its dispatcher.
    const Overload* overload;
    const Variant* next;
  };
  class Run;

  /// Null with an exception set if the variant cannot be compiled.
  const Overload* overloadFor(std::string_view name);
  const Overload* compile(std::string_view name);

  std::vector<Operand> operands_;
  bool isGeneral_;
  bool isParallel_;
  /// Read without the GIL, so the list only ever grows at its head.
  std::atomic<const Variant*> newest_ = nullptr;
  std::vector<std::unique_ptr<Variant>> variants_;
};

/// Whether the calling thread has an exception set. Needs no GIL.
bool hasPendingError();

/// Must be called once, before any loop runs.
void prepareUfuncLoops();

} // namespace mulga::python
