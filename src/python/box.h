// From machine words to Python objects.
#pragma once

#include "python/api.h"
#include "runtime/context.h"

namespace mulga::python {

enum class Boxing : std::uint8_t {
  /// Every number becomes a Python number.
  Result,
  /// A narrow float stays a NumPy scalar, which shows the digits that the interpreter would.
  Display,
};

/// Must be called once, after NumPy's C API is imported.
void prepareBoxing();

/// Returns a new reference, or null with an exception set. References in the words are not
/// consumed.
PyObject* box(const infer::Type& type, const runtime::Word* words, Boxing boxing);

nb::object box(const infer::Constant& constant);

/// The object that a borrowed or an adopted owner stands for. Null for any other owner.
PyObject* hostObjectOf(runtime::Word owner);

/// Gives up the counts that the words hold.
void releaseLeaves(const infer::Type& type, const runtime::Word* words);

/// A borrowed reference to the dtype in native byte order.
PyArray_Descr* dtypeFor(infer::Scalar scalar);

/// Converts a word to the form that `ir::Function::constant` takes.
std::int64_t constantBits(ir::Type type, runtime::Word word);

} // namespace mulga::python
