#include "codegen/backend.h"

#include "codegen/targets.h"

#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/Support/ErrorHandling.h>

#include <stdexcept>

namespace mulga::codegen {
namespace {

/// LLVM would end the process. Unwinding through it leaks, but the user's program goes on.
[[noreturn]] void throwInstead(void* /*data*/, const char* reason, bool /*crashReport*/) {
  throw std::runtime_error(reason);
}

void throwOnError(const llvm::DiagnosticInfo* info, void* /*data*/) {
  if (info->getSeverity() == llvm::DS_Error) {
    throw std::runtime_error("LLVM reported an error");
  }
}

} // namespace
} // namespace mulga::codegen

void mulga_backend(const mulga::codegen::Request& request, mulga::codegen::Response& response) {
  using namespace mulga::codegen;
  const llvm::ScopedFatalErrorHandler handler(throwInstead);
  try {
    llvm::LLVMContext context;
    context.setDiscardValueNames(true);
    context.setDiagnosticHandlerCallBack(throwOnError, nullptr, true);
    response = request.computeCapability != 0 ? compileForGpu(context, request)
                                              : compileForHost(context, request);
  } catch (const std::exception& error) {
    response = {Response::Status::Failed, error.what()};
  }
}

/// The linker sends here what would register a static object's destructor, so that LLVM stays whole
/// for a daemon thread that is compiling while the process exits.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" int __wrap___cxa_atexit(void (* /*destroy*/)(void*), void* /*object*/,
                                   void* /*library*/) {
  return 0;
}
