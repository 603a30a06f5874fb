#include "apps/relay/server/ban_list.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::server {

std::optional<std::string> normal_mac(std::string_view text) {
  std::string mac;
  for (const char letter : to_lower(trim(text))) {
    if (letter == ':' || letter == '-' || letter == '.') continue;
    if (!is_digit(letter) && (letter < 'a' || letter > 'f')) return std::nullopt;
    if (mac.size() % 3 == 2) mac += ':';
    mac += letter;
  }
  return mac.size() == 17 ? std::optional(mac) : std::nullopt;
}

void BanList::replace(Entries entries) {
  const std::lock_guard lock(mutex_);
  std::swap(entries_, entries);
}

bool BanList::has(const os::SocketAddress& address) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(entries_.ranges, [&](const auto& sized) {
    return link::AddressRange::can_contain(sized.first, address) &&
           sized.second.contains(address.prefix(sized.first));
  });
}

bool BanList::has_mac(std::string_view mac) const {
  const std::lock_guard lock(mutex_);
  return entries_.macs.contains(normal_mac(mac).value_or(""));
}

}  // namespace relan::server
