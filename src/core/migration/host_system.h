#pragma once

#include <memory>

#include "core/link/invite.h"
#include "core/link/tunnel.h"
#include "core/migration/messages.h"

namespace relan::migration {

// What a member knows of its room, and saves if the room has a label.
struct RoomState {
  link::Invite invite;
  crypto::Key key;                  // the player's own, by which a relay knows the player after a crash
  std::optional<room::Index> seat;  // the index that the player has had
  uint64_t reserved = 0;            // as in room::SeatRequest
  std::optional<RoomLabel> label;
  bool is_built_in = false;  // a member runs the relay
};

// What a MigratingTransport needs from the system besides a link::Network. No call blocks for long.
class HostSystem : NonCopyable {
 public:
  enum class Event : uint8_t {
    kOpened,         // nobody was found in the saved room, so we run its relay
    kTookOver,       // we run the room's relay now
    kFollowed,       // another member does
    kInviteChanged,  // by the host, who is not us
  };

  virtual ~HostSystem() = default;

  // Serves the room on our built-in relay, and returns the address at which we reach that relay, or nullopt
  // on failure. If the relay has to be started, its rank is above `after`.
  virtual std::optional<IpEndpoint> open_room(const room::RoomSecret& secret, uint64_t after) = 0;
  // Ends open_room(). The relay stops with its last room.
  virtual void close_room(const room::RoomSecret& secret) = 0;
  // These two need an open room. A rival is a running relay of the same room, with a lower rank.
  [[nodiscard]] virtual RelayInfo own_relay() const = 0;
  [[nodiscard]] virtual bool has_rival(const room::RoomSecret& secret) const = 0;

  // Returns a new way to search for the room's relay, or null. Without `is_thorough`, the search stays on the
  // LAN.
  virtual std::shared_ptr<link::Tunnel> make_tunnel(const room::RoomSecret& secret, bool is_thorough) = 0;

  virtual void handle_state(const RoomState& state) = 0;
  virtual void handle_event(Event event) = 0;
};

}  // namespace relan::migration
