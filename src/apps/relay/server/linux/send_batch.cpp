#include "apps/relay/server/send_batch.h"

#include <liburing.h>

#include <algorithm>
#include <utility>

namespace relan::server {
namespace {

// Returns null if the kernel lacks io_uring or forbids it.
std::shared_ptr<io_uring> open_ring() {
  constexpr unsigned kFlags =
      IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL;
  auto ring = std::make_unique<io_uring>();
  if (io_uring_queue_init(SendBatch::kMaxSends, ring.get(), kFlags) != 0) return nullptr;
  return {ring.release(), [](io_uring* open) { io_uring_queue_exit(std::unique_ptr<io_uring>(open).get()); }};
}

}  // namespace

// The sends are non-blocking, so all have completed on return, and the kernel keeps no pointer to their data.
size_t SendBatch::run_on_ring(std::span<os::Send> sends) {
  // A ring belongs to the thread that creates it, and the constructor may have run on another thread.
  if (std::exchange(try_io_uring_, false)) ring_ = open_ring();
  if (!ring_ || sends.size() < 2) return 0;
  for (os::Send& send : sends) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    io_uring_prep_send(entry, send.fd, send.bytes.data(), send.bytes.size(), send.flags | os::kSendFlags);
    io_uring_sqe_set_data(entry, &send);
  }
  const auto submitted = static_cast<size_t>(std::max(io_uring_submit(ring_.get()), 0));
  for (size_t i = 0; i < submitted; ++i) {
    io_uring_cqe* result = nullptr;
    int error = -EINTR;
    while (error == -EINTR) error = io_uring_wait_cqe(ring_.get(), &result);
    require(error == 0);
    static_cast<os::Send*>(io_uring_cqe_get_data(result))->sent =
        static_cast<size_t>(std::max(result->res, 0));
    io_uring_cqe_seen(ring_.get(), result);
  }
  // Entries left in the ring would go out with the next batch, after their data has been freed.
  if (submitted < sends.size()) ring_.reset();
  return submitted;
}

}  // namespace relan::server
