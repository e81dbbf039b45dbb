#include "python/instances.h"

#include "infer/cells.h"
#include "python/descriptions.h"
#include "python/structs.h"
#include "python/unbox.h"
#include "runtime/memory.h"

#include <alloca.h>

#include <algorithm>
#include <unordered_map>

namespace mulga::python {

using runtime::Word;

struct InstanceLayout {
  struct Field {
    /// Null if these instances lack the field.
    infer::TypeRef type;
    /// The same with Python's numbers in place of NumPy's. Null if it has references.
    infer::TypeRef plainType;
    std::vector<std::int64_t> words;
    /// The word that tells whether the field has been set, if it may not have been.
    std::optional<std::int64_t> flag;
  };

  infer::TypeRef type;
  nb::object pythonClass;
  /// Takes an instance, a field's position and a value, and stores that with compiled code.
  nb::object assign;
  std::vector<Field> fields;
};

namespace {

using namespace infer;

struct InstanceObject {
  PyObject base;
  Word* cell;
  const InstanceLayout* layout;
};

struct FieldObject {
  PyObject base;
  PyObject* name;
  Py_ssize_t position;
};

PyTypeObject instanceType = {PyVarObject_HEAD_INIT(nullptr, 0)};
PyTypeObject fieldType = {PyVarObject_HEAD_INIT(nullptr, 0)};

/// By the struct's class. Never freed, since instances may outlive the interpreter's clean-up.
std::unordered_map<const void*, InstanceLayout>& layouts() {
  static auto* const all = new std::unordered_map<const void*, InstanceLayout>;
  return *all;
}

InstanceObject* asInstance(PyObject* object) {
  return PyObject_TypeCheck(object, &instanceType) != 0 ? reinterpret_cast<InstanceObject*>(object)
                                                        : nullptr;
}

PyObject*& objectOf(Word* cell) {
  return *static_cast<PyObject**>(runtime::hostSpace(cell));
}

void destroyInstance(PyObject* self) {
  Word* cell = asInstance(self)->cell;
  if (objectOf(cell) == self) {
    objectOf(cell) = nullptr;
  }
  Py_TYPE(self)->tp_free(self);
  mulga_release(cell);
  settleAdoptions();
}

// Fields

const FieldObject& asField(PyObject* self) {
  return *reinterpret_cast<FieldObject*>(self);
}

/// Null if the object has no such field.
const InstanceLayout::Field* findField(PyObject* descriptor, const InstanceObject* instance) {
  const auto position = static_cast<std::size_t>(asField(descriptor).position);
  if (instance == nullptr || position >= instance->layout->fields.size()) {
    return nullptr;
  }
  const InstanceLayout::Field& field = instance->layout->fields[position];
  return field.type ? &field : nullptr;
}

PyObject* getField(PyObject* self, PyObject* object, PyObject* /*owner*/) {
  if (object == nullptr || object == Py_None) {
    return Py_NewRef(self);
  }
  const InstanceObject* instance = asInstance(object);
  const InstanceLayout::Field* field = findField(self, instance);
  if (field == nullptr || (field->flag && instance->cell[*field->flag] == 0)) {
    return PyErr_Format(PyExc_AttributeError, "'%s' object has no attribute '%U'",
                        Py_TYPE(object)->tp_name, asField(self).name);
  }
  const Word* cell = instance->cell;
  auto* words = static_cast<Word*>(alloca((field->words.size() + 1) * sizeof(Word)));
  std::ranges::transform(field->words, words, [&](std::int64_t word) { return cell[word]; });
  if (field->plainType) {
    return box(*field->type, words, Boxing::Result);
  }
  // Boxing may run Python code, which could replace the field meanwhile.
  for (std::size_t i = 0; i < field->words.size(); ++i) {
    if (field->type->leaves[i] == ir::Type::Ref) {
      mulga_retain(reinterpret_cast<void*>(words[i]));
    }
  }
  PyObject* value = box(*field->type, words, Boxing::Result);
  releaseLeaves(*field->type, words);
  return value;
}

/// Stores a value that has no references and needs no conversion. Returns false for any other.
bool storeDirectly(const InstanceLayout::Field& field, Word* cell, PyObject* value) {
  auto* words = static_cast<Word*>(alloca((field.words.size() + 1) * sizeof(Word)));
  if (!field.plainType || (unbox(*field.plainType, value, words) == nullptr &&
                           unbox(*field.type, value, words) == nullptr)) {
    return false;
  }
  for (const std::int64_t word : field.words) {
    cell[word] = *words++;
  }
  if (field.flag) {
    cell[*field.flag] = 1;
  }
  return true;
}

int setField(PyObject* self, PyObject* object, PyObject* value) {
  const InstanceObject* instance = asInstance(object);
  const InstanceLayout::Field* field = findField(self, instance);
  if (field == nullptr || value == nullptr) {
    PyErr_Format(PyExc_AttributeError, "cannot %s the field '%U' of this '%s' object",
                 value == nullptr ? "delete" : "add", asField(self).name, Py_TYPE(object)->tp_name);
    return -1;
  }
  if (storeDirectly(*field, instance->cell, value)) {
    return 0;
  }
  const nb::object result = nb::steal(PyObject_CallFunction(instance->layout->assign.ptr(), "OnO",
                                                            object, asField(self).position, value));
  return result ? 0 : -1;
}

PyObject* createField(PyTypeObject* type, PyObject* args, PyObject* /*keywords*/) {
  PyObject* name = nullptr;
  Py_ssize_t position = 0;
  if (PyArg_ParseTuple(args, "Un", &name, &position) == 0) {
    return nullptr;
  }
  auto* self = reinterpret_cast<FieldObject*>(type->tp_alloc(type, 0));
  if (self != nullptr) {
    self->name = Py_NewRef(name);
    self->position = position;
  }
  return reinterpret_cast<PyObject*>(self);
}

void destroyField(PyObject* self) {
  Py_DECREF(asField(self).name);
  Py_TYPE(self)->tp_free(self);
}

// Layouts

TypeRef withPythonNumbers(const TypeRef& type) {
  if (type->is(Kind::Scalar) && isNumeric(type->scalar) && !type->isWeak()) {
    return scalarType(type->scalar, Mark::Weak);
  }
  Types items;
  std::ranges::transform(type->items, std::back_inserter(items), withPythonNumbers);
  return withItems(*type, std::move(items));
}

InstanceLayout::Field describeField(const Types& slots, nb::handle place) {
  if (place.is_none()) {
    return {};
  }
  const auto slot = nb::cast<std::size_t>(place[0]);
  InstanceLayout::Field field{.type = slots.at(slot), .words = slotWords(slots, slot)};
  if (std::ranges::count(field.type->leaves, ir::Type::Ref) == 0) {
    field.plainType = withPythonNumbers(field.type);
  }
  if (!nb::object(place[1]).is_none()) {
    field.flag = slotWords(slots, nb::cast<std::size_t>(place[1])).at(0);
  }
  return field;
}

void defineLayout(nb::handle description, const nb::type_object& pythonClass, nb::handle slots,
                  const nb::list& places, nb::handle assign) {
  if (PyType_IsSubtype(reinterpret_cast<PyTypeObject*>(pythonClass.ptr()), &instanceType) == 0) {
    throw nb::type_error("the class must derive from Instance");
  }
  InstanceLayout layout{
      .type = typeFrom(description), .pythonClass = pythonClass, .assign = nb::borrow(assign)};
  const Types slotTypes = typesFrom(slots);
  for (const nb::handle place : places) {
    layout.fields.push_back(describeField(slotTypes, place));
  }
  const void* key = layout.type->object->identity;
  layouts().try_emplace(key, std::move(layout));
}

void addType(nb::module_& module, const char* name, PyTypeObject& type) {
  type.tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE;
  if (PyType_Ready(&type) != 0) {
    throw nb::python_error();
  }
  module.attr(name) = nb::handle(reinterpret_cast<PyObject*>(&type));
}

} // namespace

const InstanceLayout* layoutOf(const Type& type) {
  const auto found = layouts().find(type.object->identity);
  return found != layouts().end() ? &found->second : nullptr;
}

TypeRef typeOfCompiledInstance(PyObject* object) {
  const InstanceObject* instance = asInstance(object);
  return instance != nullptr ? instance->layout->type : nullptr;
}

PyObject* boxCompiledInstance(const InstanceLayout& layout, const Word* words) {
  auto* cell = reinterpret_cast<Word*>(words[0]);
  // A weak reference's callback may get here while the old object is being destroyed.
  if (PyObject* known = objectOf(cell); known != nullptr && Py_REFCNT(known) > 0) {
    return Py_NewRef(known);
  }
  auto* type = reinterpret_cast<PyTypeObject*>(layout.pythonClass.ptr());
  auto* instance = reinterpret_cast<InstanceObject*>(type->tp_alloc(type, 0));
  if (instance == nullptr) {
    return nullptr;
  }
  mulga_retain(cell);
  instance->cell = cell;
  instance->layout = &layout;
  return objectOf(cell) = &instance->base;
}

Word* unboxCompiledInstance(const Type& type, PyObject* object, Word* words) {
  const InstanceObject* instance = asInstance(object);
  if (instance == nullptr || instance->layout->type->object->identity != type.object->identity) {
    return nullptr;
  }
  *words = reinterpret_cast<Word>(instance->cell);
  return words + 1;
}

void bindInstances(nb::module_& module) {
  // It has no `tp_new`: only compiled code makes instances.
  instanceType.tp_name = "mulga._core.Instance";
  instanceType.tp_basicsize = sizeof(InstanceObject);
  instanceType.tp_dealloc = destroyInstance;
  addType(module, "Instance", instanceType);

  fieldType.tp_name = "mulga._core.Field";
  fieldType.tp_basicsize = sizeof(FieldObject);
  fieldType.tp_new = createField;
  fieldType.tp_dealloc = destroyField;
  fieldType.tp_descr_get = getField;
  fieldType.tp_descr_set = setField;
  addType(module, "Field", fieldType);

  module.def("define_layout", defineLayout);
}

} // namespace mulga::python
