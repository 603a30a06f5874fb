#include "apps/reach/portmap/upnp_client.h"

#include <miniupnpc/miniupnpc.h>
#include <miniupnpc/miniwget.h>
#include <miniupnpc/upnpcommands.h>

#include "apps/reach/portmap/messages.h"
#include "apps/reach/portmap/system.h"
#include "platform/os/random.h"

namespace relan::portmap {
namespace {

constexpr std::string_view kDescription = "relan";
constexpr int kMaxPortsTried = 5;
constexpr int kInvalidAction = 401;
constexpr int kNotAuthorized = 606;
constexpr int kConflictInMappingEntry = 718;
constexpr int kOnlyPermanentLeasesSupported = 725;
constexpr int kInvalidArguments = 402;  // which some routers answer in place of the above

const char* upnp_name(Protocol protocol) { return protocol == Protocol::kTcp ? "TCP" : "UDP"; }

// Below the ranges from which routers take ports for outgoing traffic.
uint16_t random_port() { return static_cast<uint16_t>(10000 + os::random_number() % 20000); }

// Returns the control URL of the description's first service, or an empty string.
std::string control_url_of(IGDdatas& description, const std::string& location) {
  UPNPUrls urls{};
  GetUPNPUrls(&urls, &description, location.c_str(), 0);
  std::string url =
      urls.controlURL != nullptr && description.first.servicetype[0] != 0 ? urls.controlURL : "";
  FreeUPNPUrls(&urls);
  return url;
}

}  // namespace

UpnpClient::UpnpClient(Ipv4 gateway, Ipv4 local, const std::vector<Port>& ports,
                       std::function<bool()> is_stopping)
    : gateway_(gateway), local_(to_string(local)), is_stopping_(std::move(is_stopping)) {
  for (const Port port : ports) mappings_.push_back({port});
}

Outcome UpnpClient::map(const std::string& location) {
  const auto address = find_service(location);
  if (!address) return {};
  Outcome outcome{{is_public(*address) ? State::kMapped : State::kBehindAnotherNat, Method::kUpnp}};
  State& state = outcome.status.state;
  for (Mapping& mapping : mappings_) {
    if (state == State::kMapped) state = add(mapping);
    outcome.add(mapping.port.protocol, {*address, mapping.external_port});
  }
  if (state == State::kMapped) return outcome;
  if (state == State::kNoAnswer) return {};
  remove();
  return {{state, Method::kUpnp}};
}

// Chooses between the router's IP and PPP connections, and returns the external address. That is 0.0.0.0 if
// the router gives none, as miniupnpd does when its own address is private.
//
// UPNP_GetValidIGD() is not used, because that function contacts any host that the description names.
std::optional<Ipv4> UpnpClient::find_service(const std::string& location) {
  int size = 0;
  int http_status = 0;
  void* const xml = miniwget(location.c_str(), &size, 0, &http_status);
  if (xml == nullptr) return std::nullopt;
  IGDdatas description{};
  parserootdesc(static_cast<const char*>(xml), size, &description);
  std::free(xml);

  std::optional<Ipv4> best;
  for (const IGDdatas_service& service : {description.first, description.second}) {
    description.first = service;
    const std::string url = control_url_of(description, location);
    if (!is_url_on(url, gateway_) || is_stopping_()) continue;
    std::array<char, 40> text{};
    const int result = UPNP_GetExternalIPAddress(url.c_str(), service.servicetype, text.data());
    if (result == UPNPCOMMAND_HTTP_ERROR || result == kInvalidAction || result == kNotAuthorized) continue;
    const Ipv4 address = parse_ipv4(text.data()).value_or(kAnyAddress);
    if (best && !is_public(address)) continue;
    best = address;
    control_url_ = url;
    service_ = service.servicetype;
    if (is_public(address)) break;
  }
  return best;
}

State UpnpClient::add(Mapping& mapping) {
  uint16_t port = mapping.external_port != 0 ? mapping.external_port : mapping.port.number;
  for (int tried = 0; tried < kMaxPortsTried; ++tried, port = random_port()) {
    // Some routers overwrite another machine's mapping instead of reporting the conflict.
    const Owner owner = is_stopping_() ? Owner::kNoAnswer : owner_of(mapping, port);
    if (owner == Owner::kNoAnswer || is_stopping_()) return State::kNoAnswer;
    mapping.external_port = 0;
    if (owner == Owner::kAnother) continue;
    mapping.external_port = port;
    int result = request(mapping);
    if (result == kConflictInMappingEntry && owner == Owner::kUs) {
      erase(mapping);  // some routers cannot renew a mapping in place
      result = request(mapping);
    }
    if (result == UPNPCOMMAND_SUCCESS) return State::kMapped;
    if (result < 0) return State::kNoAnswer;  // the router may still have made the mapping
    if (owner == Owner::kUs) erase(mapping);
    mapping.external_port = 0;
  }
  return State::kRefused;
}

// Returns zero, a positive UPnP error code, or a negative error code of miniupnpc.
int UpnpClient::request(const Mapping& mapping) {
  const auto for_seconds = [&](int64_t seconds) {
    return UPNP_AddPortMapping(
        control_url_.c_str(), service_.c_str(), std::to_string(mapping.external_port).c_str(),
        std::to_string(mapping.port.number).c_str(), local_.c_str(), std::string(kDescription).c_str(),
        upnp_name(mapping.port.protocol), nullptr, std::to_string(seconds).c_str());
  };
  const int result = for_seconds(kLease.count());
  return result == kOnlyPermanentLeasesSupported || result == kInvalidArguments ? for_seconds(0) : result;
}

void UpnpClient::erase(const Mapping& mapping) {
  UPNP_DeletePortMapping(control_url_.c_str(), service_.c_str(),
                         std::to_string(mapping.external_port).c_str(), upnp_name(mapping.port.protocol),
                         nullptr);
}

// Returns kNobody also if the router answers the query with an error.
UpnpClient::Owner UpnpClient::owner_of(const Mapping& mapping, uint16_t external_port) {
  // miniupnpc's API fixes these sizes.
  std::array<char, 16> client{};
  std::array<char, 6> port{};
  std::array<char, 80> description{};
  const int result = UPNP_GetSpecificPortMappingEntry(
      control_url_.c_str(), service_.c_str(), std::to_string(external_port).c_str(),
      upnp_name(mapping.port.protocol), nullptr, client.data(), port.data(), description.data(), nullptr,
      nullptr);
  if (result == UPNPCOMMAND_HTTP_ERROR) return Owner::kNoAnswer;
  if (result != UPNPCOMMAND_SUCCESS || client[0] == 0) return Owner::kNobody;
  if (client.data() != local_ || port.data() != std::to_string(mapping.port.number)) return Owner::kAnother;
  // With another description, the mapping is one that the user has made, unless the router changed our text.
  return description.data() == kDescription || external_port == mapping.external_port ? Owner::kUs
                                                                                      : Owner::kAnother;
}

void UpnpClient::remove() {
  for (Mapping& mapping : mappings_) {
    if (mapping.external_port == 0) continue;
    // After a restart, the router may have given the port to another machine.
    const Owner owner = owner_of(mapping, mapping.external_port);
    if (owner == Owner::kNoAnswer) continue;
    if (owner != Owner::kAnother) erase(mapping);
    mapping.external_port = 0;
  }
}

}  // namespace relan::portmap

// cmake/ReachLibraries.cmake makes miniupnpc call these instead of perror() and socket(), so that miniupnpc
// prints nothing and a game does not inherit its sockets.
extern "C" void relan_miniupnpc_perror(const char* /*text*/) {}
extern "C" int relan_miniupnpc_socket(int family, int type, int protocol) {
  return relan::portmap::blocking_socket(family, type, protocol);
}
