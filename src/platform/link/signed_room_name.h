// Room names that prove their maker knew a relay's --token: "NAME-MAC". The relay keeps no record of them,
// so an invite is good on every relay that has the token, for as long as it has it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace relan::link {

std::string sign_room(std::string_view token, std::string_view name);

// The last part of the room's path, if that is signed. What precedes it cannot count: a proxy may remove it,
// and a guest could vary it to make rooms of their own.
std::optional<std::string> signed_room(std::string_view token, std::string_view room);

}  // namespace relan::link
