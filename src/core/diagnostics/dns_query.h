#pragma once

#include <optional>
#include <string>

#include "core/bytes/bytes.h"

namespace relan::diagnostics {

inline constexpr uint16_t kDnsPort = 53;

// Returns the name in a DNS query, if the query shows that the game wants a host on the internet. The C
// library also sends queries for hosts of the LAN, whenever /etc/hosts lacks the answer.
std::optional<std::string> internet_name_in(ByteView query);

}  // namespace relan::diagnostics
