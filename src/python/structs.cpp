#include "python/structs.h"

#include "infer/function_values.h"
#include "infer/origins.h"
#include "python/classes.h"
#include "python/descriptions.h"
#include "python/functions.h"
#include "python/lists.h"
#include "python/texts.h"
#include "python/thread_states.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <algorithm>
#include <unordered_map>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

struct HandleObject {
  PyObject base;
  Held held;
};

PyTypeObject handleType = {PyVarObject_HEAD_INIT(nullptr, 0)};

PyObject* createHandle(PyTypeObject* type, PyObject* /*args*/, PyObject* /*keywords*/) {
  PyObject* self = type->tp_alloc(type, 0);
  if (self != nullptr) {
    new (asHandle(self)) Held;
  }
  return self;
}

void destroyHandle(PyObject* self) {
  Held& held = *asHandle(self);
  if (held.type) {
    releaseLeaves(*held.type, held.words.data());
  }
  held.~Held();
  Py_TYPE(self)->tp_free(self);
  settleAdoptions();
}

nb::object typeObjectOf(const Type& type) {
  return packageAttribute("mulga._descriptions", "from_description")(describe(type));
}

std::string nameOfStruct(const Type& type) {
  const HeldGil gil;
  try {
    return nb::str(typeObjectOf(type)).c_str();
  } catch (const nb::python_error&) {
    return type.object->name;
  }
}

/// For a constructor, which has made its value with compiled code.
void fillHandle(nb::handle empty, nb::handle source) {
  Held* target = asHandle(empty.ptr());
  const Held* held = asHandle(source.ptr());
  // Running code may be using what a handle holds, so that never changes.
  if (target == nullptr || held == nullptr || target->type || !held->type) {
    throw nb::type_error("only an empty handle can be filled, and only from a full one");
  }
  *target = *held;
  for (std::size_t i = 0; i < target->words.size(); ++i) {
    if (target->type->leaves[i] == ir::Type::Ref) {
      keepOwner(target->words[i]);
    }
  }
}

nb::object typeOfHandle(nb::handle handle) {
  const Held* held = asHandle(handle.ptr());
  return held != nullptr && held->type ? typeObjectOf(*held->type) : nb::none();
}

std::unordered_multimap<PyObject*, Py_buffer>& adoptedExports() {
  static auto* const all = new std::unordered_multimap<PyObject*, Py_buffer>;
  return *all;
}

void holdAdopted(void* pointer) {
  PyObject* object = Py_NewRef(static_cast<PyObject*>(pointer));
  if (isPlainBuffer(object)) {
    const nb::error_scope keepsPending;
    // If this fails, the record stays empty, and releasing it does nothing.
    PyObject_GetBuffer(object, &adoptedExports().emplace(object, Py_buffer{})->second,
                       PyBUF_FULL_RO);
  }
}

void dropAdopted(void* pointer) {
  auto* object = static_cast<PyObject*>(pointer);
  if (auto exported = adoptedExports().extract(object)) {
    PyBuffer_Release(&exported.mapped());
  }
  Py_DECREF(object);
}

} // namespace

bool keepOwner(Word& owner) {
  if ((owner & runtime::kBorrowedOwnerBit) == 0) {
    mulga_retain(reinterpret_cast<void*>(owner));
    return true;
  }
  owner = reinterpret_cast<Word>(mulga_adopt(nullptr, owner));
  return owner != 0;
}

Held* asHandle(PyObject* object) {
  return PyObject_TypeCheck(object, &handleType) != 0
             ? &reinterpret_cast<HandleObject*>(object)->held
             : nullptr;
}

PyObject* makeHandle(PyTypeObject* handleClass, const Type& type, const Word* words) {
  nb::object handle = nb::steal(createHandle(handleClass, nullptr, nullptr));
  if (!handle) {
    return nullptr;
  }
  Held& held = *asHandle(handle.ptr());
  held.type = withoutOrigins(std::make_shared<const Type>(type));
  held.words.assign(words, words + type.leaves.size());
  bool isKept = true;
  for (std::size_t i = 0; i < held.words.size(); ++i) {
    isKept &= type.leaves[i] != ir::Type::Ref || keepOwner(held.words[i]);
  }
  settleAdoptions();
  return isKept ? handle.release().ptr() : PyErr_NoMemory();
}

nb::object takeApart(nb::handle object) {
  return packageAttribute("mulga._structs", "take_apart")(object);
}

PyObject* boxStruct(const Type& type, const Word* words, Boxing boxing) {
  if (isInstanceType(type)) {
    return boxInstance(type, words);
  }
  PyObject* structClass = unwrap(type.object).ptr();
  const nb::object handleClass = nb::steal(PyObject_GetAttrString(structClass, "_handle_class"));
  if (!handleClass) {
    return nullptr;
  }
  if (!handleClass.is_none()) {
    return makeHandle(reinterpret_cast<PyTypeObject*>(handleClass.ptr()), type, words);
  }
  const nb::object fields =
      nb::steal(ListExchange().store(*makeType(Kind::Tuple, type.items), words, boxing));
  const nb::object build =
      nb::steal(fields ? PyObject_GetAttrString(structClass, "_box") : nullptr);
  return build ? PyObject_Call(build.ptr(), fields.ptr(), nullptr) : nullptr;
}

Word* unboxStruct(const Type& type, PyObject* object, Word* words) {
  if (isFunctionValue(type)) {
    return unboxFunction(type, object, words);
  }
  if (const Held* held = asHandle(object)) {
    return held->type && equal(*held->type, type) ? std::ranges::copy(held->words, words).out
                                                  : nullptr;
  }
  if (isCompiledInstance(object) || isInstanceType(type)) {
    return unboxInstance(type, object, words);
  }
  try {
    const nb::object parts = takeApart(object);
    if (parts.is_none() || !nb::object(parts[0]).is(unwrap(type.object))) {
      return nullptr;
    }
    return unbox(*makeType(Kind::Tuple, type.items), nb::object(parts[1]).ptr(), words);
  } catch (const nb::python_error&) {
    return nullptr; // `typeOf` comes next, and reports it
  }
}

void settleAdoptionsNow() {
  runtime::settleAdoptions(holdAdopted, dropAdopted);
}

void bindStructs(nb::module_& module) {
  handleType.tp_name = "mulga._core.Handle";
  handleType.tp_basicsize = sizeof(HandleObject);
  handleType.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  handleType.tp_new = createHandle;
  handleType.tp_dealloc = destroyHandle;
  if (PyType_Ready(&handleType) != 0) {
    throw nb::python_error();
  }
  module.attr("Handle") = nb::handle(reinterpret_cast<PyObject*>(&handleType));
  module.def("fill_handle", fillHandle);
  module.def("type_of_handle", typeOfHandle);
  setStructNamer(nameOfStruct);
}

} // namespace mulga::python
