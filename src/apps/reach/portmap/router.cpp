#include "apps/reach/portmap/router.h"

#include "apps/reach/portmap/system.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::portmap {
namespace {

// PCP is preferred, because PCP never blocks and has no permanent leases. UPnP waits this long for PCP.
constexpr Duration kPcpHeadStart = std::chrono::milliseconds(100);
constexpr Duration kSearchInterval = std::chrono::milliseconds(300);
constexpr Duration kSearchTime = std::chrono::milliseconds(900);

}  // namespace

std::optional<Route> find_route() {
  const auto gateway = default_gateway();
  if (!gateway) return std::nullopt;
  const os::Fd socket = os::make_socket(AF_INET, SOCK_DGRAM);
  if (!socket || os::connect_to(socket.get(), os::SocketAddress(Endpoint{*gateway, kPcpPort})) != 0) {
    return std::nullopt;
  }
  const auto local = os::SocketAddress::local_of(socket.get()).ipv4();
  if (!local || is_public(*local)) return std::nullopt;
  return Route{*gateway, *local};
}

Router::Router(os::EventLoop& loop, Route route, const std::vector<Port>& ports,
               std::function<bool()> is_stopping)
    : loop_(loop),
      route_(route),
      is_stopping_(std::move(is_stopping)),
      socket_(os::make_socket(AF_INET, SOCK_DGRAM)),
      watch_(loop, [this](uint32_t) { read_packet(); }),
      pcp_(route.local, ports, os::random_bytes<sizeof(Nonce)>(),
           [this](ByteView packet) {
             os::send_to(socket_.get(), packet, os::SocketAddress(Endpoint{route_.gateway, kPcpPort}));
           }),
      upnp_(route.gateway, route.local, ports, is_stopping_) {
  os::check(os::bind_to(socket_.get(), os::SocketAddress(Endpoint{route.local})),
            "open a socket to the router");
  os::set_option(socket_.get(), IPPROTO_IP, IP_MULTICAST_IF, htonl(route.local.value));
  watch_.set(socket_.get(), POLLIN);
}

Outcome Router::map() {
  const bool is_late = has_late_answer();
  awaits_location_ = false;
  Outcome outcome;
  if (location_ && (uses_upnp_ || is_late)) outcome = upnp_.map(*location_);
  // A router that has restarted may have another URL, or other protocols.
  if (outcome.status.state == State::kNoAnswer && !is_stopping_()) {
    discover();
    outcome = pcp_.outcome();
    if (!outcome.is_final() && location_ && !is_stopping_()) {
      const Outcome by_upnp = upnp_.map(*location_);
      if (by_upnp.status.state != State::kNoAnswer) outcome = by_upnp;
    }
    // One late answer must not lead to the next, or there would be no backoff.
    awaits_location_ = !outcome.is_final() && !location_ && !is_late;
  }
  uses_upnp_ = outcome.status.state == State::kMapped && outcome.status.method == Method::kUpnp;
  return outcome;
}

// Runs an attempt by PCP and NAT-PMP, and searches for UPnP meanwhile.
void Router::discover() {
  const Time start = os::clock_now();
  Time search_at = start;
  location_.reset();
  pcp_.map(start);
  for (Time now = start; !is_stopping_(); now = os::clock_now()) {
    const bool is_searching = !location_ && now < start + kSearchTime;
    const bool has_head_start = now < start + kPcpHeadStart;
    if (location_ && !has_head_start && pcp_.is_probing()) pcp_.cancel();
    if (!pcp_.is_busy() && (pcp_.outcome().is_final() || !is_searching)) return;
    if (is_searching && now >= search_at) {
      search();
      search_at += kSearchInterval;
    }
    wait(std::min(is_searching ? search_at : kNever, has_head_start ? start + kPcpHeadStart : kNever));
  }
}

// upnpDiscover() is not used, because that function waits out its whole timeout and hides who answered.
void Router::search() {
  // Some networks drop multicast, and some routers ignore unicast.
  for (const Endpoint to : {Endpoint{route_.gateway, kSsdpGroup.port}, kSsdpGroup}) {
    for (const int version : {1, 2}) {
      os::send_to(socket_.get(), bytes_of(encode_search(version)), os::SocketAddress(to));
    }
  }
}

void Router::remove() {
  pcp_.remove(os::clock_now());
  upnp_.remove();
  while (pcp_.is_busy()) wait(kNever);
}

void Router::wait(Time deadline) {
  loop_.wait(std::min(deadline, pcp_.next_deadline()));
  pcp_.handle_timeout(os::clock_now());
}

void Router::read_packet() {
  std::array<uint8_t, 1500> buffer{};
  os::SocketAddress from;
  const ssize_t size = os::receive(socket_.get(), buffer, 0, &from);
  if (size <= 0 || from.ipv4() != route_.gateway) return;
  const ByteView packet(buffer.data(), static_cast<size_t>(size));
  if (from.port() == kPcpPort) {
    pcp_.handle_packet(packet, os::clock_now());
  } else if (!location_) {
    location_ = parse_search_answer(text_of(packet), route_.gateway);
  }
}

}  // namespace relan::portmap
