// Parses and formats invites. An invite is the relan:// or relans:// text of a keyed room, or the ws:// or
// wss:// URL of a plain room.
#pragma once

#include "core/link/url.h"
#include "core/room/room_secret.h"

namespace relan::link {

struct Invite {
  Url url;  // what to connect to. Contains no secret of a keyed room, so it may be sent and printed
  std::optional<room::RoomSecret> secret;  // set for a keyed room. The URL then has the secret's room_name()

  // Returns the text for players, which contains the secret.
  [[nodiscard]] std::string to_string() const;
};

// Whether the text starts with the scheme of a keyed invite.
bool has_keyed_scheme(std::string_view text);

// The error is a sentence fragment that describes the fault, and never quotes the text.
std::variant<Invite, std::string> parse_invite(std::string_view text);

// Returns text that may be, or contain, an invite in a form that is safe to print: with no secret of a keyed
// room, even if the invite is damaged, and with no control character.
std::string printable_invite(std::string_view text);

}  // namespace relan::link
