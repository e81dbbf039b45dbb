#include "driver/tasks.h"

#include "driver/state.h"

#include <chrono>
#include <thread>
#include <utility>

namespace mock {
namespace {

constexpr std::chrono::milliseconds kCallbackDelay{50};

thread_local bool isCallbackThread = false;

bool isDone(const TaskPtr& task) {
  return !task || task->done;
}

void markDone(Task& task) {
  task.done = true;
  task.work = nullptr;
  task.after.clear();
  task.context->pending.erase(&task);
}

void run(Task& task) {
  try {
    if (task.work && task.context->fault == CUDA_SUCCESS) {
      task.work();
    }
  } catch (const Error& error) {
    report("a kernel", error);
    task.context->fault = error.code;
  }
  markDone(task);
}

/// A chain of tasks may be too long for recursion.
void runInOrder(std::vector<TaskPtr> stack) {
  while (!stack.empty()) {
    const TaskPtr task = stack.back();
    if (isDone(task)) {
      stack.pop_back();
    } else if (task->isCallback) {
      task->wanted = true;
      driver().changed.notify_all();
      driver().changed.wait(driver().mutex, [&] { return task->done; });
    } else if (task->after.empty()) {
      run(*task);
    } else if (isDone(task->after.back())) {
      task->after.pop_back();
    } else {
      stack.push_back(task->after.back());
    }
  }
}

void runCallback(const TaskPtr& task, CUhostFn function, void* data) {
  std::unique_lock lock(driver().mutex);
  driver().changed.wait_for(lock, kCallbackDelay, [&] { return task->wanted; });
  runInOrder(task->after);
  if (task->context->fault == CUDA_SUCCESS) {
    lock.unlock();
    isCallbackThread = true;
    function(data);
    lock.lock();
  }
  markDone(*task);
  driver().changed.notify_all();
}

} // namespace

Stream& streamFor(CUstream handle) {
  Context& context = currentContext();
  if (handle == nullptr || handle == CU_STREAM_LEGACY) {
    return context.legacy;
  }
  if (handle == CU_STREAM_PER_THREAD) {
    return context.perThread.try_emplace(std::this_thread::get_id(), Stream{&context, true})
        .first->second;
  }
  return driver().streams.inContext(handle, context);
}

TaskPtr enqueue(Stream& stream, std::function<void()> work, const TaskPtr& alsoAfter) {
  Context& context = *stream.context;
  auto task = std::make_shared<Task>(Task{&context, {stream.last, alsoAfter}, std::move(work)});
  if (&stream == &context.legacy) {
    task->after.insert(task->after.end(), context.sinceLegacy.begin(), context.sinceLegacy.end());
    context.sinceLegacy.clear();
  } else if (stream.blocking) {
    task->after.push_back(context.legacy.last);
    std::erase(context.sinceLegacy, stream.last);
    context.sinceLegacy.push_back(task);
  }
  return context.pending[task.get()] = stream.last = task;
}

void enqueueCallback(Stream& stream, CUhostFn function, void* data) {
  const TaskPtr task = enqueue(stream, nullptr);
  task->isCallback = true;
  std::thread(runCallback, task, function, data).detach();
}

bool inCallback() {
  return isCallbackThread;
}

void finish(const TaskPtr& task) {
  if (task) {
    runInOrder({task});
    task->context->checkHealth();
  }
}

void finishAll(Context& context) {
  while (!context.pending.empty()) {
    runInOrder({context.pending.begin()->second});
  }
  context.checkHealth();
}

void poll(const TaskPtr& task) {
  if (isDone(task)) {
    return;
  }
  require(std::exchange(task->wanted, true), CUDA_ERROR_NOT_READY, "");
  // Waiting here for a callback could deadlock where the real driver would not.
  for (const auto& [pointer, other] : task->context->pending) {
    require(!other->isCallback, CUDA_ERROR_NOT_READY, "");
  }
  finish(task);
}

} // namespace mock
