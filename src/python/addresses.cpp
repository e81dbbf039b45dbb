#include "python/addresses.h"

#include "infer/foreign_calls.h"
#include "runtime/foreign_calls.h"
#include "runtime/memory.h"

namespace mulga::python {
namespace {

using runtime::Word;

struct Address {
  Word value;
  /// What keeps the code or the memory there.
  nb::object holder;
  /// For messages.
  std::string name;
};

struct HoldingBlob : infer::AddressBlob {
  nb::object holder;
};

constinit PyTypeObject* addressClass = nullptr;

std::array<Word, 2> leavesOf(nb::handle object) {
  return {reinterpret_cast<Word>(runtime::foreignHooks.owner),
          nb::inst_ptr<Address>(object)->value};
}

} // namespace

bool isAddress(PyObject* object) {
  return Py_IS_TYPE(object, addressClass) != 0;
}

infer::TypeRef typeOfAddress() {
  return infer::arrayType(infer::Scalar::UInt8, 0, infer::Layout::C);
}

Word* unboxAddress(const infer::Type& type, PyObject* object, Word* words) {
  return isAddress(object) && equal(type, *typeOfAddress())
             ? std::ranges::copy(leavesOf(object), words).out
             : nullptr;
}

infer::Constant freezeAddress(nb::handle object) {
  const Address& address = *nb::inst_ptr<Address>(object);
  const std::array<Word, 2> leaves = leavesOf(object);
  auto blob = std::make_shared<HoldingBlob>();
  blob->bytes.assign(reinterpret_cast<const char*>(leaves.data()), sizeof(leaves));
  blob->holdsAddress = true;
  blob->name = address.name;
  blob->holder = address.holder;
  return {.type = typeOfAddress(), .bits = {0, 0}, .blobs = {blob}};
}

void bindAddresses(nb::module_& module) {
  const auto bound = nb::class_<Address>(module, "Address", nb::is_final())
                         .def(nb::init<Word, nb::object, std::string>());
  addressClass = reinterpret_cast<PyTypeObject*>(bound.ptr());
  // An owner that is no array is taken to span all memory, and a view of this one is writable.
  PyObject* owner = checked(PyByteArray_FromStringAndSize("", 1)).release().ptr();
  runtime::foreignHooks.owner =
      reinterpret_cast<void*>(reinterpret_cast<Word>(owner) | runtime::kBorrowedOwnerBit);
}

} // namespace mulga::python
