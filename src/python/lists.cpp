#include "python/lists.h"

#include "infer/lists.h"
#include "infer/promotion.h"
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

[[noreturn]] void refuseChangedArgument() {
  throw nb::type_error("an argument changed its type while the function was being compiled");
}

Word* loadNumber(const Type& type, PyObject* object, Word* words) {
  auto* numpyClass = reinterpret_cast<PyObject*>(dtypeFor(type.scalar)->typeobj);
  const nb::object converted = checked(PyObject_CallOneArg(numpyClass, object));
  return unbox(*scalarType(type.scalar), converted.ptr(), words);
}

/// For a type that has forgotten some of what is known about the array.
Word* loadArray(const Type& type, PyObject* object, Word* words) {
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

List* newList(const Type& item, std::int64_t capacity) {
  const ItemFormat format = formatOf(item);
  auto* list = static_cast<List*>(mulga_allocate(sizeof(List), 0));
  if (list != nullptr) {
    mulga_list_start(nullptr, list, format.bytes, format.references);
  }
  if (list == nullptr || mulga_list_reserve(nullptr, list, capacity) == 0) {
    mulga_release(list);
    throw std::bad_alloc();
  }
  return list;
}

} // namespace

ListExchange::~ListExchange() {
  for (const Loaded& loaded : loaded_) {
    mulga_release(loaded.list);
  }
  settleAdoptions();
}

Word* ListExchange::load(const Type& type, PyObject* object, Word* words) {
  Word* end = nullptr;
  if (type.is(Kind::List) && PyList_CheckExact(object)) {
    *words = reinterpret_cast<Word>(loadList(type, object));
    end = words + 1;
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
  } else if (end == nullptr && type.is(Kind::Scalar) && isNumeric(type.scalar)) {
    end = loadNumber(type, object, words);
  }
  if (end == nullptr) {
    refuseChangedArgument();
  }
  return end;
}

List* ListExchange::loadList(const Type& type, PyObject* object) {
  const TypeRef& item = type.items[0];
  if (const auto known = positions_.find(object); known != positions_.end()) {
    if (!haveSameStorage(loaded_[known->second].item, item)) {
      throw nb::type_error("one list is passed twice, and would need a different type each time");
    }
    return loaded_[known->second].list;
  }
  const nb::object items = checked(PyList_AsTuple(object));
  const std::size_t position = loaded_.size();
  loaded_.push_back({nullptr, item, nb::borrow(object), items, {}});
  List* list = loaded_.back().list = newList(*item, PyTuple_GET_SIZE(items.ptr()));
  positions_.emplace(object, position);
  objects_.emplace(list, nb::borrow(object));
  std::vector<Word> words(item->leaves.size() + 1);
  for (; list->length < PyTuple_GET_SIZE(items.ptr()); ++list->length) {
    load(*item, PyTuple_GET_ITEM(items.ptr(), list->length), words.data());
    std::copy_n(reinterpret_cast<std::byte*>(words.data()), list->itemBytes,
                list->at(list->length));
    for (std::uint64_t bits = list->references; bits != 0; bits &= bits - 1) {
      // Compiled code may put this list in something that outlives the call.
      Word& owner = reinterpret_cast<Word*>(list->at(list->length))[std::countr_zero(bits)];
      if (!keepOwner(owner)) {
        throw std::bad_alloc();
      }
    }
  }
  loaded_[position].bytes.assign(list->items, list->at(list->length));
  return list;
}

bool ListExchange::writeBack() {
  return std::ranges::all_of(loaded_, [&](const Loaded& loaded) {
    const List& list = *loaded.list;
    if (list.length == PyTuple_GET_SIZE(loaded.items.ptr()) &&
        std::equal(loaded.bytes.begin(), loaded.bytes.end(), list.items)) {
      return true;
    }
    const nb::object items = storeItems(*loaded.item, list, Boxing::Result, &loaded);
    return items && PyList_SetSlice(loaded.object.ptr(), 0, PY_SSIZE_T_MAX, items.ptr()) == 0;
  });
}

PyObject* ListExchange::store(const Type& type, const Word* words, Boxing boxing) {
  if (type.is(Kind::List)) {
    return storeList(type, *reinterpret_cast<const List*>(words[0]), boxing);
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
    return PyObject_Call(unwrap(type.object).ptr(), tuple.ptr(), nullptr);
  }
  return tuple && type.is(Kind::Display) ? PySequence_List(tuple.ptr()) : tuple.release().ptr();
}

PyObject* ListExchange::storeList(const Type& type, const List& list, Boxing boxing) {
  if (const auto known = objects_.find(&list); known != objects_.end()) {
    return Py_NewRef(known->second.ptr());
  }
  nb::object result = storeItems(*type.items[0], list, boxing, nullptr);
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

} // namespace mulga::python
