#include "service/policy.h"

#include <algorithm>

#include "link/room_key.h"
#include "link/url.h"
#include "service/service.h"
#include "wire/text.h"

namespace relan::service {
namespace {

constexpr Refusal kWrongOrigin{403, "Forbidden", "pages from that origin may not use it", Drop::kWrongOrigin};
constexpr Refusal kLongName{414, "URI Too Long", "the room's name is too long", Drop::kRoomNameTooLong};
constexpr Refusal kReserved{404, "Not Found", "that path is reserved and cannot be a room",
                            Drop::kNoSuchRoom};
constexpr Refusal kOtherRoom{404, "Not Found",
                             "it has no such room, so the invite is mistyped or from an earlier game",
                             Drop::kNoSuchRoom};
constexpr Refusal kUnsigned{
    403, "Forbidden", "its rooms are made by \"relan host --token\" with its token, and this one was not",
    Drop::kWrongToken};

}  // namespace

std::variant<room::Request, Refusal> judge(const UpgradeRequest& upgrade, const ServerOptions& options) {
  // Only browsers send an origin, and only they could not lie about it.
  if (options.origins && upgrade.origin &&
      std::ranges::find(*options.origins, to_lower(*upgrade.origin)) == options.origins->end()) {
    return kWrongOrigin;
  }
  room::Request request = room::parse_request(upgrade.target);
  if (request.room.size() > options.max_room_name) return kLongName;
  if (options.service != nullptr && options.service->serves(request.room)) return request;
  if (options.reserves_paths && room::is_reserved(request.room)) return kReserved;
  if (options.only_room && request.room != *options.only_room) return kOtherRoom;
  if (options.token) {
    auto room = link::signed_room(*options.token, request.room);
    if (!room) return kUnsigned;
    request.room = std::move(*room);
  }
  return request;
}

std::optional<os::SocketAddress> forwarded_client(std::string_view forwarded_for) {
  const std::string_view entry = trim(forwarded_for.substr(forwarded_for.rfind(',') + 1));
  if (const auto address = os::SocketAddress::parse(entry)) return address;
  const auto with_port = link::parse_host_port(entry);
  const auto* place = std::get_if<link::HostPort>(&with_port);
  return place == nullptr ? std::nullopt : os::SocketAddress::parse(place->host);
}

}  // namespace relan::service
