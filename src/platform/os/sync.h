// Mutex and condition variable. On Windows these are the native ones, because MinGW's make more system calls.
#pragma once

#include <mutex>

#include "core/bytes/time.h"
#include "platform/os/system.h"

#ifndef _WIN32
#include <condition_variable>
#endif

namespace relan::os {

#ifdef _WIN32
class Mutex {
 public:
  void lock() { AcquireSRWLockExclusive(&lock_); }
  bool try_lock() { return TryAcquireSRWLockExclusive(&lock_) != 0; }
  void unlock() { ReleaseSRWLockExclusive(&lock_); }

 private:
  friend class Condition;

  SRWLOCK lock_ = SRWLOCK_INIT;
};

class Condition {
 public:
  void notify_one() { WakeConditionVariable(&condition_); }

  void wait_for(std::unique_lock<Mutex>& held, Duration time) {
    const auto ms = std::chrono::ceil<std::chrono::milliseconds>(std::max(time, Duration()));
    SleepConditionVariableSRW(&condition_, &held.mutex()->lock_, static_cast<DWORD>(ms.count()), 0);
  }

 private:
  CONDITION_VARIABLE condition_ = CONDITION_VARIABLE_INIT;
};
#else
using Mutex = std::mutex;
using Condition = std::condition_variable;
#endif

}  // namespace relan::os
