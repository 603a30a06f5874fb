#pragma once

#include "apps/relay/server/time_shares.h"
#include "platform/os/task_queue.h"

namespace relan::server {

// What the acceptors and the services of a Server share. All of them run on the thread of `loop`.
struct MainThread {
  MainThread(os::EventLoop& own_loop, size_t time_percent)
      : loop(own_loop), time_shares(own_loop, time_percent) {}

  os::EventLoop& loop;
  os::TaskQueue tasks{loop};  // for SharePool::Claim::on_revoked()
  TimeShares time_shares;
};

}  // namespace relan::server
