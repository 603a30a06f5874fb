#pragma once

#include <thread>

#include "apps/relay/admin/game_module.h"
#include "platform/os/mailbox.h"

namespace relan::admin {

// The running server, as the office's thread sees it. Only the log and the ban list may be touched outside
// call().
struct Node {
  // Runs `task` on the server's loop, between rounds, and gives what it gives or throws.
  template <typename Task>
  auto call(Task task) const {
    return std::this_thread::get_id() == thread ? task() : mailbox.call(std::move(task));
  }

  os::Mailbox& mailbox;
  server::Server& server;
  const GameModules& games;
  server::Log& log;
  std::thread::id thread = std::this_thread::get_id();
};

}  // namespace relan::admin
