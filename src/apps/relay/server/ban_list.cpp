#include "apps/relay/server/ban_list.h"

#include <algorithm>
#include <cstring>

#include "core/bytes/text.h"

namespace relan::server {
namespace {

constexpr size_t kMappedBits = 96;

}  // namespace

std::optional<AddressRange> AddressRange::parse(std::string_view text) {
  text = trim(text);
  const bool has_bits = text.find('/') != std::string_view::npos;
  std::string_view host = take_until(text, '/');
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const auto address = os::SocketAddress::parse(host);
  if (!address) return std::nullopt;
  const size_t hidden = host.find(':') == std::string_view::npos ? kMappedBits : 0;
  const auto bits = has_bits ? parse_decimal(text, 128 - hidden) : 128 - hidden;
  if (!bits) return std::nullopt;
  return AddressRange{address->prefix(*bits + hidden), *bits + hidden};
}

std::string AddressRange::to_string() const {
  sockaddr_in6 raw{};
  raw.sin6_family = AF_INET6;
  std::memcpy(&raw.sin6_addr, first.data(), first.size());
  const os::SocketAddress address(reinterpret_cast<const sockaddr*>(&raw), sizeof raw);
  if (bits == 128) return address.host();
  return address.host() + "/" + std::to_string(bits - (address.ipv4() ? kMappedBits : 0));
}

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
    // A short IPv6 prefix would take in the mapped form of every IPv4 address.
    return (sized.first >= kMappedBits || !address.ipv4()) &&
           sized.second.contains(address.prefix(sized.first));
  });
}

bool BanList::has_mac(std::string_view mac) const {
  const std::lock_guard lock(mutex_);
  return entries_.macs.contains(normal_mac(mac).value_or(""));
}

}  // namespace relan::server
