#include "apps/relay/server/send_batch.h"

namespace relan::server {

size_t SendBatch::run_on_ring(std::span<os::Send> /*sends*/) { return 0; }  // Windows has no io_uring

}  // namespace relan::server
