#include "python/generators.h"

#include "python/box.h"
#include "runtime/memory.h"
#include "runtime/random_bit_generators.h"
#include "runtime/random_slots.h"

namespace mulga::python {
namespace {

using runtime::BitGenerator;
using runtime::Word;

constexpr const char* kGeneratorModule = "mulga._lib.generators";

/// Null, with no exception set, if the object was never initialised.
BitGenerator* bitGeneratorOf(nb::handle generator) {
  static PyObject* const bitGenerator = PyUnicode_InternFromString("bit_generator");
  static PyObject* const capsuleName = PyUnicode_InternFromString("capsule");
  const nb::object capsule =
      nb::getattr(nb::getattr(generator, bitGenerator, nb::none()), capsuleName, nb::none());
  if (PyCapsule_IsValid(capsule.ptr(), "BitGenerator") == 0) {
    return nullptr;
  }
  return static_cast<BitGenerator*>(PyCapsule_GetPointer(capsule.ptr(), "BitGenerator"));
}

nb::object wideInteger(__uint128_t value) {
  return nb::int_(static_cast<Word>(value >> 64)) << nb::int_(64) |
         nb::int_(static_cast<Word>(value));
}

nb::object rebuild(const runtime::LocalGenerator& generator) {
  nb::list seed;
  for (const std::uint64_t value : generator.seed()) {
    seed.append(value);
  }
  const runtime::PcgState& bits = generator.bits.pcg;
  return packageAttribute(kGeneratorModule, "rebuild")(seed, wideInteger(bits.position),
                                                       bits.hasSpareHalf, bits.spareHalf);
}

} // namespace

bool isGenerator(PyObject* object) {
  return std::string_view(Py_TYPE(object)->tp_name) == "numpy.random._generator.Generator";
}

Word* unboxGenerator(PyObject* object, Word* words) {
  const BitGenerator* bits = isGenerator(object) ? bitGeneratorOf(object) : nullptr;
  words[0] = reinterpret_cast<Word>(object) | runtime::kBorrowedOwnerBit;
  words[1] = reinterpret_cast<Word>(bits);
  return bits != nullptr ? words + 2 : nullptr;
}

PyObject* boxGenerator(const Word* words) {
  if (PyObject* generator = hostObjectOf(words[0])) {
    return Py_NewRef(generator);
  }
  try {
    if (words[0] != 0) {
      return rebuild(*reinterpret_cast<const runtime::LocalGenerator*>(words[1])).release().ptr();
    }
    const auto slot = reinterpret_cast<Word>(reinterpret_cast<BitGenerator*>(words[1])->state);
    return packageAttribute("mulga._lib.random_slots", "holder_of")(slot).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

infer::Constant freezeGenerator(nb::handle object) {
  BitGenerator* bits = bitGeneratorOf(object);
  if (bits == nullptr) {
    return {.type = infer::objectType(wrap(object))};
  }
  const auto slot =
      nb::cast<Word>(packageAttribute("mulga._lib.random_slots", "slot_for")("Generator", object));
  runtime::foreignSlots.at(slot) = bits;
  const BitGenerator reference{.state = reinterpret_cast<void*>(slot)};
  auto blob = std::make_shared<ir::BlobDetail>();
  blob->bytes.assign(reinterpret_cast<const char*>(&reference), sizeof(reference));
  blob->holdsAddress = true;
  blob->name = "a global Generator";
  return {.type = infer::makeType(infer::Kind::Generator), .bits = {0, 0}, .blobs = {blob}};
}

void bindGeneratorFunctions(nb::module_& module) {
  module.attr("FOREIGN_SLOTS") = runtime::kForeignSlots;
  module.def("recognise_pcg64", runtime::recogniseNumPyPcg);
  module.def("bind_address", [](std::size_t slot, Word address) {
    runtime::foreignSlots.at(slot) = reinterpret_cast<void*>(address);
  });
}

} // namespace mulga::python
