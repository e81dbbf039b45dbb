#include "python/portable.h"

#include "infer/containers.h"
#include "infer/exceptions.h"
#include "infer/failure.h"
#include "infer/sites.h"
#include "python/elements.h"

namespace mulga::python {
namespace {

using namespace infer;

template <typename Enum>
Enum enumAt(nb::handle data, int position) {
  return static_cast<Enum>(nb::cast<int>(data[position]));
}

std::string textAt(nb::handle data, int position) {
  return nb::cast<std::string>(data[position]);
}

/// The file, function and line of the place and of each call that it was inlined into.
nb::list exportLocation(const ir::Location* location) {
  nb::list places;
  for (; location != nullptr; location = location->caller.get()) {
    places.append(nb::make_tuple(unwrapCode(*location->code).attr("co_filename"),
                                 location->code->name, lineAt(*location->code, location->offset)));
  }
  return places;
}

ir::LocationPtr importLocation(nb::handle places) {
  ir::LocationPtr location;
  for (auto i = static_cast<int>(nb::len(places)) - 1; i >= 0; --i) {
    const nb::object place = places[i];
    const nb::object code = checked(reinterpret_cast<PyObject*>(PyCode_NewEmpty(
        textAt(place, 0).c_str(), textAt(place, 1).c_str(), nb::cast<int>(place[2]))));
    location = std::make_shared<ir::Location>(
        ir::Location{.code = decodeCode(code), .caller = std::move(location)});
  }
  return location;
}

nb::object exportDetail(const ir::Detail* detail) {
  if (detail == nullptr) {
    return nb::none();
  }
  if (const auto* error = dynamic_cast<const BuiltinError*>(detail)) {
    return nb::make_tuple("builtin", error->name, error->message, error->messageIfNegative,
                          error->firstIsUnsigned);
  }
  if (typeid(*detail) == typeid(ValueSite)) {
    return nb::make_tuple("value", detail->name,
                          exportType(*static_cast<const ValueSite&>(*detail).type));
  }
  if (typeid(*detail) == typeid(RaiseSite)) {
    const auto& raise = static_cast<const RaiseSite&>(*detail);
    return nb::make_tuple("raise", raise.name, exportType(*raise.type), raise.isReraise,
                          raise.hasCause);
  }
  if (typeid(*detail) == typeid(ir::EitherSite)) {
    const auto& either = static_cast<const ir::EitherSite&>(*detail);
    return nb::make_tuple("either", detail->name, exportSite(either.ifTrue),
                          exportSite(either.ifFalse));
  }
  throw TypingFailure("this operation cannot be compiled ahead of time", "move it to the caller");
}

std::shared_ptr<ir::Detail> importDetail(nb::handle data) {
  const std::string tag = textAt(data, 0);
  if (tag == "builtin") {
    auto error = std::make_shared<BuiltinError>();
    error->message = textAt(data, 2);
    error->messageIfNegative = textAt(data, 3);
    error->firstIsUnsigned = nb::cast<bool>(data[4]);
    return error;
  }
  if (tag == "value") {
    auto value = std::make_shared<ValueSite>();
    value->type = importType(data[2]);
    return value;
  }
  if (tag == "raise") {
    auto raise = std::make_shared<RaiseSite>();
    raise->type = importType(data[2]);
    raise->isReraise = nb::cast<bool>(data[3]);
    raise->hasCause = nb::cast<bool>(data[4]);
    return raise;
  }
  auto either = std::make_shared<ir::EitherSite>();
  either->ifTrue = importSite(data[2]);
  either->ifFalse = importSite(data[3]);
  return either;
}

} // namespace

nb::object exportType(const Type& type) {
  if (type.is(Kind::Struct) || (type.is(Kind::List) && isShared(type))) {
    throw TypingFailure(nameOf(type) +
                            " cannot enter or leave a function that is compiled ahead of time",
                        "use numbers, strings, arrays, tuples and lists");
  }
  nb::list items;
  for (const TypeRef& item : type.items) {
    items.append(exportType(*item));
  }
  const nb::object record = type.record != nullptr
                                ? checked(reinterpret_cast<PyObject*>(specialDescriptor(type)))
                                : nb::none();
  const nb::tuple object = type.object ? nb::make_tuple(unwrap(type.object)) : nb::tuple();
  return nb::make_tuple(static_cast<int>(type.kind), static_cast<int>(type.scalar),
                        static_cast<int>(type.unit.base), type.unit.count, record,
                        static_cast<int>(type.mark), type.rank, static_cast<int>(type.layout),
                        static_cast<int>(type.access), type.isAligned, type.isSwapped, type.text,
                        object, items);
}

TypeRef importType(nb::handle data) {
  Type type{.kind = enumAt<Kind>(data, 0),
            .scalar = enumAt<Scalar>(data, 1),
            .unit = {.base = enumAt<TimeBase>(data, 2), .count = nb::cast<int>(data[3])},
            .mark = enumAt<Mark>(data, 5),
            .rank = nb::cast<int>(data[6]),
            .layout = enumAt<Layout>(data, 7),
            .access = enumAt<Access>(data, 8),
            .isAligned = nb::cast<bool>(data[9]),
            .isSwapped = nb::cast<bool>(data[10]),
            .text = textAt(data, 11)};
  if (const nb::object record = data[4]; !record.is_none()) {
    type.record = specialDType(reinterpret_cast<PyArray_Descr*>(record.ptr()), true)->record;
  }
  for (const nb::handle object : data[12]) {
    type.object = wrap(object);
  }
  for (const nb::handle item : data[13]) {
    type.items.push_back(importType(item));
  }
  return makeType(std::move(type));
}

nb::object exportSite(const ir::Site& site) {
  try {
    return nb::make_tuple(exportDetail(site.detail.get()), exportLocation(site.location.get()));
  } catch (TypingFailure& failure) {
    failure.locations = {site.location};
    throw;
  }
}

ir::Site importSite(nb::handle data) {
  const nb::object described = data[0];
  const std::shared_ptr<ir::Detail> detail =
      described.is_none() ? nullptr : importDetail(described);
  if (detail) {
    detail->name = textAt(described, 1);
  }
  return {detail, importLocation(data[1])};
}

} // namespace mulga::python
