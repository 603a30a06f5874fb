#pragma once

#include <memory>
#include <span>

#include "core/bytes/non_copyable.h"
#include "platform/os/socket.h"

struct io_uring;

namespace relan::os {

// Makes many sends in one system call where there is io_uring (Linux 6.1, and not forbidden), and
// otherwise in one each. Only one thread may ever use it.
class SendBatch : NonCopyable {
 public:
  static constexpr size_t kMaxSends = 256;

  explicit SendBatch(bool try_io_uring);
  ~SendBatch();

  void run(std::span<Send> sends);

 private:
  void open_ring();
  void close_ring();
  // Gives how many were made, from the front.
  size_t run_on_ring(std::span<Send> sends);

  bool untried_;
  std::unique_ptr<io_uring> ring_;
};

}  // namespace relan::os
