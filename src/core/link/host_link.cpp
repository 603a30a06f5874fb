#include "core/link/host_link.h"

#include <algorithm>

#include "core/bytes/text.h"
#include "core/link/failed_link.h"
#include "core/room/protocol.h"

namespace relan::link {
namespace {

// A tunnel runs on another thread, and is polled at this interval while a link waits for it.
constexpr Duration kTunnelPollInterval = std::chrono::milliseconds(20);
// The most connections that one link tries: the invite's addresses, those from the DHT, and tunnels.
constexpr size_t kMaxHostAttempts = 8;

class HostLink final : public Link {
 public:
  HostLink(const Network& network, const std::vector<IpEndpoint>& addresses, Url url)
      : dialer_(network.dialer), tunnel_(network.tunnel), url_(std::move(url)) {
    // Another relay may listen at the host's LAN address in our own home, and must not create the room.
    url_.target += url_.target.find('?') == std::string::npos ? "?create=0" : "&create=0";
    if (tunnel_) tunnel_->note(Tunnel::Event::kDialling);
    for (const IpEndpoint& address : addresses) dial(address);
    if (std::ranges::any_of(addresses, &IpEndpoint::is_public)) head_start_ = kPublicHeadStart;
  }

  [[nodiscard]] State state() const override {
    if (link_) return link_->state();
    return attempts_.empty() ? State::kClosed : State::kConnecting;
  }
  [[nodiscard]] const std::optional<Failure>& failure() const override {
    return link_ ? link_->failure() : failure_;
  }

  std::optional<ByteView> receive() override {
    if (link_) return link_->receive();
    for (Attempt& attempt : attempts_) {
      const auto message = attempt.link->receive();
      if (!message) continue;
      // A hosted room is keyed, so a server that starts with anything else is a stranger's.
      if (Reader(*message).u8() != static_cast<uint8_t>(room::Type::kChallenge)) {
        attempt.link = std::make_unique<FailedLink>(Failure{Failure::Kind::kNotARelay});
        continue;
      }
      link_ = std::move(attempt.link);
      if (attempt.route) host_ = attempt.route->host;
      attempts_.clear();
      if (tunnel_)
        tunnel_->note(host_ ? Tunnel::Event::kOpenedThroughTunnel : Tunnel::Event::kOpenedDirectly);
      return message;
    }
    return std::nullopt;
  }

  [[nodiscard]] Time last_received() const override { return link_ ? link_->last_received() : Time(); }
  [[nodiscard]] bool has_space() const override { return link_ && link_->has_space(); }
  void send(ByteView message) override { link_->send(message); }

  void flush() override {
    if (link_) link_->flush();
    for (const Attempt& attempt : attempts_) attempt.link->flush();
  }

  void ping() override {
    if (link_) link_->ping();
  }
  std::optional<Duration> take_rtt() override { return link_ ? link_->take_rtt() : std::nullopt; }

  bool yield_to_datagrams() override {
    if (host_) tunnel_->yield_to_datagrams();
    return host_.has_value();
  }

  [[nodiscard]] std::vector<IpEndpoint> relay_addresses() const override {
    if (host_) return {*host_};
    return link_ ? link_->relay_addresses() : std::vector<IpEndpoint>();
  }

  void close() override {
    if (link_) link_->close();
    attempts_.clear();
  }

  void handle_timeout(Time now) override {
    if (link_) return link_->handle_timeout(now);
    if (attempts_.empty()) return;
    started_ = std::min(started_, now);
    next_poll_ = now + kTunnelPollInterval;
    for (const Attempt& attempt : attempts_) attempt.link->handle_timeout(now);
    const Tunnel::Search search = tunnel_ ? follow_tunnel(now) : Tunnel::Search();
    const bool is_over = now >= started_ + (search.is_hopeless ? kHopelessTimeout : kHostTimeout) ||
                         (!tunnel_ && all_failed());
    if (is_over) fail(search.obstacle);
  }

  [[nodiscard]] Time next_deadline() const override {
    if (link_) return link_->next_deadline();
    if (attempts_.empty()) return kNever;
    Time next = tunnel_ || all_failed() || started_ == kNever ? next_poll_ : started_ + kHostTimeout;
    for (const Attempt& attempt : attempts_) {
      if (!has_failed(attempt)) next = std::min(next, attempt.link->next_deadline());
    }
    return next;
  }

 private:
  struct Attempt {
    std::unique_ptr<Link> link;
    IpEndpoint address;
    std::optional<Tunnel::Route> route;  // set for an attempt through a tunnel
  };

  static bool has_failed(const Attempt& attempt) { return attempt.link->state() == State::kClosed; }
  [[nodiscard]] bool all_failed() const { return std::ranges::all_of(attempts_, has_failed); }

  void dial(const IpEndpoint& address, const std::optional<Tunnel::Route>& route = std::nullopt) {
    const auto is_same = [&](const Attempt& one) {
      return route ? one.route && one.route->session == route->session : one.address == address;
    };
    if (attempts_.size() == kMaxHostAttempts || std::ranges::any_of(attempts_, is_same)) return;
    attempts_.push_back({dialer_(Invite::url_at(url_, address)), address, route});
  }

  Tunnel::Search follow_tunnel(Time now) {
    if (const auto route = tunnel_->route(); route && route->is_alive) dial(route->tcp, route);
    if (now < started_ + head_start_ && !all_failed()) return {};
    Tunnel::Search search = tunnel_->request();
    if (search.address) dial(*search.address);
    return search;
  }

  // A refusal is final only if no address gave another answer, because a stranger may have one of them.
  void fail(const std::string& obstacle) {
    const auto is_refused = [](const Attempt& one) {
      return one.link->failure() && one.link->failure()->kind == Failure::Kind::kRefused;
    };
    if (!tunnel_ && std::ranges::all_of(attempts_, is_refused)) {
      failure_ = attempts_.front().link->failure();
    } else {
      std::string detail = "no address in the invite leads to the room";
      if (const auto refused = std::ranges::find_if(attempts_, is_refused); refused != attempts_.end())
        detail += " (a relay answered that " + refused->link->failure()->detail + ")";
      detail += tunnel_
                    ? ". " + obstacle
                    : ". Only 'relan join' and 'relan ipx' look for the host in the DHT, and only without "
                      "--no-direct.";
      failure_ = Failure{.kind = Failure::Kind::kUnreachable, .detail = detail, .is_host = true};
    }
    attempts_.clear();
  }

  Dialer dialer_;
  std::shared_ptr<Tunnel> tunnel_;
  Url url_;
  Duration head_start_ = kPrivateHeadStart;
  Time started_ = kNever;
  Time next_poll_;
  std::vector<Attempt> attempts_;  // empty once one has opened, or the link has closed
  std::unique_ptr<Link> link_;
  std::optional<IpEndpoint> host_;  // set if link_ is through a tunnel
  std::optional<Failure> failure_;
};

// A link through a tunnel names the tunnel's far end as the relay's address. This socket sends the packets
// for that address into the tunnel, so the relay's UDP port works as for any other link.
class TunnelSocket final : public UdpSocket {
 public:
  TunnelSocket(std::unique_ptr<UdpSocket> socket, std::shared_ptr<Tunnel> tunnel)
      : socket_(std::move(socket)), tunnel_(std::move(tunnel)) {}

  std::optional<Packet> receive() override {
    auto packet = socket_->receive();
    const auto route = packet && packet->from.is_loopback() ? tunnel_->route() : std::nullopt;
    if (route && packet->from == route->udp) packet->from = route->host;
    return packet;
  }

  bool send(const IpEndpoint& to, ByteView packet) override {
    const auto route = tunnel_->route();
    return socket_->send(route && to == route->host ? route->udp : to, packet);
  }

  std::vector<IpEndpoint> local_addresses() override {
    std::vector<IpEndpoint> addresses = socket_->local_addresses();
    if (!addresses.empty()) port_ = addresses.front().port;
    return addresses;
  }

  // The relay sees only the tunnel, and cannot report our address. Most routers keep a socket's port.
  [[nodiscard]] std::optional<IpEndpoint> likely_public_address() const override {
    const auto route = tunnel_->route();
    if (!route || !route->public_ip) return std::nullopt;
    return IpEndpoint{route->public_ip->ip, port_};
  }

  [[nodiscard]] Time next_deadline() const override { return socket_->next_deadline(); }

 private:
  std::unique_ptr<UdpSocket> socket_;
  std::shared_ptr<Tunnel> tunnel_;
  uint16_t port_ = 0;
};

}  // namespace

Dialer dialer_for(const Network& network, const Invite& invite) {
  if (!kHasUdp || !invite.is_hosted()) return network.dialer;
  return [network, addresses = invite.addresses](const Url& url) {
    return std::make_unique<HostLink>(network, addresses, url);
  };
}

std::unique_ptr<UdpSocket> open_udp_for(const Network& network, const Invite& invite) {
  auto socket = invite.secret && network.open_udp ? network.open_udp() : nullptr;
  if (!kHasUdp || !socket || !invite.is_hosted() || !network.tunnel) return socket;
  return std::make_unique<TunnelSocket>(std::move(socket), network.tunnel);
}

}  // namespace relan::link
