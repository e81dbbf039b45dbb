// Streams, events and host callbacks.

#include "driver/state.h"

#include <chrono>

// cuda.h renames this to a version that drivers before 12.8 lack. Newer ones export both.
#ifdef cuEventElapsedTime
#undef cuEventElapsedTime
extern "C" [[gnu::visibility("default")]] CUresult cuEventElapsedTime(float* pMilliseconds,
                                                                      CUevent hStart, CUevent hEnd);
#endif

using namespace mock;

namespace {

double nowInMilliseconds() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double, std::milli>(now).count();
}

/// What a wait for the stream waits for. A stream can be waited for from any context.
TaskPtr endOf(CUstream handle) {
  if (handle != nullptr && handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD) {
    const Stream& stream = driver().streams.get(handle);
    stream.context->checkHealth();
    return stream.last;
  }
  Stream& stream = streamFor(handle);
  const Context& context = *stream.context;
  const bool othersAreBusy =
      &stream == &context.legacy && !context.sinceLegacy.empty() && !context.pending.empty();
  return othersAreBusy ? enqueue(stream, nullptr) : stream.last;
}

} // namespace

CUresult cuStreamCreate(CUstream* phStream, unsigned int Flags) {
  return driverCall(__func__, [&] {
    require(Flags <= CU_STREAM_NON_BLOCKING, CUDA_ERROR_INVALID_VALUE, "unknown flags");
    output(phStream) = driver().streams.add({&currentContext(), Flags == CU_STREAM_DEFAULT});
  });
}

CUresult cuStreamDestroy(CUstream hStream) {
  return driverCall(__func__, [&] { driver().streams.remove(hStream); });
}

CUresult cuStreamSynchronize(CUstream hStream) {
  return driverCall(__func__, [&] { finish(endOf(hStream)); });
}

CUresult cuStreamQuery(CUstream hStream) {
  return driverCall(__func__, [&] { poll(endOf(hStream)); });
}

CUresult cuStreamWaitEvent(CUstream hStream, CUevent hEvent, unsigned int Flags) {
  return driverCall(__func__, [&] {
    require(Flags == 0, CUDA_ERROR_INVALID_VALUE, "unknown flags");
    enqueue(streamFor(hStream), nullptr, driver().events.get(hEvent).recorded);
  });
}

CUresult cuLaunchHostFunc(CUstream hStream, CUhostFn fn, void* userData) {
  return driverCall(__func__, [&] {
    require(fn != nullptr, CUDA_ERROR_INVALID_VALUE, "the function is null");
    enqueueCallback(streamFor(hStream), fn, userData);
  });
}

CUresult cuEventCreate(CUevent* phEvent, unsigned int Flags) {
  return driverCall(__func__, [&] {
    require(Flags < 4, CUDA_ERROR_INVALID_VALUE, "unknown flags");
    output(phEvent) = driver().events.add({&currentContext(), !(Flags & CU_EVENT_DISABLE_TIMING)});
  });
}

CUresult cuEventDestroy(CUevent hEvent) {
  return driverCall(__func__, [&] { driver().events.remove(hEvent); });
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream) {
  return driverCall(__func__, [&] {
    Stream& stream = streamFor(hStream);
    Event& event = driver().events.inContext(hEvent, *stream.context);
    event.milliseconds = std::make_shared<double>();
    event.recorded = enqueue(stream, [time = event.milliseconds] { *time = nowInMilliseconds(); });
  });
}

CUresult cuEventQuery(CUevent hEvent) {
  return driverCall(__func__, [&] { poll(TaskPtr(driver().events.get(hEvent).recorded)); });
}

CUresult cuEventSynchronize(CUevent hEvent) {
  return driverCall(__func__, [&] { finish(TaskPtr(driver().events.get(hEvent).recorded)); });
}

CUresult cuEventElapsedTime(float* pMilliseconds, CUevent hStart, CUevent hEnd) {
  return driverCall(__func__, [&] {
    const Event& start = driver().events.get(hStart);
    const Event& end = driver().events.inContext(hEnd, *start.context);
    require(start.timed && end.timed && start.recorded && end.recorded, CUDA_ERROR_INVALID_HANDLE,
            "an event has no timing, or was never recorded");
    require(start.recorded->done && end.recorded->done, CUDA_ERROR_NOT_READY, "");
    output(pMilliseconds) = static_cast<float>(*end.milliseconds - *start.milliseconds);
  });
}
