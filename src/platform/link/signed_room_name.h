// Signs and verifies room names of the form NAME-HMAC. A valid name proves knowledge of the relay's --token.
// The relay stores nothing, so an invite is valid on every relay with that token until the token changes.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace relan::link {

std::string sign_room(std::string_view token, std::string_view name);

// Returns the last segment of the path `room` if its signature is valid. Earlier segments are ignored: a
// proxy may strip them, and a guest could vary them to create more rooms.
std::optional<std::string> verify_signed_room(std::string_view token, std::string_view room);

}  // namespace relan::link
