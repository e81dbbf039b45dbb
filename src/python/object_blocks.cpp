#include "python/object_blocks.h"
#include "python/thread_states.h"

#include "infer/function_values.h"
#include "infer/object_blocks.h"
#include "python/declared.h"
#include "python/functions.h"
#include "runtime/foreign_calls.h"

namespace mulga::python {
namespace {

using infer::BlockSite;
using runtime::Word;

void loadOutputs(const BlockSite& site, nb::handle outputs, Word* words) {
  // Its destructor has the adopted arrays counted, while the tuple still holds them.
  ListExchange lists;
  Word* next = words;
  for (std::size_t i = 0; i < site.outputNames.size(); ++i) {
    const infer::Type& declared = *site.outputs->items[i];
    PyObject* value = PyTuple_GET_ITEM(outputs.ptr(), i);
    next = loadDeclared(declared, value, next, lists);
    if (next == nullptr) {
      PyErr_Format(PyExc_TypeError, "objmode declares '%s' as %s, but the block made it %s",
                   site.outputNames[i].c_str(), nameOf(declared).c_str(),
                   describeMisfit(value).c_str());
      throw nb::python_error();
    }
  }
  keepWords(*site.outputs, words, nullptr, 0);
}

void runBlock(const BlockSite& site, Word* words) {
  try {
    const nb::object inputs = checked(ListExchange().store(*site.inputs, words, Boxing::Display));
    // A global's copy would take changes, and then lose them.
    for (std::size_t i = 0; i < site.inputs->items.size(); ++i) {
      PyObject* input = PyTuple_GET_ITEM(inputs.ptr(), i);
      if (site.inputs->items[i]->access == infer::Access::Frozen && PyArray_Check(input) &&
          PyArray_BASE(reinterpret_cast<PyArrayObject*>(input)) == nullptr &&
          Py_REFCNT(input) == 1) {
        PyArray_CLEARFLAGS(reinterpret_cast<PyArrayObject*>(input), NPY_ARRAY_WRITEABLE);
      }
    }
    const nb::object outputs =
        checked(PyObject_CallOneArg(unwrap(site.function).ptr(), inputs.ptr()));
    loadOutputs(site, outputs, words);
  } catch (const std::bad_alloc&) {
    checked(PyErr_NoMemory());
  }
}

runtime::Status interpret(runtime::Context* context, std::int32_t site, Word* words) {
  // Or else each crossing would make and destroy one. The pool's threads never end.
  if (context->threadId != 0) {
    keepThreadState();
  }
  const ir::Site& numbered = static_cast<const ir::Module*>(context->program)->sites[site];
  if (dynamic_cast<const infer::NumberedCall*>(numbered.detail.get()) != nullptr) {
    return callNumbered(*context, words);
  }
  const HeldGil gil;
  try {
    runBlock(static_cast<const BlockSite&>(*numbered.detail), words);
    return runtime::kOk;
  } catch (const nb::python_error& error) {
    context->payload[0] = reinterpret_cast<Word>(Py_NewRef(error.value().ptr()));
    return runtime::kHostError;
  }
}

} // namespace

void installInterpreter() {
  runtime::foreignHooks.interpret = interpret;
}

} // namespace mulga::python
