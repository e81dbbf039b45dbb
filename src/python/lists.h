// Python's lists, dicts and sets, which are copied into compiled code and back out of it.
#pragma once

#include "python/box.h"
#include "runtime/tables.h"

#include <unordered_map>

namespace mulga::python {

/// Thrown for an object that cannot be loaded as the type.
struct Misfit : nb::builtin_exception {
  Misfit()
      : builtin_exception(nb::exception_type::type_error,
                          "an argument changed its type while the function was being compiled") {}
};

/// A new list or table of this type, with a count of one.
runtime::List* newContainer(const infer::Type& list);
/// Gives an empty one that had no item type that of `list`.
void startContainer(runtime::List* container, const infer::Type& list);
inline runtime::Table* tableOf(runtime::List* entries) {
  return reinterpret_cast<runtime::Table*>(entries);
}
/// Copies loaded words into a place that owns nothing, with counts that outlast the call.
void keepWords(const infer::Type& type, runtime::Word* words, void* place, std::size_t bytes);

/// Pairs the lists of one call with their Python objects, so that aliases stay aliases.
class ListExchange {
public:
  ListExchange() = default;
  ListExchange(const ListExchange&) = delete;
  ListExchange& operator=(const ListExchange&) = delete;
  ~ListExchange();

  /// Lets any number be loaded as a Python number's type, though that may cut it.
  bool cutsNumbers = false;

  /// Like `unbox`, for a type that is at least as general as the object's. Throws if it cannot.
  /// The lists in the words are borrowed from this object.
  runtime::Word* load(const infer::Type& type, PyObject* object, runtime::Word* words);
  /// Gives each loaded object the changes that its list has had. False with an exception set.
  bool writeBack();
  /// Like `box`.
  PyObject* store(const infer::Type& type, const runtime::Word* words, Boxing boxing);

private:
  struct Loaded {
    runtime::List* list;
    infer::TypeRef type;
    nb::object object;
    /// A tuple of the items that it had, which keeps the borrowed arrays alive.
    nb::object items;
    /// For a dict, a tuple of the values that go with them.
    nb::object values;
    std::vector<std::byte> bytes;
  };

  runtime::List* loadContainer(const infer::Type& type, PyObject* object);
  runtime::List* borrowShared(const infer::Type& type, PyObject* object);
  void loadItems(const Loaded& loaded);
  void loadEntries(const Loaded& loaded);
  bool writeBack(const Loaded& loaded);
  bool storeEntries(const infer::Type& type, const runtime::List& entries, PyObject* target,
                    Boxing boxing, const Loaded* before);
  PyObject* storeList(const infer::Type& type, const runtime::List& list, Boxing boxing);
  nb::object storeItems(const infer::Type& item, const runtime::List& list, Boxing boxing,
                        const Loaded* before);

  std::vector<Loaded> loaded_;
  /// The typed containers that the code takes to stay empty.
  std::vector<PyObject*> untyped_;
  std::unordered_map<PyObject*, std::size_t> positions_;
  std::unordered_map<const runtime::List*, nb::object> objects_;
};

} // namespace mulga::python
