#include "python/classes.h"

#include "infer/extensions.h"
#include "python/descriptions.h"
#include "python/dispatcher.h"
#include "python/instances.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

/// Objects that are looked up once, and kept for good.
struct Known {
  nb::object enumMetaclass = packageAttribute("enum", "EnumType");
  nb::object flagClass = packageAttribute("enum", "Flag");
  nb::object valueName = nb::steal(PyUnicode_InternFromString("_value_"));
  nb::object positionName = nb::steal(PyUnicode_InternFromString("_sort_order_"));
  /// The struct class of the members that are no integers.
  nb::object memberStruct;
  /// The names, and the ids of the functions, that users have overloaded.
  nb::set extended;
  /// Spares a list of named tuples the checks for each.
  Object lastNamedClass;
};
constinit Known* known = nullptr;

PyTypeObject* asClass(nb::handle object) {
  return reinterpret_cast<PyTypeObject*>(object.ptr());
}

nb::handle classOf(PyObject* object) {
  return reinterpret_cast<PyObject*>(Py_TYPE(object));
}

// Named tuples

bool isNamedClass(nb::handle cls) {
  return PyType_FastSubclass(asClass(cls), Py_TPFLAGS_TUPLE_SUBCLASS) &&
         nb::hasattr(cls, "_fields") && nb::hasattr(cls, "_make");
}

void checkNamedClass(nb::handle cls) {
  const nb::handle base(reinterpret_cast<PyObject*>(&PyTuple_Type));
  for (const char* name : {"__getitem__", "__iter__", "__len__", "__bool__", "__contains__"}) {
    if (!nb::getattr(cls, name, nb::none()).is(nb::getattr(base, name, nb::none()))) {
      throw TypingFailure(std::string("the named tuple ") + asClass(cls)->tp_name +
                              " has its own " + name + ", which compiled code would ignore",
                          "make it a plain method, or use a jitclass");
    }
  }
}

// Enums

bool isEnumClass(PyObject* object) {
  return !Py_IS_TYPE(object, &PyType_Type) &&
         PyObject_TypeCheck(object, asClass(known->enumMetaclass)) != 0;
}

bool isMemberStruct(const Type& type) {
  if (!known->memberStruct) {
    known->memberStruct = packageAttribute("mulga.types", "_MemberStruct");
  }
  return type.object->identity == known->memberStruct.ptr();
}

bool isFlagClass(nb::handle cls) {
  return PyType_IsSubtype(asClass(cls), asClass(known->flagClass)) != 0;
}

/// What compiled code holds for a member: the value of an integer or a flag, or else its position.
std::optional<Word> codeOfMember(PyObject* member) {
  const nb::handle name = isFlagClass(classOf(member)) ? known->valueName : known->positionName;
  const nb::object code =
      PyLong_Check(member) ? nb::borrow(member) : nb::getattr(member, name, nb::none());
  int overflow = 0;
  const bool isInteger = PyLong_Check(code.ptr());
  const Word word = isInteger ? PyLong_AsLongAndOverflow(code.ptr(), &overflow) : 0;
  return isInteger && overflow == 0 ? std::optional(word) : std::nullopt;
}

TypeRef typeOfMember(PyObject* member) {
  if (!codeOfMember(member)) {
    throw TypingFailure(std::string("this member of ") + Py_TYPE(member)->tp_name +
                            " cannot be used in compiled code",
                        "it must be listed in its class, or be an integer that fits in int64");
  }
  const Object cls = wrap(classOf(member));
  if (PyLong_Check(member)) {
    return makeType(
        {.kind = Kind::Scalar, .scalar = Scalar::Int64, .mark = Mark::Weak, .object = cls});
  }
  return makeType({.kind = Kind::Struct,
                   .object = wrap(packageAttribute("mulga.types", "_MemberStruct")),
                   .items = {objectType(cls), scalarType(Scalar::Int64, Mark::Weak)}});
}

nb::handle enumOf(const Type& type) {
  return unwrap(type.is(Kind::Scalar) ? type.object : type.items[0]->object);
}

nb::object boxMember(const Type& type, Word word) {
  const nb::handle cls = enumOf(type);
  const nb::int_ code(static_cast<std::int64_t>(word));
  if (!type.is(Kind::Scalar) && !isFlagClass(cls)) {
    return cls.attr("_member_map_")[nb::object(cls.attr("_member_names_")[code])];
  }
  // Calling the class would run Python code.
  PyObject* member = PyDict_GetItem(nb::object(cls.attr("_value2member_map_")).ptr(), code.ptr());
  return member != nullptr ? nb::borrow(member) : cls(code);
}

// Extensions

/// Whether it is a value of a class whose members compiled code can use, or such a class itself.
bool involvesClass(const Type& type) {
  if (type.is(Kind::Optional)) {
    return involvesClass(*type.items[0]);
  }
  if (!type.object) {
    return false;
  }
  const nb::handle object = unwrap(type.object);
  switch (type.kind) {
  case Kind::Scalar:
  case Kind::Tuple: return true;
  case Kind::Struct: return nb::hasattr(object, "instance_class");
  case Kind::Object:
    return PyType_Check(object.ptr()) &&
           (isEnumClass(object.ptr()) || isNamedClass(object) || nb::hasattr(object, "_blueprint"));
  default: return false;
  }
}

bool isExtended(const Type& target, const Values& arguments) {
  if (target.is(Kind::String)) {
    return involvesClass(*arguments[0].type) ||
           (!known->extended.empty() && known->extended.contains(target.text));
  }
  const nb::handle callee = unwrap(target.object);
  if (!known->extended.empty() &&
      known->extended.contains(reinterpret_cast<std::uintptr_t>(callee.ptr()))) {
    return true;
  }
  if (PyFunction_Check(callee.ptr()) || asDispatcher(callee) != nullptr) {
    return false;
  }
  return involvesClass(target) ||
         std::ranges::any_of(arguments, [](const Value& v) { return involvesClass(*v.type); });
}

Object resolveExtension(const ExtendedCall& extended) {
  static constexpr std::array kResolvers = {"resolve_call", "resolve_method", "resolve_attribute"};
  const nb::object resolver =
      packageAttribute("mulga._lib.extensions", kResolvers[static_cast<int>(extended.operation)]);
  try {
    const nb::object implementation =
        resolver(box({.type = extended.target}), describe(extended.call.types),
                 extended.call.keywords, extended.literals, extended.isInLibrary);
    return implementation.is_none() ? nullptr : wrap(implementation);
  } catch (const nb::python_error& error) {
    if (!error.matches(packageAttribute("mulga.errors", "TypingError"))) {
      throw;
    }
    throw libraryRefusal(nb::str(error.value()).c_str());
  }
}

Equality findEquality(const Type& type) {
  if (!involvesClass(type)) {
    return Equality::Usual;
  }
  const nb::object typeObject =
      packageAttribute("mulga._descriptions", "from_description")(describe(type));
  if (nb::cast<bool>(typeObject.attr("_has_own_equality"))) {
    return Equality::UsersOwn;
  }
  return containsKind(type, Kind::Cell) && type.is(Kind::Struct) ? Equality::Identity
                                                                 : Equality::Usual;
}

} // namespace

Object namedClassOf(PyObject* tuple) {
  const nb::handle cls = classOf(tuple);
  if (!known->lastNamedClass || known->lastNamedClass->identity != cls.ptr()) {
    if (PyTuple_CheckExact(tuple) || !isNamedClass(cls)) {
      return nullptr;
    }
    checkNamedClass(cls);
    known->lastNamedClass = wrap(cls);
  }
  return known->lastNamedClass;
}

bool hasClassOf(const Type& type, PyObject* tuple) {
  return type.object ? classOf(tuple).ptr() == type.object->identity
                     : PyTuple_CheckExact(tuple) || !isNamedClass(classOf(tuple));
}

PyObject* makeNamedTuple(const Type& type, PyObject* items) {
  const nb::object arguments = nb::steal(items != nullptr ? PyTuple_Pack(1, items) : nullptr);
  return arguments ? PyTuple_Type.tp_new(asClass(unwrap(type.object)), arguments.ptr(), nullptr)
                   : nullptr;
}

bool isEnumMember(PyObject* object) {
  return isEnumClass(classOf(object).ptr());
}

TypeRef typeOfInstance(PyObject* object) {
  return isEnumMember(object) ? typeOfMember(object) : typeOfCompiledInstance(object);
}

bool isCompiledInstance(PyObject* object) {
  return typeOfCompiledInstance(object) != nullptr;
}

bool isInstanceType(const Type& type) {
  return type.is(Kind::Struct) ? isMemberStruct(type) || layoutOf(type) != nullptr
                               : type.is(Kind::Scalar) && type.object;
}

PyObject* boxInstance(const Type& type, const Word* words) {
  if (const InstanceLayout* layout = layoutOf(type)) {
    return boxCompiledInstance(*layout, words);
  }
  try {
    return boxMember(type, words[0]).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

Word* unboxInstance(const Type& type, PyObject* object, Word* words) {
  if (type.is(Kind::Struct) && !isMemberStruct(type)) {
    return unboxCompiledInstance(type, object, words);
  }
  const auto code = classOf(object).is(enumOf(type)) ? codeOfMember(object) : std::nullopt;
  *words = code.value_or(0);
  return code ? words + 1 : nullptr;
}

void prepareClasses() {
  known = new Known;
}

void bindClasses(nb::module_& module) {
  module.attr("EXTENDED") = known->extended;
  setExtensionHooks(
      {.isExtended = isExtended, .resolve = resolveExtension, .equalityOf = findEquality});
  bindInstances(module);
}

} // namespace mulga::python
