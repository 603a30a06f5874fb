// Builds the invite: the "relan join INVITE" line that a host sends to friends.
#pragma once

#include "core/link/invite.h"
#include "platform/os/socket.h"

namespace relan::cli {

// Who can connect to an address.
enum class Reach : uint8_t { kThisMachine, kThisLan, kAnyone };

// A room that is about to be created.
struct NewRoom {
  std::string name;
  std::optional<room::RoomSecret> secret;  // unless the room is plain
};

NewRoom make_room(bool plain);

// Prints even under --quiet, because nobody can join without the invite. `notes` are zero or more lines.
void print_invite(const link::Invite& invite, const std::string& notes);
// Says who can use an invite that names one address. `own_ports` describes the ports of the built-in relay,
// and is empty for another relay.
std::string describe_reach(Reach reach, const std::string& own_ports);

// Returns the address of the relay's page for `invite`, which is not a hosted invite. A keyed room's code is
// in the fragment, which a browser does not send. link::from_web_address() is the inverse.
std::string web_address(const link::Invite& invite);

Reach reach_of(const os::SocketAddress& address);

// Quotes `word` for sh, bash, zsh and fish.
std::string shell_quoted(std::string_view word);

}  // namespace relan::cli
