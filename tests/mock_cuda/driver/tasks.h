// Work on streams. It runs as late as the rules allow: only when the host waits for it or for
// something that is ordered after it. A missing wait therefore shows as wrong data.
#pragma once

#include "error.h"

#include <functional>
#include <memory>
#include <vector>

namespace mock {

struct Context;
struct Task;
using TaskPtr = std::shared_ptr<Task>;

struct Task {
  Context* context;
  std::vector<TaskPtr> after;
  std::function<void()> work;
  bool isCallback = false;
  bool wanted = false;
  bool done = false;
};

struct Stream {
  Context* context;
  bool blocking; // whether it takes turns with the legacy default stream
  TaskPtr last;
};

/// A stream of the current context, or one of its default streams.
Stream& streamFor(CUstream handle);

TaskPtr enqueue(Stream& stream, std::function<void()> work, const TaskPtr& alsoAfter = nullptr);

/// A host callback runs on a thread of its own, after a moment even if nothing waits for it.
void enqueueCallback(Stream& stream, CUhostFn function, void* data);
bool inCallback();

/// Runs a task, and all that comes before it. Throws the context's fault, if it has one.
void finish(const TaskPtr& task);
void finishAll(Context& context);

/// Throws "not ready" the first time that it is asked about a task, and finishes it the second.
void poll(const TaskPtr& task);

} // namespace mock
