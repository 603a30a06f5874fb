#pragma once

#include <functional>
#include <memory>

#include "apps/reach/service/dht_nodes.h"
#include "core/link/tunnel.h"
#include "core/room/room_secret.h"

namespace relan::reach {

// Provides a guest's link::Tunnel. Until a link asks for the tunnel, the service has no thread and no socket,
// and contacts nobody.
class GuestService : NonCopyable {
 public:
  struct Options {
    room::RoomSecret secret;
    DhtNodes nodes;
    // Gets a line for the player at each step of the first connection. May run on any thread.
    std::function<void(std::string_view)> on_step;
  };

  explicit GuestService(Options options);
  // Closes the tunnel, and removes any port mapping, even if tunnel() still has owners.
  ~GuestService();

  [[nodiscard]] std::shared_ptr<link::Tunnel> tunnel() const;
  // Returns " name=count" for each kind of dropped packet.
  [[nodiscard]] std::string drop_summary() const;

 private:
  class Shared;
  class Task;

  std::shared_ptr<Shared> shared_;
};

}  // namespace relan::reach
