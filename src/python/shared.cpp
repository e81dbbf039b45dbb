#include "python/shared.h"

#include "infer/containers.h"
#include "infer/failure.h"
#include "infer/lists.h"
#include "infer/origins.h"
#include "infer/promotion.h"
#include "python/descriptions.h"
#include "python/functions.h"
#include "python/lists.h"
#include "python/shared_methods.h"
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

PyTypeObject sharedClass = {PyVarObject_HEAD_INIT(nullptr, 0)};

/// The typed container that holds the list, if one does. It has no count.
Shared*& holderOf(const List& list) {
  return *static_cast<Shared**>(runtime::hostSpace(const_cast<List*>(&list)));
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

} // namespace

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
  giveType(self, *withFunctionValues(*list, sample));
}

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

void replaceItem(const Type& type, Word* words, void* place, std::size_t bytes) {
  Words old;
  std::copy_n(static_cast<std::byte*>(place), bytes, reinterpret_cast<std::byte*>(&old));
  keepWords(type, words, place, bytes);
  releaseLeaves(type, old.data());
}

PyObject* createUntyped(PyTypeObject* cls, const char* form) {
  return guarded([&] {
    return create(cls, {.kind = Kind::List, .text = form, .items = {makeType(Kind::Unbound)}},
                  nullptr);
  });
}

void finishClass(nb::module_& module, PyTypeObject& cls, const char* name, PyMethodDef* methods) {
  cls.tp_name = name;
  cls.tp_base = cls.tp_new != nullptr ? &sharedClass : nullptr;
  cls.tp_methods = methods;
  cls.tp_flags |= Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  if (PyType_Ready(&cls) != 0) {
    throw nb::python_error();
  }
  module.attr(std::strrchr(name, '.') + 1) = nb::handle(reinterpret_cast<PyObject*>(&cls));
}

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
  bindSharedList(module);
  bindSharedTable(module);
}

} // namespace mulga::python
