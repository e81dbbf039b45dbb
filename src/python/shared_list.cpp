// `_core.SharedList`, the base of `typed.List`.
#include "infer/lists.h"
#include "python/shared_methods.h"
#include "python/structs.h"

#include <algorithm>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::List;

PyTypeObject listClass = {PyVarObject_HEAD_INIT(nullptr, 0)};

Py_ssize_t countItems(PyObject* self) {
  return selfOf(self).list->length;
}

bool checkPosition(const List& list, Py_ssize_t position, const char* message) {
  const bool isInside = position >= 0 && position < list.length;
  if (!isInside) {
    PyErr_SetString(PyExc_IndexError, message);
  }
  return isInside;
}

PyObject* listItem(PyObject* object, Py_ssize_t position) {
  const Shared& self = selfOf(object);
  if (!checkPosition(*self.list, position, "list index out of range")) {
    return nullptr;
  }
  return guarded(
      [&] { return boxItem(*self.type->items[0], self.list->at(position), self.list->itemBytes); });
}

/// Counts a negative index from the end.
Py_ssize_t positionFor(PyObject* self, PyObject* index) {
  const Py_ssize_t position = PyNumber_AsSsize_t(index, PyExc_IndexError);
  if (position == -1 && PyErr_Occurred() != nullptr) {
    throw nb::python_error();
  }
  return position < 0 ? position + countItems(self) : position;
}

PyObject* listSubscript(PyObject* self, PyObject* index) {
  if (PySlice_Check(index)) {
    return PyObject_CallMethod(self, "_get_slice", "(O)", index);
  }
  return guarded([&] { return listItem(self, positionFor(self, index)); });
}

void removeItems(List* list, Py_ssize_t position, Py_ssize_t count) {
  mulga_list_remove(nullptr, list, position, 1, count);
  settleAdoptions();
}

int listAssign(PyObject* object, PyObject* index, PyObject* item) {
  if (PySlice_Check(index)) {
    const nb::object done =
        nb::steal(item != nullptr ? PyObject_CallMethod(object, "_set_slice", "OO", index, item)
                                  : PyObject_CallMethod(object, "_delete_slice", "(O)", index));
    return done ? 0 : -1;
  }
  return guarded([&] {
    const Shared& self = selfOf(object);
    const Py_ssize_t position = positionFor(object, index);
    ListExchange exchange;
    Words words;
    if (item != nullptr && hasItemType(*self.type)) {
      loadItem(exchange, *self.type->items[0], item, words.data());
    }
    if (!checkPosition(*self.list, position, "list assignment index out of range")) {
      return -1;
    }
    item != nullptr ? replaceItem(*self.type->items[0], words.data(), self.list->at(position),
                                  self.list->itemBytes)
                    : removeItems(self.list, position, 1);
    return 0;
  });
}

void appendItem(Shared& self, PyObject* item) {
  if (!hasItemType(*self.type)) {
    nb::list sample;
    sample.append(nb::handle(item));
    inferType(self, sample);
  }
  ListExchange exchange;
  Words words;
  loadItem(exchange, *self.type->items[0], item, words.data());
  if (mulga_list_reserve(nullptr, self.list, 1) == 0) {
    throw std::bad_alloc();
  }
  keepWords(*self.type->items[0], words.data(), self.list->at(self.list->length),
            self.list->itemBytes);
  ++self.list->length;
}

PyObject* append(PyObject* self, PyObject* item) {
  return guarded([&] {
    appendItem(selfOf(self), item);
    return Py_NewRef(Py_None);
  });
}

PyObject* extend(PyObject* self, PyObject* iterable) {
  return guarded([&] {
    const nb::object items = checked(PySequence_List(iterable));
    inferType(selfOf(self), items);
    for (const nb::handle item : items) {
      appendItem(selfOf(self), item.ptr());
    }
    return Py_NewRef(Py_None);
  });
}

PyObject* pop(PyObject* self, PyObject* args) {
  Py_ssize_t position = -1;
  if (PyArg_ParseTuple(args, "|n:pop", &position) == 0) {
    return nullptr;
  }
  List* list = selfOf(self).list;
  position += position < 0 ? list->length : 0;
  const char* message = list->length == 0 ? "pop from empty list" : "pop index out of range";
  PyObject* item = checkPosition(*list, position, message) ? listItem(self, position) : nullptr;
  if (item != nullptr && position < list->length) {
    removeItems(list, position, 1);
  }
  return item;
}

/// `_splice(start, removed, moved)` replaces some items by the last `moved` ones.
PyObject* splice(PyObject* self, PyObject* args) {
  Py_ssize_t start = 0;
  Py_ssize_t removed = 0;
  Py_ssize_t moved = 0;
  if (PyArg_ParseTuple(args, "nnn", &start, &removed, &moved) == 0) {
    return nullptr;
  }
  List* list = selfOf(self).list;
  if (std::min({start, removed, moved}) < 0 || std::max({start, removed, moved}) > list->length ||
      start + removed + moved > list->length) {
    PyErr_SetString(PyExc_RuntimeError, "list changed size during the operation");
    return nullptr;
  }
  mulga_list_move_tail(nullptr, list, start, moved);
  removeItems(list, start + moved, removed);
  return Py_NewRef(Py_None);
}

PyObject* reverse(PyObject* self, PyObject* /*unused*/) {
  mulga_list_reverse(nullptr, selfOf(self).list);
  return Py_NewRef(Py_None);
}

} // namespace

void bindSharedList(nb::module_& module) {
  static auto methods = std::to_array<PyMethodDef>({{"append", append, METH_O, nullptr},
                                                    {"extend", extend, METH_O, nullptr},
                                                    {"pop", pop, METH_VARARGS, nullptr},
                                                    {"reverse", reverse, METH_NOARGS, nullptr},
                                                    {"_splice", splice, METH_VARARGS, nullptr},
                                                    {}});
  static PySequenceMethods asSequence = {.sq_length = countItems, .sq_item = listItem};
  static PyMappingMethods asMapping = {countItems, listSubscript, listAssign};
  listClass.tp_new = [](PyTypeObject* cls, PyObject*, PyObject*) {
    return createUntyped(cls, "List");
  };
  listClass.tp_as_sequence = &asSequence;
  listClass.tp_as_mapping = &asMapping;
  listClass.tp_iter = PySeqIter_New;
  finishClass(module, listClass, "mulga._core.SharedList", methods.data());
}

} // namespace mulga::python
