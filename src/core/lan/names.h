// Validates and generates members' names. A name becomes a host name on every peer, so it is restricted to
// one DNS label that cannot be mistaken for an address, a domain or the local machine.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/room/protocol.h"

namespace relan::lan {

inline constexpr size_t kMaxNameLength = 32;

// A name has letters, digits, '-' and '_', starts with a letter or a digit, and does not parse as a number.
bool is_valid_name(std::string_view name);

// Converts any text, such as a login name, to a similar valid name.
std::string make_valid_name(std::string_view text);

// Returns the fallback for a name that is taken: "deck" at 10.0.0.3 becomes "deck-3".
std::string numbered_name(std::string_view name, room::Index index);

// Returns "nfs5-INDEX", as the third-party game OpenNFSPU names members. Works for nameless members too.
std::string stock_name(room::Index index);

// Accepts a host name with any number of labels.
bool is_host_name(std::string_view host);

// Redirects a host name to a member, for a game whose lobby server no longer exists.
struct Alias {
  std::string host;
  std::string member;  // a member's name, or an address if parse_alias() allowed one
};

// Parses "HOST=NAME", or also "HOST=ADDRESS" if `or_address` is set. The error is a sentence fragment.
std::variant<Alias, std::string> parse_alias(std::string_view text, bool or_address = false);

// NAME.local is another name of the member NAME, as on a LAN with multicast DNS.
inline constexpr std::string_view kLocalDomain = ".local";

// The bytes of a peer's profile (profile.h) beyond this size are ignored.
inline constexpr size_t kMaxProfileSize = 255;

// The data of a hello frame, in which a member announces its name. The profile starts at hello_size().
Bytes encode_hello(std::string_view name, std::string_view profile = {});
constexpr size_t hello_size(std::string_view name) { return 2 + name.size(); }
std::optional<std::string> parse_hello(ByteView data);

}  // namespace relan::lan
