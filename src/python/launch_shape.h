// Reads what stands between the brackets of `kernel[grid, block, stream, shared_bytes]`.
#pragma once

#include "cuda/kernel.h"
#include "python/api.h"

namespace mulga::python {

struct WrittenShape {
  /// Throws TypeError or ValueError.
  explicit WrittenShape(nb::handle written);

  cuda::LaunchShape shape;
  /// Keeps the stream alive.
  nb::object stream;
};

} // namespace mulga::python
