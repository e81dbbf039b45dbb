// What the methods of the typed containers have in common.
#pragma once

#include "infer/failure.h"
#include "python/lists.h"
#include "python/shared.h"

namespace mulga::python {

/// Room for the leaves of any item.
using Words = std::array<runtime::Word, 66>;

inline Shared& selfOf(PyObject* object) {
  return *reinterpret_cast<Shared*>(object);
}

/// Runs the body of a slot or a method, and turns what it throws into a Python exception.
template <typename Work>
auto guarded(Work work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const infer::TypingFailure& failure) {
    PyErr_SetString(PyExc_TypeError, failure.what());
  } catch (const nb::builtin_exception& error) {
    const bool isValueError = error.type() == nb::exception_type::value_error;
    PyErr_SetString(isValueError ? PyExc_ValueError : PyExc_TypeError, error.what());
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  if constexpr (std::is_pointer_v<decltype(work())>) {
    return nullptr;
  } else {
    return -1;
  }
}

/// Gives an untyped container the type of a plain one.
void inferType(Shared& self, nb::handle sample);

/// Converts an object to the type, for as long as the exchange lives. Gives the word after it.
runtime::Word* loadItem(ListExchange& exchange, const infer::Type& type, PyObject* object,
                        runtime::Word* words);
PyObject* boxItem(const infer::Type& type, const void* place, std::size_t bytes);
/// The place owns a value of that type.
void replaceItem(const infer::Type& type, runtime::Word* words, void* place, std::size_t bytes);

PyObject* createUntyped(PyTypeObject* cls, const char* form);
/// Adds the class to the module. One that has a constructor is a typed container.
void finishClass(nb::module_& module, PyTypeObject& cls, const char* name, PyMethodDef* methods);

void bindSharedList(nb::module_& module);
void bindSharedTable(nb::module_& module);

} // namespace mulga::python
