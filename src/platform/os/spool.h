#pragma once

#include <algorithm>
#include <condition_variable>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>

#include "core/bytes/little_endian.h"
#include "core/bytes/non_copyable.h"

namespace relan::os {

// Buffers bytes for a background thread that writes them to a sink, which may block indefinitely. The thread
// checks the buffer every kInterval, so that write() needs no system call to wake it.
class Spool : NonCopyable {
 public:
  static constexpr size_t kMaxWaiting = 4 * kMiB;  // bytes buffered
  static constexpr std::chrono::milliseconds kInterval{50};
  // How long finish() waits for the sink.
  static constexpr std::chrono::seconds kFinishTimeout{2};

  // Returns false on failure, which ends the spool. The sink may outlive the Spool object.
  using Sink = std::function<bool(ByteView)>;

  explicit Spool(Sink sink) {
    std::thread([shared = shared_, own = std::move(sink)] { shared->run(own); }).detach();
  }
  ~Spool() { finish(); }

  // Buffers all of `bytes`, or returns false and buffers nothing.
  bool write(ByteView bytes) {
    const std::lock_guard held(shared_->mutex);
    if (shared_->has_ended || shared_->waiting.size() + bytes.size() > kMaxWaiting) return false;
    LittleWriter(shared_->waiting).bytes(bytes);
    return true;
  }

  // Flushes and stops the thread. Returns whether the sink accepted every byte.
  bool finish() {
    std::unique_lock held(shared_->mutex);
    if (!std::exchange(shared_->is_finishing, true)) {
      shared_->changed.notify_all();
      shared_->changed.wait_for(held, kFinishTimeout, [&] { return shared_->has_ended; });
    }
    return shared_->has_ended && !shared_->has_failed;
  }

 private:
  struct Shared {
    void run(const Sink& sink) {
      std::unique_lock held(mutex);
      for (Bytes taken; !has_failed && (!is_finishing || !waiting.empty()); taken.clear()) {
        changed.wait_for(held, kInterval, [&] { return is_finishing; });
        taken.swap(waiting);
        held.unlock();
        const bool is_written = taken.empty() || sink(taken);
        held.lock();
        has_failed = !is_written;
      }
      has_ended = true;
      changed.notify_all();
    }

    std::mutex mutex;
    std::condition_variable changed;
    Bytes waiting;
    bool is_finishing = false;
    bool has_failed = false;
    bool has_ended = false;
  };

  std::shared_ptr<Shared> shared_ = std::make_shared<Shared>();
};

}  // namespace relan::os
