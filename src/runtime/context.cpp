#include "runtime/context.h"

#include "runtime/interrupt.h"
#include "runtime/os.h"
#include "runtime/thread_state.h"

#include <algorithm>
#include <type_traits>

namespace mulga::runtime {
namespace {

static_assert(std::is_standard_layout_v<Context>);

/// Room below the limit for the last frame, and for the runtime and host calls that it makes.
constexpr std::size_t kStackMargin = 128 << 10;

struct ThreadRecord {
  Context context;
  ThreadState state;
};

constinit HostHooks installedHooks;
// A plain pointer: a thread_local with a destructor would be guarded at every use, and would be
// destroyed by `exit` while later handlers can still run compiled code.
constinit thread_local Context* threadContext = nullptr;

void destroyRecord(void* pointer) {
  auto* record = static_cast<ThreadRecord*>(pointer);
  noteThreadEnd(record->context);
  threadContext = nullptr;
  delete record;
}

constinit ThreadExitHook freeAtThreadExit(destroyRecord);

std::uintptr_t findStackLimit() {
  const StackBounds stack = currentStack();
  return stack.lowest + std::min(kStackMargin, stack.size / 4);
}

[[gnu::noinline]] Context& makeContext() {
  auto* record = new ThreadRecord;
  record->context.state = &record->state;
  record->context.stackLimit = findStackLimit();
  threadContext = &record->context;
  freeAtThreadExit.arm(record);
  noteThreadStart(record->context);
  return record->context;
}

} // namespace

Context& currentContext() {
  Context* context = threadContext;
  return context ? *context : makeContext();
}

Context* existingContext() {
  return threadContext;
}

void setHostHooks(const HostHooks& hooks) {
  installedHooks = hooks;
}

const HostHooks& hostHooks() {
  return installedHooks;
}

} // namespace mulga::runtime

using namespace mulga::runtime;

void mulga_trace(Context* context, std::int32_t site) {
  if (context->traceLength < kTraceDepth) {
    context->trace[context->traceLength++] = site;
  }
}

Word mulga_error_task(Context* context, std::int32_t task, std::int32_t site,
                      const Word* operands) {
  return installedHooks.errorTask(context, static_cast<ErrorTask>(task), site, operands);
}

Status mulga_print(Context* context, std::int32_t site, const Word* operands) {
  return installedHooks.print ? installedHooks.print(context, site, operands) : kOk;
}
