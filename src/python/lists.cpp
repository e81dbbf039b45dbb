#include "python/lists.h"

#include "infer/containers.h"
#include "infer/lists.h"
#include "infer/promotion.h"
#include "python/classes.h"
#include "python/shared.h"
#include "python/structs.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <algorithm>
#include <bit>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::List;
using runtime::Word;

/// The conversions that need no call of NumPy.
bool loadQuickly(Scalar scalar, PyObject* object, Word* words) {
  int overflow = 0;
  const std::int64_t integer =
      PyLong_CheckExact(object) ? PyLong_AsLongAndOverflow(object, &overflow) : 0;
  const bool isInteger = PyLong_CheckExact(object) && overflow == 0;
  if (isInteger && (scalar == Scalar::Int64 ||
                    (scalar == Scalar::Int32 && integer == static_cast<std::int32_t>(integer)))) {
    *words = integer;
    return true;
  }
  if ((scalar != Scalar::Float64 && scalar != Scalar::Float32) ||
      (!isInteger && !PyFloat_CheckExact(object))) {
    return false;
  }
  const double real = isInteger ? static_cast<double>(integer) : PyFloat_AS_DOUBLE(object);
  *words = scalar == Scalar::Float64 ? std::bit_cast<Word>(real)
                                     : std::bit_cast<std::uint32_t>(static_cast<float>(real));
  return true;
}

Word* loadNumber(const Type& type, PyObject* object, Word* words, bool cuts) {
  if (loadQuickly(type.scalar, object, words)) {
    return words + 1;
  }
  if (!PyLong_Check(object) && !PyFloat_Check(object) && !PyComplex_Check(object) &&
      !PyArray_IsScalar(object, Number) && !PyArray_IsScalar(object, Bool) &&
      !PyArray_IsZeroDim(object)) {
    return nullptr;
  }
  const TypeRef actual = typeOf(object);
  if (!isNumeric(actual->scalar) ||
      !isConvertibleItem(elementType(*actual), cuts ? scalarType(type.scalar) : makeType(type))) {
    return nullptr;
  }
  auto* numpyClass = reinterpret_cast<PyObject*>(dtypeFor(type.scalar)->typeobj);
  const nb::object converted = checked(PyObject_CallOneArg(numpyClass, object));
  return unbox(*scalarType(type.scalar), converted.ptr(), words);
}

/// For a time in a coarser unit.
Word* loadTime(const Type& type, PyObject* object, Word* words) {
  if (!PyArray_IsScalar(object, Generic) || !conversionCost(*typeOf(object), type)) {
    return nullptr;
  }
  return unbox(type, nb::handle(object).attr("astype")(nameOfElement(type)).ptr(), words);
}

/// For a type that has forgotten some of what is known about the array.
Word* loadArray(const Type& type, PyObject* object, Word* words) {
  if (!PyArray_Check(object)) {
    return nullptr;
  }
  const TypeRef actual = typeOf(object);
  const TypeRef common = join(actual, makeType(type));
  if (!common || !equal(*common, type) || unbox(*actual, object, words) == nullptr) {
    return nullptr;
  }
  if (type.layout == Layout::Any) {
    const npy_intp* strides = PyArray_STRIDES(reinterpret_cast<PyArrayObject*>(object));
    std::copy_n(strides, type.rank, words + 2 + type.rank);
  }
  return words + type.leaves.size();
}

[[noreturn]] void refuseSecondType(const Type& list) {
  throw nb::type_error(
      ("one " + nounFor(list) + " is passed twice, and would need a different type each time")
          .c_str());
}

bool isPlainFormOf(const Type& list, PyObject* object) {
  if (!isEntries(list)) {
    return PyList_CheckExact(object);
  }
  if (list.text == "frozenset") {
    return PyFrozenSet_CheckExact(object);
  }
  return hasValues(list) ? PyDict_CheckExact(object) : PySet_CheckExact(object);
}

} // namespace

List* newContainer(const Type& list) {
  auto* container = static_cast<List*>(mulga_allocate(sizeof(runtime::Table), 1));
  if (container == nullptr) {
    throw std::bad_alloc();
  }
  startContainer(container, list);
  return container;
}

void startContainer(List* container, const Type& list) {
  if (const auto destroy = runtime::destructorOf(container)) {
    destroy(container);
  }
  const ItemFormat format = formatOf(*list.items[0]);
  if (isEntries(list)) {
    mulga_table_start(nullptr, tableOf(container), format.bytes, format.references);
  } else {
    mulga_list_start(nullptr, container, format.bytes, format.references);
  }
}

void keepWords(const Type& type, Word* words, void* place, std::size_t bytes) {
  bool isKept = true;
  for (std::size_t i = 0; i < type.leaves.size(); ++i) {
    isKept &= type.leaves[i] != ir::Type::Ref || keepOwner(words[i]);
  }
  if (!isKept) {
    releaseLeaves(type, words);
    throw std::bad_alloc();
  }
  std::copy_n(reinterpret_cast<std::byte*>(words), bytes, static_cast<std::byte*>(place));
}

ListExchange::~ListExchange() {
  for (const Loaded& loaded : loaded_) {
    mulga_release(loaded.list);
  }
  settleAdoptions();
}

Word* ListExchange::load(const Type& type, PyObject* object, Word* words) {
  Word* end = nullptr;
  if (const Type* list = listIn(type)) {
    *words = reinterpret_cast<Word>(isPlainFormOf(*list, object) ? loadContainer(*list, object)
                                                                 : borrowShared(*list, object));
    end = *words != 0 ? words + 1 : nullptr;
  } else if (type.is(Kind::Optional)) {
    end = std::fill_n(words, type.leaves.size(), 0);
    if (object != Py_None) {
      *words = 1;
      load(*type.items[0], object, words + 1);
    }
  } else if (type.is(Kind::Tuple) && PyTuple_Check(object) &&
             PyTuple_GET_SIZE(object) == std::ssize(type.items)) {
    end = words;
    for (Py_ssize_t i = 0; i < std::ssize(type.items); ++i) {
      end = load(*type.items[i], PyTuple_GET_ITEM(object, i), end);
    }
  } else if (end = unbox(type, object, words); end == nullptr && type.is(Kind::Array)) {
    end = loadArray(type, object, words);
  } else if (end == nullptr && type.is(Kind::Scalar)) {
    end = isTime(type.scalar) ? loadTime(type, object, words)
                              : loadNumber(type, object, words, cutsNumbers);
  }
  if (end == nullptr) {
    throw Misfit();
  }
  return end;
}

List* ListExchange::borrowShared(const Type& type, PyObject* object) {
  const Shared* shared = asSharedContainer(object);
  if (shared == nullptr) {
    return nullptr;
  }
  if (hasItemType(type) ? std::ranges::count(untyped_, object) > 0 : hasItemType(*shared->type)) {
    refuseSecondType(type);
  }
  if (!hasItemType(type)) {
    untyped_.push_back(object);
  }
  return loadShared(type, object);
}

List* ListExchange::loadContainer(const Type& type, PyObject* object) {
  if (const auto known = positions_.find(object); known != positions_.end()) {
    if (!haveSameStorage(loaded_[known->second].type->items[0], type.items[0])) {
      refuseSecondType(type);
    }
    return loaded_[known->second].list;
  }
  Loaded loaded{.type = std::make_shared<const Type>(type),
                .object = nb::borrow(object),
                .items = checked(PySequence_Tuple(object))};
  if (hasValues(type)) {
    loaded.values = checked(PyList_AsTuple(checked(PyDict_Values(object)).ptr()));
  }
  const std::size_t position = loaded_.size();
  loaded_.push_back(loaded);
  List* list = loaded.list = loaded_.back().list = newContainer(type);
  positions_.emplace(object, position);
  objects_.emplace(list, nb::borrow(object));
  isEntries(type) ? loadEntries(loaded) : loadItems(loaded);
  loaded_[position].bytes.assign(list->items, list->at(list->length));
  return list;
}

void ListExchange::loadItems(const Loaded& loaded) {
  const Type& item = *loaded.type->items[0];
  List& list = *loaded.list;
  const Py_ssize_t count = PyTuple_GET_SIZE(loaded.items.ptr());
  if (mulga_list_reserve(nullptr, &list, count) == 0) {
    throw std::bad_alloc();
  }
  std::vector<Word> words(item.leaves.size() + 1);
  for (; list.length < count; ++list.length) {
    load(item, PyTuple_GET_ITEM(loaded.items.ptr(), list.length), words.data());
    // One proxy, for the tuple that holds them, does for all the strings.
    if (item.is(Kind::Text)) {
      words[0] = list.length > 0
                     ? *reinterpret_cast<const Word*>(list.items)
                     : reinterpret_cast<Word>(loaded.items.ptr()) | runtime::kBorrowedOwnerBit;
    }
    // Compiled code may put this list in something that outlives the call.
    keepWords(item, words.data(), list.at(list.length), list.itemBytes);
  }
}

void ListExchange::loadEntries(const Loaded& loaded) {
  const Type& entry = *loaded.type->items[0];
  const Py_ssize_t count = PyTuple_GET_SIZE(loaded.items.ptr());
  if (entry.is(Kind::Unbound)) {
    return count == 0 ? void() : throw Misfit();
  }
  const std::string shape = shapeOfKey(*entry.items[kEntryKey]);
  runtime::Table* table = tableOf(loaded.list);
  std::vector<Word> words(entry.leaves.size() + 1);
  Word* key = &words[1];
  for (Py_ssize_t i = 0; i < count; ++i) {
    Word* value = load(*entry.items[kEntryKey], PyTuple_GET_ITEM(loaded.items.ptr(), i), key);
    if (loaded.values) {
      load(*entry.items[kEntryValue], PyTuple_GET_ITEM(loaded.values.ptr(), i), value);
    }
    if (mulga_table_find(nullptr, table, shape.c_str(), key) >= 0) {
      throw nb::value_error(
          ("two keys are the same as " + nameOf(*entry.items[kEntryKey])).c_str());
    }
    if (mulga_table_add(nullptr, table, shape.c_str(), key) < 0) {
      throw std::bad_alloc();
    }
    words[0] = *table->at(i);
    keepWords(entry, words.data(), table->at(i), table->entries.itemBytes);
  }
}

bool ListExchange::writeBack() {
  return std::ranges::all_of(loaded_, [&](const Loaded& loaded) { return writeBack(loaded); });
}

bool ListExchange::writeBack(const Loaded& loaded) {
  const List& list = *loaded.list;
  PyObject* object = loaded.object.ptr();
  if (list.length == PyTuple_GET_SIZE(loaded.items.ptr()) &&
      std::equal(loaded.bytes.begin(), loaded.bytes.end(), list.items)) {
    return true;
  }
  if (isEntries(*loaded.type)) {
    return nb::steal(PyObject_CallMethod(object, "clear", nullptr)) &&
           storeEntries(*loaded.type, list, object, Boxing::Result, &loaded);
  }
  const nb::object items = storeItems(*loaded.type->items[0], list, Boxing::Result, &loaded);
  return items && PyList_SetSlice(object, 0, PY_SSIZE_T_MAX, items.ptr()) == 0;
}

PyObject* ListExchange::store(const Type& type, const Word* words, Boxing boxing) {
  if (const Type* list = listIn(type)) {
    return storeList(*list, *reinterpret_cast<const List*>(words[0]), boxing);
  }
  if (type.is(Kind::Optional) && (words[0] & 1) != 0) {
    return store(*type.items[0], words + 1, boxing);
  }
  if (!type.is(Kind::Tuple) && !type.is(Kind::Display)) {
    return box(type, words, boxing);
  }
  nb::object tuple = nb::steal(PyTuple_New(std::ssize(type.items)));
  for (Py_ssize_t i = 0; tuple && i < std::ssize(type.items); ++i) {
    PyObject* item = store(*type.items[i], words, boxing);
    if (item == nullptr) {
      return nullptr;
    }
    PyTuple_SET_ITEM(tuple.ptr(), i, item);
    words += type.items[i]->leaves.size();
  }
  if (tuple && type.object) {
    return makeNamedTuple(type, tuple.ptr());
  }
  return tuple && type.is(Kind::Display) ? PySequence_List(tuple.ptr()) : tuple.release().ptr();
}

PyObject* ListExchange::storeList(const Type& type, const List& list, Boxing boxing) {
  if (const auto known = objects_.find(&list); known != objects_.end()) {
    return Py_NewRef(known->second.ptr());
  }
  if (isShared(type) || isHeldByInterpreter(list)) {
    return boxShared(type, const_cast<List*>(&list));
  }
  nb::object result;
  if (!isEntries(type)) {
    result = storeItems(*type.items[0], list, boxing, nullptr);
  } else {
    const auto newSet = type.text == "frozenset" ? PyFrozenSet_New : PySet_New;
    result = nb::steal(hasValues(type) ? PyDict_New() : newSet(nullptr));
    if (result && !storeEntries(type, list, result.ptr(), boxing, nullptr)) {
      return nullptr;
    }
  }
  if (result) {
    objects_.emplace(&list, result);
  }
  return result.release().ptr();
}

/// An item that is where and what it was keeps its object, and so its class.
nb::object ListExchange::storeItems(const Type& item, const List& list, Boxing boxing,
                                    const Loaded* before) {
  const Py_ssize_t oldLength = before != nullptr ? PyTuple_GET_SIZE(before->items.ptr()) : 0;
  nb::object result = nb::steal(PyList_New(list.length));
  std::vector<Word> words(item.leaves.size() + 1);
  for (Py_ssize_t i = 0; result && i < list.length; ++i) {
    std::copy_n(list.at(i), list.itemBytes, reinterpret_cast<std::byte*>(words.data()));
    const bool isKept = i < oldLength && std::equal(list.at(i), list.at(i + 1),
                                                    before->bytes.begin() + (i * list.itemBytes));
    PyObject* object = isKept ? Py_NewRef(PyTuple_GET_ITEM(before->items.ptr(), i))
                              : store(item, words.data(), boxing);
    if (object == nullptr) {
      return {};
    }
    PyList_SET_ITEM(result.ptr(), i, object);
  }
  return result;
}

/// As for a list, a key or a value that is where and what it was keeps its object.
bool ListExchange::storeEntries(const Type& type, const List& entries, PyObject* target,
                                Boxing boxing, const Loaded* before) {
  const Py_ssize_t oldLength = before != nullptr ? PyTuple_GET_SIZE(before->items.ptr()) : 0;
  for (Py_ssize_t i = 0; i < entries.length; ++i) {
    const auto* words = reinterpret_cast<const Word*>(entries.at(i));
    if (*words++ == 0) {
      continue;
    }
    const auto storePart = [&](EntryPart part) {
      const Type& partType = *type.items[0]->items[part];
      const Word* start = std::exchange(words, words + partType.leaves.size());
      const auto* bytes = reinterpret_cast<const std::byte*>(start);
      if (i < oldLength && std::equal(bytes, reinterpret_cast<const std::byte*>(words),
                                      before->bytes.begin() + (bytes - entries.items))) {
        const nb::object& objects = part == kEntryKey ? before->items : before->values;
        return nb::borrow(PyTuple_GET_ITEM(objects.ptr(), i));
      }
      return nb::steal(store(partType, start, boxing));
    };
    const nb::object key = storePart(kEntryKey);
    const nb::object value = key && hasValues(type) ? storePart(kEntryValue) : key;
    if (!value || (hasValues(type) ? PyDict_SetItem(target, key.ptr(), value.ptr())
                                   : PySet_Add(target, key.ptr())) != 0) {
      return false;
    }
  }
  return true;
}

} // namespace mulga::python
