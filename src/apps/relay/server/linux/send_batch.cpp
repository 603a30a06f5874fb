#include "apps/relay/server/send_batch.h"

#include <liburing.h>

#include <algorithm>
#include <utility>

namespace relan::os {

SendBatch::SendBatch(bool try_io_uring) : untried_(try_io_uring) {}

SendBatch::~SendBatch() { close_ring(); }

void SendBatch::run(std::span<Send> sends) {
  require(sends.size() <= kMaxSends);
  // Here, since a ring belongs to the thread that made it.
  if (std::exchange(untried_, false)) open_ring();
  const size_t done = ring_ && sends.size() > 1 ? run_on_ring(sends) : 0;
  for (Send& send : sends.subspan(done)) send_one(send);
}

void SendBatch::open_ring() {
  constexpr unsigned kFlags =
      IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_SUBMIT_ALL;
  ring_ = std::make_unique<io_uring>();
  if (io_uring_queue_init(kMaxSends, ring_.get(), kFlags) != 0) ring_.reset();
}

void SendBatch::close_ring() {
  if (ring_) io_uring_queue_exit(ring_.get());
  ring_.reset();
}

// With MSG_DONTWAIT each is over when the call returns, so the kernel keeps no hold on our bytes.
size_t SendBatch::run_on_ring(std::span<Send> sends) {
  for (Send& send : sends) {
    io_uring_sqe* entry = io_uring_get_sqe(ring_.get());
    io_uring_prep_send(entry, send.fd, send.bytes.data(), send.bytes.size(), send.flags | kSendFlags);
    io_uring_sqe_set_data(entry, &send);
  }
  const auto taken = static_cast<size_t>(std::max(io_uring_submit(ring_.get()), 0));
  for (size_t i = 0; i < taken; ++i) {
    io_uring_cqe* result = nullptr;
    int error = -EINTR;
    while (error == -EINTR) error = io_uring_wait_cqe(ring_.get(), &result);
    require(error == 0);
    static_cast<Send*>(io_uring_cqe_get_data(result))->sent = static_cast<size_t>(std::max(result->res, 0));
    io_uring_cqe_seen(ring_.get(), result);
  }
  // The rest would go with the next batch, long after their bytes had.
  if (taken < sends.size()) close_ring();
  return taken;
}

}  // namespace relan::os
