#pragma once

#include <memory>
#include <span>

#include "core/bytes/non_copyable.h"
#include "platform/os/socket.h"

struct io_uring;

namespace relan::server {

// Performs many non-blocking sends with one system call, through io_uring. Where io_uring is missing (before
// Linux 6.1, or on Windows) or forbidden, each send is a system call. Only one thread may use a SendBatch.
class SendBatch : NonCopyable {
 public:
  static constexpr size_t kMaxSends = 256;

  explicit SendBatch(bool try_io_uring) : try_io_uring_(try_io_uring) {}

  // Sets `sent` in each element.
  void run(std::span<os::Send> sends) {
    require(sends.size() <= kMaxSends);
    for (os::Send& send : sends.subspan(run_on_ring(sends))) os::send_one(send);
  }

 private:
  // Returns how many sends, from the front, went through io_uring.
  size_t run_on_ring(std::span<os::Send> sends);

  [[maybe_unused]] bool try_io_uring_;  // cleared by the first attempt; unused on Windows
  std::shared_ptr<io_uring> ring_;
};

}  // namespace relan::server
