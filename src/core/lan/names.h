// Members' names. They become host names on every other member, so they are kept to one harmless
// label: no name can pose as an address, a domain or the local machine.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "core/room/protocol.h"

namespace relan::lan {

inline constexpr size_t kMaxNameLength = 32;

// Letters, digits, '-' and '_'; it starts with a letter or a digit, and does not read as a number.
bool is_valid_name(std::string_view name);

// The nearest valid name to any text, such as a login name.
std::string make_valid_name(std::string_view text);

// What a member is called when someone else already has its name: "deck" at 10.0.0.3 is "deck-3".
std::string numbered_name(std::string_view name, room::Index index);

// What OpenNFSPU calls a member. It resolves for members that give no name.
std::string stock_name(room::Index index);

// A name of any number of labels.
bool is_host_name(std::string_view host);

// A host name that leads to a member, for a game whose lobby server is gone.
struct Alias {
  std::string host;
  std::string member;
};

// "HOST=NAME". The error says what is wrong, as part of a sentence.
std::variant<Alias, std::string> parse_alias(std::string_view text, bool or_address = false);

// The data of a hello frame.
Bytes encode_hello(std::string_view name);
std::optional<std::string> parse_hello(ByteView data);

}  // namespace relan::lan
