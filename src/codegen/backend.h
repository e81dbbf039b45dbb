// The interface of the back end, a shared library that is only loaded when code must be generated.
// This header includes nothing of LLVM.
#pragma once

#include "ir/function.h"

namespace mulga::codegen {

/// A `VectorReport` has a line for each loop that LLVM's vectoriser looked at: its function's
/// index, its header, and what came of it.
/// `Features` are the processor's, with spaces between them. One that is unknown has none.
enum class Output : std::uint8_t { Object, LlvmText, Assembly, Ptx, VectorReport, Features };

/// The symbol of a host module's entry point, a `runtime::Entry`.
constexpr std::string_view kEntrySymbol = "mulga_entry";
/// Undefined symbols that start so are the C library's function of the remaining name.
constexpr std::string_view kLibmPrefix = "libm.";
/// Followed by a number, the address of one of the module's blobs that is not embedded.
constexpr std::string_view kBlobPrefix = "mulga_blob.";

struct Request {
  const ir::Module* module = nullptr;
  Output output = Output::Object;
  /// LLVM's name for a processor. Empty for this machine's.
  std::string cpu;
  /// For a GPU, and 0 for the host: 75 for sm_75, and the path of libdevice, which may be empty.
  int computeCapability = 0;
  std::string libdevice;
};

struct Response {
  enum class Status : std::uint8_t { Done, NeedsLibdevice, Failed };

  Status status = Status::Done;
  /// The output, or what went wrong.
  std::string text;
};

} // namespace mulga::codegen

/// Not thread-safe. Never throws.
extern "C" __attribute__((visibility("default"))) void
mulga_backend(const mulga::codegen::Request& request, mulga::codegen::Response& response);
