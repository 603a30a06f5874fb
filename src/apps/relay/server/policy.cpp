#include "apps/relay/server/policy.h"

#include <algorithm>

#include "apps/relay/server/service.h"
#include "core/bytes/text.h"
#include "core/link/url.h"
#include "platform/link/handshake.h"
#include "platform/link/signed_room_name.h"

namespace relan::server {
namespace {

constexpr HttpRefusal kWrongOrigin{403, "pages from that origin may not use it", Drop::kWrongOrigin};
constexpr HttpRefusal kLongName{414, "the room's name is too long", Drop::kRoomNameTooLong};
constexpr HttpRefusal kReserved{404, "that path is reserved and cannot be a room", Drop::kNoSuchRoom};
constexpr HttpRefusal kOtherRoom{404, link::kNoSuchRoom, Drop::kNoSuchRoom};
constexpr HttpRefusal kUnsigned{
    403, "its rooms are made by \"relan host --token\" with its token, and this one was not",
    Drop::kWrongToken};

// Glob match, with '*' as the only wildcard.
bool matches(std::string_view pattern, std::string_view text) {
  if (pattern.find('*') == std::string_view::npos) return pattern == text;
  const std::string_view head = take_until(pattern, '*');
  if (!text.starts_with(head)) return false;
  text.remove_prefix(head.size());
  while (pattern.find('*') != std::string_view::npos) {
    const std::string_view part = take_until(pattern, '*');
    const size_t at = text.find(part);
    if (at == std::string_view::npos) return false;
    text.remove_prefix(at + part.size());
  }
  return text.ends_with(pattern);
}

// A request without an Origin is allowed: only browsers send the header, and other clients could forge it.
bool allows_origin(const UpgradeRequest& upgrade, const ServerOptions& options) {
  if (!upgrade.origin || (!options.origins && options.origin_patterns.empty())) return true;
  const std::string origin = to_lower(*upgrade.origin);
  if (options.origins) return std::ranges::count(*options.origins, origin) > 0;
  const std::string host = origin.substr(origin.rfind('/') + 1);
  return equals_ignoring_case(host, upgrade.host) ||
         std::ranges::any_of(options.origin_patterns, [&](const std::string& pattern) {
           return matches(pattern, pattern.find("://") == std::string::npos ? host : origin);
         });
}

// Some proxies write a port after the address.
std::optional<os::SocketAddress> parse_forwarded(std::string_view entry) {
  if (const auto address = os::SocketAddress::parse(entry)) return address;
  const auto with_port = link::parse_host_port(entry);
  const auto* place = std::get_if<link::HostPort>(&with_port);
  return place == nullptr ? std::nullopt : os::SocketAddress::parse(place->host);
}

}  // namespace

std::variant<room::JoinRequest, HttpRefusal> check_policy(const UpgradeRequest& upgrade,
                                                          const ServerOptions& options) {
  if (!allows_origin(upgrade, options)) return kWrongOrigin;
  room::JoinRequest request = room::parse_request(upgrade.target);
  if (request.room.size() > options.max_room_name) return kLongName;
  if (find_service(options, request.room) != nullptr) return request;
  if (options.reserves_paths && room::is_reserved(request.room)) return kReserved;
  if (options.only_room && !options.only_room(request)) return kOtherRoom;
  if (options.token) {
    auto room = link::verify_signed_room(*options.token, request.room);
    if (!room) return kUnsigned;
    request.room = std::move(*room);
  }
  return request;
}

bool may_create_room(std::string_view target) {
  take_until(target, '?');
  bool allowed = true;
  while (!target.empty()) {
    std::string_view value = take_until(target, '&');
    if (take_until(value, '=') == "create") allowed = value != "0";
  }
  return allowed;
}

bool is_trusted_proxy(const os::SocketAddress& peer, const ServerOptions& options) {
  const auto has_peer = [&peer](const link::AddressRange& range) { return range.contains(peer); };
  return options.trust_proxy &&
         (options.trusted_proxies.empty() || std::ranges::any_of(options.trusted_proxies, has_peer));
}

os::SocketAddress client_address(const os::SocketAddress& peer, std::string_view forwarded_for,
                                 const ServerOptions& options) {
  if (!is_trusted_proxy(peer, options)) return peer;
  const size_t hops = options.proxy_hops.value_or(options.trusted_proxies.empty() ? 1 : kMaxProxyHops);
  os::SocketAddress client = peer;
  for (size_t hop = 0; hop < hops && (options.proxy_hops || is_trusted_proxy(client, options)); ++hop) {
    const size_t comma = forwarded_for.rfind(',');
    const auto entry = parse_forwarded(trim(forwarded_for.substr(comma + 1)));
    if (!entry) break;
    client = *entry;
    forwarded_for = forwarded_for.substr(0, comma == std::string_view::npos ? 0 : comma);
  }
  return client;
}

}  // namespace relan::server
