// Parses and formats invites. An invite is the relan:// or relans:// text of a keyed room, or the ws:// or
// wss:// URL of a plain room. The http:// or https:// address of a relay's invite page is read as either.
#pragma once

#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/link/pasted_text.h"
#include "core/link/url.h"
#include "core/room/room_secret.h"

namespace relan::link {

struct Invite {
  Url url;  // what to connect to. Contains no secret of a keyed room, so it may be sent and printed
  std::optional<room::RoomSecret> secret;  // set for a keyed room. The URL then has the secret's room_name()
  // Set in a hosted invite, which is a keyed invite to the built-in relay of "relan host": the addresses at
  // which that relay may answer. The URL then has the first address. The host is also in the DHT.
  std::vector<IpEndpoint> addresses;

  static constexpr size_t kMaxAddresses = 3;
  // `addresses` has 1 to kMaxAddresses entries.
  static Invite hosted(const room::RoomSecret& secret, std::vector<IpEndpoint> addresses);
  [[nodiscard]] bool is_hosted() const { return !addresses.empty(); }
  // Returns `url` with `address` as its host and port.
  static Url url_at(Url url, const IpEndpoint& address);

  // Returns the text for players, which contains the secret.
  [[nodiscard]] std::string to_string() const;
};

// Returns a name for a plain room, with 100 random bits and checksums by which parse_invite() finds damage.
constexpr size_t kPlainNameRandomSize = 20;
std::string plain_room_name(const std::array<uint8_t, kPlainNameRandomSize>& random);

// Whether the letters and digits of the text contain an intact key, which is the part of a keyed invite that
// holds the secret.
bool contains_invite_key(std::string_view text);

// Accepts an invite as people paste it: see strip_pasted().
// The error is a sentence fragment that describes the fault, and never quotes the text.
std::variant<Invite, std::string> parse_invite(std::string_view text);

// Returns text that may be, or contain, an invite in a form that is safe to print: with no secret of a keyed
// room, even if the invite is damaged, and with no control character.
std::string printable_invite(std::string_view text);

}  // namespace relan::link
