#include "python/shared.h"

#include "infer/containers.h"
#include "infer/failure.h"
#include "infer/lists.h"
#include "infer/origins.h"
#include "infer/promotion.h"
#include "python/descriptions.h"
#include "python/lists.h"
#include "python/structs.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <algorithm>
#include <cstring>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::List;
using runtime::Word;

/// Room for the leaves of any item.
using Words = std::array<Word, 66>;

PyTypeObject sharedClass = {PyVarObject_HEAD_INIT(nullptr, 0)};
PyTypeObject listClass = {PyVarObject_HEAD_INIT(nullptr, 0)};
PyTypeObject tableClass = {PyVarObject_HEAD_INIT(nullptr, 0)};
PyTypeObject cursorClass = {PyVarObject_HEAD_INIT(nullptr, 0)};

Shared& selfOf(PyObject* object) {
  return *reinterpret_cast<Shared*>(object);
}

/// The typed container that holds the list, if one does. It has no count.
Shared*& holderOf(const List& list) {
  return *static_cast<Shared**>(runtime::hostSpace(const_cast<List*>(&list)));
}

/// Runs the body of a slot or a method, and turns what it throws into a Python exception.
template <typename Work>
auto guarded(Work work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const TypingFailure& failure) {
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

// Types

void setType(Shared& self, const Type& list) {
  self.type = asShared(withoutOrigins(generalize(makeType(list), Mark::Weak)));
  if (isEntries(list) && hasItemType(list)) {
    self.shape = shapeOfKey(*list.items[0]->items[kEntryKey]);
  }
}

void giveType(Shared& self, const Type& list) {
  if (self.isSealed) {
    throw nb::type_error("this container is inside another, whose type says that it stays empty: "
                         "declare the type of its items");
  }
  setType(self, list);
  startContainer(self.list, list);
}

void requireFormOf(const Shared& self, const Type* list) {
  if (list == nullptr || joinForms(*self.type, *list) != self.type->text) {
    throw nb::type_error("not a type for this kind of container");
  }
}

/// Gives an untyped container the type of a plain one.
void inferType(Shared& self, nb::handle sample) {
  if (hasItemType(*self.type)) {
    return;
  }
  const TypeRef type = typeOf(sample);
  const Type* list = listIn(*type);
  requireFormOf(self, list);
  if (!hasItemType(*list)) {
    return;
  }
  if (containsKind(*list->items[0], Kind::Unbound)) {
    throw nb::type_error("an empty container has no type to give to the one that holds it: declare "
                         "the type of its items");
  }
  giveType(self, *list);
}

// Items

/// Converts an object to the type, for as long as the exchange lives. Gives the word after it.
Word* loadItem(ListExchange& exchange, const Type& type, PyObject* object, Word* words) {
  if (Word* end = unbox(type, object, words)) {
    return end;
  }
  try {
    return exchange.load(type, object, words);
  } catch (const Misfit&) {
    throw TypingFailure("cannot store " + nameOf(*typeOf(object)) + " in a container of " +
                        nameOf(type));
  }
}

PyObject* boxItem(const Type& type, const void* place, std::size_t bytes) {
  Words words;
  words[0] = 0;
  std::copy_n(static_cast<const std::byte*>(place), bytes, reinterpret_cast<std::byte*>(&words));
  PyObject* item = box(type, words.data(), Boxing::Result);
  if (Shared* inner =
          listIn(type) != nullptr && item != nullptr ? asSharedContainer(item) : nullptr) {
    inner->isSealed = true;
  }
  return item;
}

/// The place owns a value of that type.
void replaceItem(const Type& type, Word* words, void* place, std::size_t bytes) {
  Words old;
  std::copy_n(static_cast<std::byte*>(place), bytes, reinterpret_cast<std::byte*>(&old));
  keepWords(type, words, place, bytes);
  releaseLeaves(type, old.data());
}

// Any container

PyObject* create(PyTypeObject* cls, const Type& type, List* list) {
  PyObject* object = cls->tp_alloc(cls, 0);
  if (object == nullptr) {
    return nullptr;
  }
  Shared& self = selfOf(object);
  new (&self.type) TypeRef;
  new (&self.shape) std::string;
  nb::object owned = nb::steal(object);
  setType(self, type);
  mulga_retain(list);
  self.list = list != nullptr ? list : newContainer(type);
  holderOf(*self.list) = &self;
  return owned.release().ptr();
}

PyObject* createUntyped(PyTypeObject* cls, PyObject* /*args*/, PyObject* /*keywords*/) {
  return guarded([&] {
    std::string form = "List";
    if (PyType_IsSubtype(cls, &listClass) == 0) {
      form = nb::hasattr(reinterpret_cast<PyObject*>(cls), "keys") ? "Dict" : "Set";
    }
    return create(cls, {.kind = Kind::List, .text = form, .items = {makeType(Kind::Unbound)}},
                  nullptr);
  });
}

void destroy(PyObject* object) {
  Shared& self = selfOf(object);
  if (self.list != nullptr && holderOf(*self.list) == &self) {
    holderOf(*self.list) = nullptr;
  }
  mulga_release(self.list);
  std::destroy_at(&self.type);
  std::destroy_at(&self.shape);
  Py_TYPE(object)->tp_free(object);
  settleAdoptions();
}

PyObject* inferFrom(PyObject* self, PyObject* sample) {
  return guarded([&] {
    inferType(selfOf(self), sample);
    return Py_NewRef(Py_None);
  });
}

PyObject* declare(PyObject* object, PyObject* description) {
  return guarded([&] {
    const TypeRef type = typeFrom(description);
    Shared& self = selfOf(object);
    requireFormOf(self, listIn(*type));
    if (hasItemType(*self.type) || listIn(*type)->items[0]->leaves.size() > Words().size() - 2) {
      throw nb::type_error("the container has a type already, or its items would be too large");
    }
    giveType(self, *listIn(*type));
    return Py_NewRef(Py_None);
  });
}

// Lists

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

// Tables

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

// The classes

void finishClass(nb::module_& module, PyTypeObject& cls, const char* name, PyMethodDef* methods) {
  cls.tp_name = name;
  cls.tp_methods = methods;
  cls.tp_flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  if (PyType_Ready(&cls) != 0) {
    throw nb::python_error();
  }
  module.attr(std::strrchr(name, '.') + 1) = nb::handle(reinterpret_cast<PyObject*>(&cls));
}

void bindList(nb::module_& module) {
  static auto methods = std::to_array<PyMethodDef>({{"append", append, METH_O, nullptr},
                                                    {"extend", extend, METH_O, nullptr},
                                                    {"pop", pop, METH_VARARGS, nullptr},
                                                    {"reverse", reverse, METH_NOARGS, nullptr},
                                                    {"_splice", splice, METH_VARARGS, nullptr},
                                                    {}});
  static PySequenceMethods asSequence = {.sq_length = countItems, .sq_item = listItem};
  static PyMappingMethods asMapping = {countItems, listSubscript, listAssign};
  listClass.tp_base = &sharedClass;
  listClass.tp_new = createUntyped;
  listClass.tp_as_sequence = &asSequence;
  listClass.tp_as_mapping = &asMapping;
  listClass.tp_iter = PySeqIter_New;
  finishClass(module, listClass, "mulga._core.SharedList", methods.data());
}

void bindTable(nb::module_& module) {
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
  tableClass.tp_base = &sharedClass;
  tableClass.tp_new = createUntyped;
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

} // namespace

Shared* asSharedContainer(PyObject* object) {
  return PyObject_TypeCheck(object, &sharedClass) != 0 ? &selfOf(object) : nullptr;
}

bool isHeldByInterpreter(const List& list) {
  // Weak references' callbacks run while one is being destroyed.
  return holderOf(list) != nullptr && Py_REFCNT(&holderOf(list)->base) > 0;
}

Word* unboxShared(const Type& type, PyObject* object, Word* words) {
  const Shared* self = asSharedContainer(object);
  // An untyped one must be loaded, since the function may give it a type.
  if (self == nullptr || !hasItemType(type) || !equal(*self->type, type)) {
    return nullptr;
  }
  *words = reinterpret_cast<Word>(self->list);
  return words + 1;
}

List* loadShared(const Type& type, PyObject* object) {
  Shared* self = asSharedContainer(object);
  if (self == nullptr || joinForms(*self->type, type) != self->type->text) {
    return nullptr;
  }
  if (!hasItemType(*self->type) && hasItemType(type)) {
    giveType(*self, type);
  }
  return haveSameStorage(self->type, asShared(makeType(type))) ? self->list : nullptr;
}

PyObject* boxShared(const Type& type, List* list) {
  if (isHeldByInterpreter(*list)) {
    return Py_NewRef(&holderOf(*list)->base);
  }
  return guarded([&] {
    static std::array<PyObject*, 3> classes{};
    PyObject*& cls = classes[(isEntries(type) ? 1 : 0) + (hasValues(type) ? 1 : 0)];
    if (cls == nullptr) {
      cls = packageAttribute("mulga.typed", type.text.c_str()).release().ptr();
    }
    if (!hasItemType(type) && list->length > 0) {
      throw nb::type_error("this container was given its type after it was put in another");
    }
    return create(reinterpret_cast<PyTypeObject*>(cls), type, list);
  });
}

void bindSharedContainers(nb::module_& module) {
  static auto methods = std::to_array<PyMethodDef>(
      {{"_infer", inferFrom, METH_O, nullptr}, {"_declare", declare, METH_O, nullptr}, {}});
  sharedClass.tp_basicsize = sizeof(Shared);
  sharedClass.tp_dealloc = destroy;
  finishClass(module, sharedClass, "mulga._core.Shared", methods.data());
  bindList(module);
  bindTable(module);
}

} // namespace mulga::python
