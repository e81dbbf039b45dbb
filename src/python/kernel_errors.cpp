#include "python/kernel_errors.h"

#include "python/errors.h"
#include "python/host.h"

#include <array>

namespace mulga::python {
namespace {

using runtime::Word;

Word field(Word word, int first, int bits) {
  return (word >> first) & ((Word{1} << bits) - 1);
}

std::string triple(Word x, Word y, Word z) {
  return "(" + std::to_string(x) + ", " + std::to_string(y) + ", " + std::to_string(z) + ")";
}

class Position {
public:
  explicit Position(const Word* place)
      : x_(place[0]), row_(place[1]), block_(place[2]), width_(field(row_, 20, 12)),
        height_(field(row_, 32, 12)) {}

  [[nodiscard]] std::string block() const {
    return "block " + triple(field(block_, 0, 31) + (x_ / width_), field(block_, 31, 16),
                             field(block_, 47, 16));
  }
  [[nodiscard]] std::string thread() const {
    return thread((field(row_, 0, 20) * width_) + (x_ % width_));
  }
  /// Another thread of the block, by its number.
  [[nodiscard]] std::string thread(Word number) const {
    return "thread " +
           triple(number % width_, number / width_ % height_, number / width_ / height_);
  }

private:
  Word x_;
  Word row_;
  Word block_;
  Word width_;
  Word height_;
};

std::string lineOf(const ir::LocationPtr& location) {
  if (!location) {
    return "an unknown line";
  }
  return "line " + std::to_string(lineAt(*location->code, location->offset)) + " of " +
         location->code->name;
}

} // namespace

void nameFailingThread(const ir::LocationPtr& location, const Word* place) {
  const Position position(place);
  const std::string note =
      "at " + lineOf(location) + ", in " + position.block() + ", " + position.thread();
  nb::python_error error;
  // The exception's class is the user's, and if it cannot take a note it is raised without one.
  if (!nb::steal(PyObject_CallMethod(error.value().ptr(), "add_note", "s", note.c_str()))) {
    PyErr_Clear();
  }
  error.restore();
}

ir::LocationPtr raiseKernelFault(const ir::KernelFault& fault, Word conflict, const Word* place) {
  if (fault.name == "memory") {
    PyErr_SetString(PyExc_MemoryError, "no memory for a block's shared and local arrays");
    return nullptr;
  }
  const Position position(place);
  const bool isRace = fault.name == "race";
  std::string message = isRace ? "a race in shared memory, in "
                               : "threads wait for each other at different places, in ";
  message += position.block() + ":";
  const std::array places = {fault.places.at(field(conflict, 20, 20)),
                             fault.places.at(field(conflict, 40, 20))};
  for (const int side : isRace ? std::array{1, 0} : std::array{0, 1}) {
    message += "\n  " + position.thread(field(conflict, 10 * side, 10)) + ": the " +
               places[side].action + " at " + lineOf(places[side].location);
  }
  message += isRace ? "\nhint: call cuda.syncthreads() between the two, or use cuda.atomic"
                    : "\nhint: all threads that have not returned must reach the same barrier, "
                      "and all lanes in a mask the same warp operation";
  PyErr_SetString(packageAttribute("mulga.errors", "KernelError").ptr(), message.c_str());
  return places[0].location;
}

} // namespace mulga::python
