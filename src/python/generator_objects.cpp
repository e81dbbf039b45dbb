#include "python/generator_objects.h"

#include "python/dispatcher.h"

#include <array>

namespace mulga::python {
namespace {

/// The dispatchers that run generators and closures are replaced once they have so many overloads,
/// lest the code for those that are long gone pile up.
constexpr std::size_t kMostHandleOverloads = 128;

PyTypeObject generatorType = {PyVarObject_HEAD_INIT(nullptr, 0)};

/// The one field that it has beyond a handle's.
bool& isRunning(PyObject* self) {
  return *reinterpret_cast<bool*>(reinterpret_cast<char*>(self) +
                                  generatorType.tp_base->tp_basicsize);
}

/// Such as `mulga._closures.stop`. Null with an exception set if it cannot be imported.
PyObject* packageFunction(PyObject*& known, const char* name) {
  try {
    known = known != nullptr ? known : packageAttribute("mulga._closures", name).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
  }
  return known;
}

/// A borrowed reference, or null with an exception set.
PyObject* currentResumer() {
  static PyObject* choose = nullptr;
  static PyObject* known = nullptr;
  if (known == nullptr || asDispatcher(known)->overloads.size() >= kMostHandleOverloads) {
    const bool canChoose = packageFunction(choose, "resumer") != nullptr;
    PyObject* chosen = canChoose ? PyObject_CallNoArgs(choose) : nullptr;
    if (chosen == nullptr) {
      return nullptr;
    }
    Py_XDECREF(std::exchange(known, chosen));
  }
  return known;
}

PyObject* next(PyObject* self) {
  static PyObject* stop = nullptr;
  PyObject* resume = packageFunction(stop, "stop") != nullptr ? currentResumer() : nullptr;
  if (resume == nullptr) {
    return nullptr;
  }
  if (std::exchange(isRunning(self), true)) {
    PyErr_SetString(PyExc_ValueError, "generator already executing");
    return nullptr;
  }
  // No guard object: taking the GIL back may end a daemon thread by unwinding.
  Py_INCREF(resume);
  const nb::object found = nb::steal(PyObject_Vectorcall(resume, &self, 1, nullptr));
  Py_DECREF(resume);
  isRunning(self) = false;
  if (!found) {
    if (PyErr_ExceptionMatches(PyExc_StopIteration) != 0) {
      // Python does so lest the generator seem to have ended.
      nb::chain_error(PyExc_RuntimeError, "generator raised StopIteration");
    }
    return nullptr;
  }
  return found.is_none() ? PyObject_CallOneArg(stop, self)
                         : Py_NewRef(PyTuple_GET_ITEM(found.ptr(), 0));
}

PyObject* getRunning(PyObject* self, void* /*closure*/) {
  return PyBool_FromLong(isRunning(self) ? 1 : 0);
}

} // namespace

void bindGeneratorObjects(nb::module_& module) {
  static std::array<PyGetSetDef, 2> attributes = {{{.name = "gi_running", .get = getRunning}, {}}};
  generatorType.tp_name = "mulga._core.GeneratorHandle";
  generatorType.tp_base = reinterpret_cast<PyTypeObject*>(nb::object(module.attr("Handle")).ptr());
  generatorType.tp_basicsize = generatorType.tp_base->tp_basicsize + Py_ssize_t{sizeof(void*)};
  generatorType.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  generatorType.tp_iter = PyObject_SelfIter;
  generatorType.tp_iternext = next;
  generatorType.tp_getset = attributes.data();
  if (PyType_Ready(&generatorType) != 0) {
    throw nb::python_error();
  }
  module.attr("MOST_HANDLE_OVERLOADS") = kMostHandleOverloads;
  module.attr("GeneratorHandle") = nb::handle(reinterpret_cast<PyObject*>(&generatorType));
}

} // namespace mulga::python
