// Python's lists, which are copied into compiled code and back out of it.
#pragma once

#include "python/box.h"
#include "runtime/lists.h"

#include <unordered_map>

namespace mulga::python {

/// Pairs the lists of one call with their Python objects, so that aliases stay aliases.
class ListExchange {
public:
  ListExchange() = default;
  ListExchange(const ListExchange&) = delete;
  ListExchange& operator=(const ListExchange&) = delete;
  ~ListExchange();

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
    infer::TypeRef item;
    nb::object object;
    /// A tuple of the items that it had, which keeps the borrowed arrays alive.
    nb::object items;
    std::vector<std::byte> bytes;
  };

  runtime::List* loadList(const infer::Type& type, PyObject* object);
  PyObject* storeList(const infer::Type& type, const runtime::List& list, Boxing boxing);
  nb::object storeItems(const infer::Type& item, const runtime::List& list, Boxing boxing,
                        const Loaded* before);

  std::vector<Loaded> loaded_;
  std::unordered_map<PyObject*, std::size_t> positions_;
  std::unordered_map<const runtime::List*, nb::object> objects_;
};

} // namespace mulga::python
