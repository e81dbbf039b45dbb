#include "runtime/kernel_races.h"

#include <bit>

namespace mulga::runtime {

void RaceDetector::noteWarpSync(int first, std::uint32_t lanes) {
  ++clock_;
  for (std::uint32_t own = lanes; own != 0; own &= own - 1) {
    for (std::uint32_t other = lanes; other != 0; other &= other - 1) {
      threads_[first + std::countr_zero(own)].met[std::countr_zero(other)] = clock_;
    }
  }
}

void RaceDetector::noteFence(int thread) {
  threads_[thread].lastFence = ++clock_;
}

bool RaceDetector::isOrdered(const Access& earlier, int thread) const {
  if (earlier.time <= lastBarrier_ || earlier.thread == thread) {
    return true;
  }
  const Thread& own = threads_[thread];
  const bool sharesWarp = earlier.thread / kWarpSize == thread / kWarpSize;
  return (sharesWarp && own.met[earlier.thread % kWarpSize] > earlier.time) ||
         (threads_[earlier.thread].lastFence > earlier.time && own.lastAtomic > earlier.time);
}

void RaceDetector::noteRead(Byte& byte, const Access& read) const {
  // A reader from another warp stays, since `syncwarp` cannot order it.
  const bool keepsOther = byte.otherRead.time > lastBarrier_ &&
                          byte.otherRead.thread / kWarpSize != read.thread / kWarpSize;
  if (!keepsOther && !isOrdered(byte.lastRead, read.thread)) {
    byte.otherRead = byte.lastRead;
  }
  byte.lastRead = read;
}

std::int64_t RaceDetector::noteAccess(int thread, std::int64_t offset, std::int64_t count,
                                      bool isWrite, std::int32_t instruction) {
  if (offset < 0 || offset > std::ssize(bytes_) - count) {
    return 0;
  }
  const Access access{++clock_, thread, instruction};
  for (std::int64_t position = offset; position < offset + count; ++position) {
    Byte& byte = bytes_[position];
    for (const Access* earlier : {&byte.write, &byte.lastRead, &byte.otherRead}) {
      if ((isWrite || earlier == &byte.write) && !isOrdered(*earlier, thread)) {
        return conflict(thread, instruction, earlier->thread, earlier->instruction);
      }
    }
    if (isWrite) {
      byte = {.write = access};
    } else {
      noteRead(byte, access);
    }
  }
  return 0;
}

} // namespace mulga::runtime
