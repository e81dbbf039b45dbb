#include "python/tables.h"

#include "infer/containers.h"
#include "infer/failure.h"
#include "python/lists.h"
#include "python/shared.h"
#include "python/unbox.h"
#include "runtime/memory.h"

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

/// The address of a frozen container, which lives as long as any code that may load it.
struct ContainerBlob : ir::BlobDetail {
  explicit ContainerBlob(Word address) : container(reinterpret_cast<void*>(address)) {
    name = "a global dict or set";
    holdsAddress = true;
    bytes.assign(reinterpret_cast<const char*>(&address), sizeof(address));
    mulga_retain(container);
  }
  ContainerBlob(const ContainerBlob&) = delete;
  ContainerBlob& operator=(const ContainerBlob&) = delete;
  ~ContainerBlob() override { mulga_release(container); }

  void* container;
};

Constant freezeCopy(nb::handle copy) {
  const TypeRef type = asFrozen(typeOf(copy));
  ListExchange exchange;
  Word address = 0;
  exchange.load(*type, copy.ptr(), &address);
  return {.type = type,
          .bits = {static_cast<std::int64_t>(address)},
          .blobs = {std::make_shared<ContainerBlob>(address)}};
}

} // namespace

TypeRef tableOver(const TypeRef& entries) {
  // Never destroyed, since the interpreter may be gone by then.
  static const Object* tableClass = nullptr;
  if (tableClass == nullptr) {
    tableClass = new Object(wrap(packageAttribute("mulga.types", "_Table")));
  }
  return makeType({.kind = Kind::Struct, .object = *tableClass, .items = {entries}});
}

TypeRef tableType(const char* form, const TypeRef& key, const TypeRef& value) {
  constexpr std::size_t kMostLeaves = 64;
  const TypeRef entry = key->is(Kind::Unbound) ? key : entryType(key, value);
  shapeOfKey(*key);
  if (entry->leaves.size() > kMostLeaves) {
    throw TypingFailure("a dict or a set cannot hold so large a tuple",
                        "use an array as the value");
  }
  return tableOver(makeType({.kind = Kind::List, .text = form, .items = {entry}}));
}

std::optional<Constant> freezeContainer(nb::handle object) {
  PyObject* raw = object.ptr();
  const bool isNamespace =
      PyDict_Check(raw) && PyDict_GetItemString(raw, "__builtins__") != nullptr;
  if (isNamespace ||
      (!PyDict_CheckExact(raw) && !PyAnySet_CheckExact(raw) && asSharedContainer(raw) == nullptr)) {
    return std::nullopt;
  }
  const auto ask = [&](const char* name) {
    return packageAttribute("mulga._frozen", name)(object);
  };
  try {
    if (const nb::object parts = ask("as_literal"); !parts.is_none()) {
      Constant constant = freeze(parts);
      constant.type = makeType({.kind = Kind::Struct,
                                .object = wrap(packageAttribute("mulga.types", "_LiteralDict")),
                                .items = constant.type->items});
      return constant;
    }
    return freezeCopy(ask("snapshot"));
  } catch (const TypingFailure&) {
    return std::nullopt; // it stays an object, which can at least be passed on
  }
}

} // namespace mulga::python
