#include "python/launch_shape.h"

namespace mulga::python {
namespace {

std::int64_t readSize(nb::handle size, const char* what, nb::handle written) {
  const nb::object whole = nb::steal(PyNumber_Index(size.ptr()));
  if (!whole) {
    PyErr_Format(PyExc_TypeError, "%s must be integers, not %R", what, written.ptr());
    throw nb::python_error();
  }
  int overflow = 0;
  const std::int64_t value = PyLong_AsLongAndOverflow(whole.ptr(), &overflow);
  if (overflow != 0) {
    PyErr_Format(PyExc_ValueError, "%s are out of range: %R", what, written.ptr());
    throw nb::python_error();
  }
  return value;
}

cuda::Sizes readSizes(nb::handle written, bool isGrid) {
  const char* what = isGrid ? "the grid's sizes" : "the block's sizes";
  cuda::Sizes sizes = {1, 1, 1};
  if (!PyTuple_Check(written.ptr()) && !PyList_Check(written.ptr())) {
    sizes[0] = readSize(written, what, written);
    return sizes;
  }
  const nb::tuple items(written);
  if (items.empty() || items.size() > sizes.size()) {
    PyErr_Format(PyExc_ValueError, "the %s has %zu sizes, but must have 1 to 3",
                 isGrid ? "grid" : "block", items.size());
    throw nb::python_error();
  }
  for (std::size_t axis = 0; axis < items.size(); ++axis) {
    sizes[axis] = readSize(items[axis], what, written);
  }
  return sizes;
}

cuda::Stream readStream(nb::handle stream) {
  if (stream.is_none() || (PyLong_CheckExact(stream.ptr()) && PyObject_Not(stream.ptr()) == 1)) {
    return 0;
  }
  // No initialiser: its guard would be held while Python may switch threads.
  static nb::handle handleOf;
  if (!handleOf) {
    handleOf = packageAttribute("mulga.cuda._streams", "handle_of").release();
  }
  return nb::cast<cuda::Stream>(handleOf(stream));
}

} // namespace

WrittenShape::WrittenShape(nb::handle written) {
  const Py_ssize_t count = PyTuple_Check(written.ptr()) ? PyTuple_GET_SIZE(written.ptr()) : 1;
  if (count < 2 || count > 4) {
    throw nb::value_error("a launch takes two sizes, and may take a stream and a number of shared "
                          "bytes: kernel[blocks, threads, stream, shared_bytes]");
  }
  const auto item = [&](Py_ssize_t index) -> nb::handle {
    return index < count ? PyTuple_GET_ITEM(written.ptr(), index) : Py_None;
  };
  shape.grid = readSizes(item(0), true);
  shape.block = readSizes(item(1), false);
  stream = nb::borrow(item(2));
  shape.stream = readStream(stream);
  shape.sharedBytes = item(3).is_none() ? 0 : readSize(item(3), "shared bytes", item(3));
  cuda::checkShape(shape);
}

} // namespace mulga::python
