// `_core.SharedTable`, the base of `typed.Dict` and `typed.Set`.
#include "infer/containers.h"
#include "infer/lists.h"
#include "python/shared_methods.h"
#include "python/structs.h"
#include "python/unbox.h"

#include <algorithm>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

PyTypeObject tableClass = {PyVarObject_HEAD_INIT(nullptr, 0)};
PyTypeObject cursorClass = {PyVarObject_HEAD_INIT(nullptr, 0)};

const Type& partType(const Shared& self, EntryPart part) {
  return *self.type->items[0]->items[part];
}

Word* partAt(const Shared& self, std::int64_t position, EntryPart part) {
  Word* key = tableOf(self.list)->at(position) + 1;
  return part == kEntryKey ? key : key + partType(self, kEntryKey).leaves.size();
}

PyObject* boxPart(const Shared& self, std::int64_t position, EntryPart part) {
  const Type& type = partType(self, part);
  return boxItem(type, partAt(self, position, part), type.leaves.size() * sizeof(Word));
}

/// False if no key of the table's type equals the object.
bool loadKey(ListExchange& exchange, const Shared& self, PyObject* key, Word* words) {
  const Type& type = partType(self, kEntryKey);
  exchange.cutsNumbers = true;
  try {
    exchange.load(type, key, words);
  } catch (const Misfit&) {
    return false;
  } catch (const nb::python_error& error) {
    return error.matches(PyExc_OverflowError) || error.matches(PyExc_ValueError) ? false : throw;
  }
  // A narrow float is rounded when it is stored, so it is when it is looked for.
  return self.shape.find_first_of("ef") != std::string::npos ||
         checked(box(type, words, Boxing::Result)).equal(nb::handle(key));
}

std::int64_t findKey(const Shared& self, PyObject* key) {
  ListExchange exchange;
  Words words;
  const bool hasType = hasItemType(*self.type);
  if (!hasType || unbox(partType(self, kEntryKey), key, words.data()) == nullptr) {
    if (PyObject_Hash(key) == -1) {
      throw nb::python_error();
    }
    if (!hasType || !loadKey(exchange, self, key, words.data())) {
      return -1;
    }
  }
  return mulga_table_find(nullptr, tableOf(self.list), self.shape.c_str(), words.data());
}

/// `value` is null for a set.
void putKey(Shared& self, PyObject* key, PyObject* value) {
  if (hasValues(*self.type) != (value != nullptr)) {
    throw nb::type_error("a dict takes keys with values, and a set keys alone");
  }
  if (!hasItemType(*self.type)) {
    const nb::object sample = checked(value != nullptr ? PyDict_New() : PySet_New(nullptr));
    if ((value != nullptr ? PyDict_SetItem(sample.ptr(), key, value)
                          : PySet_Add(sample.ptr(), key)) != 0) {
      throw nb::python_error();
    }
    inferType(self, sample);
  }
  ListExchange exchange;
  Words entry;
  Word* valueWords = loadItem(exchange, partType(self, kEntryKey), key, &entry[1]);
  const Word* end = value != nullptr
                        ? loadItem(exchange, partType(self, kEntryValue), value, valueWords)
                        : valueWords;
  runtime::Table* table = tableOf(self.list);
  std::int64_t position = mulga_table_find(nullptr, table, self.shape.c_str(), &entry[1]);
  if (position >= 0 && value != nullptr) {
    replaceItem(partType(self, kEntryValue), valueWords, partAt(self, position, kEntryValue),
                (end - valueWords) * sizeof(Word));
  } else if (position < 0) {
    position = mulga_table_add(nullptr, table, self.shape.c_str(), &entry[1]);
    entry[0] = position >= 0 ? *table->at(position) : throw std::bad_alloc();
    keepWords(*self.type->items[0], entry.data(), table->at(position), self.list->itemBytes);
  }
}

PyObject* raiseKeyError(PyObject* key) {
  PyErr_SetObject(PyExc_KeyError, nb::make_tuple(nb::handle(key)).ptr());
  return nullptr;
}

Py_ssize_t tableSize(PyObject* self) {
  return tableOf(selfOf(self).list)->size;
}

int tableContains(PyObject* self, PyObject* key) {
  return guarded([&] { return findKey(selfOf(self), key) >= 0 ? 1 : 0; });
}

/// Raises KeyError if the key is absent and `fallback` is null.
PyObject* valueOr(PyObject* object, PyObject* key, PyObject* fallback) {
  return guarded([&] {
    const Shared& self = selfOf(object);
    if (!hasValues(*self.type)) {
      throw nb::type_error("a set is not subscriptable");
    }
    if (const std::int64_t position = findKey(self, key); position >= 0) {
      return boxPart(self, position, kEntryValue);
    }
    return fallback != nullptr ? Py_NewRef(fallback) : raiseKeyError(key);
  });
}

PyObject* get(PyObject* self, PyObject* args, PyObject* keywords) {
  static std::array<const char*, 3> names = {"key", "default", nullptr};
  PyObject* key = nullptr;
  PyObject* fallback = Py_None;
  return PyArg_ParseTupleAndKeywords(args, keywords, "O|O:get", const_cast<char**>(names.data()),
                                     &key, &fallback) != 0
             ? valueOr(self, key, fallback)
             : nullptr;
}

int tableAssign(PyObject* object, PyObject* key, PyObject* value) {
  return guarded([&] {
    Shared& self = selfOf(object);
    if (value != nullptr) {
      putKey(self, key, value);
      return 0;
    }
    const std::int64_t position = findKey(self, key);
    if (position < 0) {
      raiseKeyError(key);
      return -1;
    }
    mulga_table_remove(nullptr, tableOf(self.list), position);
    settleAdoptions();
    return 0;
  });
}

PyObject* add(PyObject* self, PyObject* key) {
  return guarded([&] {
    putKey(selfOf(self), key, nullptr);
    return Py_NewRef(Py_None);
  });
}

PyObject* clearTable(PyObject* self, PyObject* /*unused*/) {
  mulga_table_clear(nullptr, tableOf(selfOf(self).list));
  settleAdoptions();
  return Py_NewRef(Py_None);
}

/// A key, a value, or for `kEntryHash` both.
PyObject* boxEntry(const Shared& self, std::int64_t position, EntryPart part) {
  if (part != kEntryHash) {
    return boxPart(self, position, part);
  }
  const nb::object key = checked(boxPart(self, position, kEntryKey));
  if (position >= self.list->length || *tableOf(self.list)->at(position) == 0) {
    throw std::runtime_error("dictionary changed size during iteration");
  }
  return nb::make_tuple(key, checked(boxPart(self, position, kEntryValue))).release().ptr();
}

PyObject* popLast(PyObject* object, PyObject* /*unused*/) {
  return guarded([&]() -> PyObject* {
    const Shared& self = selfOf(object);
    const bool isDict = hasValues(*self.type);
    if (self.list->length == 0) {
      PyErr_SetString(PyExc_KeyError,
                      isDict ? "popitem(): dictionary is empty" : "pop from an empty set");
      return nullptr;
    }
    PyObject* last = boxEntry(self, self.list->length - 1, isDict ? kEntryHash : kEntryKey);
    if (last != nullptr && self.list->length > 0) {
      mulga_table_remove(nullptr, tableOf(self.list), self.list->length - 1);
      settleAdoptions();
    }
    return last;
  });
}

// Iterating over a table

struct Cursor {
  PyObject base;
  PyObject* table;
  std::int64_t position;
  std::int64_t step;
  std::int64_t size;
  std::int64_t remaining;
  EntryPart part;
};

PyObject* makeCursor(PyObject* table, EntryPart part, bool isReversed) {
  Cursor* cursor = PyObject_New(Cursor, &cursorClass);
  if (cursor != nullptr) {
    *cursor = {.base = cursor->base,
               .table = Py_NewRef(table),
               .position = isReversed ? selfOf(table).list->length - 1 : 0,
               .step = isReversed ? -1 : 1,
               .size = tableSize(table),
               .remaining = tableSize(table),
               .part = hasValues(*selfOf(table).type) ? part : kEntryKey};
  }
  return reinterpret_cast<PyObject*>(cursor);
}

/// `_walk(keys, values, backward)` takes three bools.
PyObject* walk(PyObject* self, PyObject* args) {
  int keys = 0;
  int values = 0;
  int isReversed = 0;
  if (PyArg_ParseTuple(args, "ppp", &keys, &values, &isReversed) == 0) {
    return nullptr;
  }
  const EntryPart part = keys != 0 ? kEntryKey : kEntryValue;
  return makeCursor(self, keys != 0 && values != 0 ? kEntryHash : part, isReversed != 0);
}

PyObject* advance(PyObject* object) {
  return guarded([&]() -> PyObject* {
    Cursor& cursor = *reinterpret_cast<Cursor*>(object);
    const Shared& self = selfOf(cursor.table);
    const std::string_view noun = hasValues(*self.type) ? "dictionary" : "Set";
    if (cursor.step != 0 && tableSize(cursor.table) != cursor.size) {
      throw std::runtime_error(std::string(noun) + " changed size during iteration");
    }
    while (cursor.step != 0 && cursor.position >= 0 && cursor.position < self.list->length) {
      const std::int64_t position = std::exchange(cursor.position, cursor.position + cursor.step);
      if (*tableOf(self.list)->at(position) == 0) {
        continue;
      }
      if (cursor.remaining-- <= 0) {
        throw std::runtime_error(std::string(noun) + " keys changed during iteration");
      }
      return boxEntry(self, position, cursor.part);
    }
    cursor.step = 0;
    return nullptr;
  });
}

void destroyCursor(PyObject* object) {
  Py_DECREF(reinterpret_cast<Cursor*>(object)->table);
  PyObject_Free(object);
}

} // namespace

void bindSharedTable(nb::module_& module) {
  static auto methods = std::to_array<PyMethodDef>(
      {{"_get", reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(get)),
        METH_VARARGS | METH_KEYWORDS, nullptr},
       {"_add", add, METH_O, nullptr},
       {"clear", clearTable, METH_NOARGS, nullptr},
       {"_pop_last", popLast, METH_NOARGS, nullptr},
       {"_walk", walk, METH_VARARGS, nullptr},
       {}});
  static PySequenceMethods asSequence = {.sq_contains = tableContains};
  static PyMappingMethods asMapping = {
      tableSize, [](PyObject* self, PyObject* key) { return valueOr(self, key, nullptr); },
      tableAssign};
  tableClass.tp_new = [](PyTypeObject* cls, PyObject*, PyObject*) {
    return createUntyped(cls,
                         nb::hasattr(reinterpret_cast<PyObject*>(cls), "keys") ? "Dict" : "Set");
  };
  tableClass.tp_as_sequence = &asSequence;
  tableClass.tp_as_mapping = &asMapping;
  tableClass.tp_iter = [](PyObject* self) { return makeCursor(self, kEntryKey, false); };
  finishClass(module, tableClass, "mulga._core.SharedTable", methods.data());

  cursorClass.tp_basicsize = sizeof(Cursor);
  cursorClass.tp_dealloc = destroyCursor;
  cursorClass.tp_iter = PyObject_SelfIter;
  cursorClass.tp_iternext = advance;
  finishClass(module, cursorClass, "mulga._core.TableIterator", nullptr);
}

} // namespace mulga::python
