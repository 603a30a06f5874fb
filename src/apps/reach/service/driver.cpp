#include "apps/reach/service/driver.h"

#include <thread>

#include "platform/link/native_network.h"
#include "platform/os/random.h"
#include "platform/tls/digest.h"

namespace relan::reach {
namespace {

// A resolver's thread wakes nothing, so its result is polled.
constexpr Duration kLookupPollInterval = std::chrono::milliseconds(10);

// The thread is detached, because a resolver can block for longer than a player waits for relan to exit.
std::future<os::Resolved> resolve_in_background(const link::HostPort& node) {
  std::packaged_task task([node] { return os::resolve(node.host, node.port.value()); });
  auto result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

}  // namespace

std::optional<IpEndpoint> outgoing_address(int family) {
  // Both addresses are reserved for documentation, so only the default route leads there.
  os::SocketAddress remote =
      os::SocketAddress::parse(family == AF_INET ? "192.0.2.1" : "2001:db8::1").value();
  remote.set_port(9);
  const os::Fd socket = os::make_socket(family, SOCK_DGRAM);
  if (!socket || os::connect_to(socket.get(), remote) != 0) return std::nullopt;
  const IpEndpoint own = os::SocketAddress::local_of(socket.get()).endpoint();
  const bool is_usable = family == AF_INET ? own.is_unicast() && !own.is_loopback() : own.is_public();
  return is_usable ? std::optional(own) : std::nullopt;
}

Driver::Driver(os::EventLoop& loop, DhtNodes nodes)
    : loop_(loop), nodes_(std::move(nodes)), bootstrap_(nodes_.recall()) {
  os::check(open(0) == nullptr ? -1 : 0, "open a UDP socket");
}

tunnel::Setup Driver::setup(const room::RoomSecret& secret) {
  const auto send = [this](const tunnel::Path& path, ByteView packet) {
    const UdpPort* socket = open(path.socket);
    if (socket == nullptr || !socket->send(path.remote, packet)) ++failed_sends_;
  };
  return {secret, os::fill_random, link::sha1, send};
}

UdpPort* Driver::open(uint16_t socket) {
  if (const auto found = sockets_.find(socket); found != sockets_.end()) return &found->second;
  os::Fd made = link::udp_socket_on_free_port();
  return made ? &sockets_.try_emplace(socket, loop_, std::move(made)).first->second : nullptr;
}

void Driver::run(tunnel::End& end, tunnel::Contact local,
                 const std::function<void(const tunnel::End::Received&)>& deliver) {
  const Time now = loop_.now();
  if (now >= next_refresh_) refresh(end);
  local.lan = lan_;
  local.ipv6 = ipv6_;
  end.set_local(local);
  for (auto& entry : sockets_) {
    entry.second.receive([&](const IpEndpoint& from, ByteView packet) {
      if (const auto received = end.handle_packet({entry.first, from}, packet, now)) deliver(*received);
    });
  }
  end.run(now);
  supply_nodes(end);
  end.drops().add(tunnel::Drop::kSendFailed, std::exchange(failed_sends_, 0));
}

Time Driver::next_deadline() const {
  return lookups_.empty() ? next_refresh_ : loop_.now() + kLookupPollInterval;
}

void Driver::finish(tunnel::End& end) {
  for (tunnel::Session& session : end.sessions()) session.close(os::clock_now());
  nodes_.remember(end.good_nodes());
}

void Driver::refresh(const tunnel::End& end) {
  next_refresh_ = loop_.now() + kRefreshInterval;
  const auto with_port = [this](const std::optional<IpEndpoint>& address) {
    return address ? std::optional(IpEndpoint{address->ip, port()}) : std::nullopt;
  };
  lan_ = with_port(outgoing_address(AF_INET));
  ipv6_ = with_port(outgoing_address(AF_INET6));
  std::erase_if(sockets_,
                [&](const auto& entry) { return entry.first != 0 && !end.uses_socket(entry.first); });
  if (loop_.now() < next_remember_ || end.dht_status().storing == 0) return;
  next_remember_ = loop_.now() + kRememberInterval;
  nodes_.remember(end.good_nodes());
}

void Driver::supply_nodes(tunnel::End& end) {
  const Time now = loop_.now();
  if (now >= next_resolve_ && lookups_.empty() && end.is_in_dht() && end.dht_status().answering == 0) {
    next_resolve_ =
        now + std::exchange(resolve_interval_, std::min(2 * resolve_interval_, kLastResolveInterval));
    end.set_bootstrap(bootstrap_, now);
    std::ranges::transform(nodes_.bootstrap, std::back_inserter(lookups_), resolve_in_background);
  }
  std::erase_if(lookups_, [&](std::future<os::Resolved>& lookup) {
    if (lookup.wait_for(Duration()) != std::future_status::ready) return false;
    for (const os::SocketAddress& node : lookup.get().addresses) {
      if (!node.ipv4() || std::ranges::count(bootstrap_, node.endpoint()) > 0) continue;
      bootstrap_.insert(bootstrap_.begin(), node.endpoint());
      bootstrap_.resize(std::min(bootstrap_.size(), 2 * kMaxDhtNodes));
    }
    end.set_bootstrap(bootstrap_, now);
    return true;
  });
}

}  // namespace relan::reach
