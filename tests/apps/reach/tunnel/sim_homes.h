// Tunnel ends behind simulated NATs, with a simulated DHT, on a fake clock.
#pragma once

#include <list>
#include <map>

#include "apps/reach/tunnel/guest.h"
#include "apps/reach/tunnel/host.h"
#include "platform/tls/digest.h"
#include "support/bytes.h"
#include "support/sim_dht.h"

namespace relan::tunnel::sim {

enum class Router : uint8_t { kCone, kSymmetric, kMapping, kNoUdp };

// One machine and its router. A NAT forgets a flow after 30 s without an outgoing packet.
struct Home {
  static constexpr Duration kNatTimeout = std::chrono::seconds(30);
  static constexpr Duration kDelay = std::chrono::milliseconds(20);
  static constexpr uint16_t kFirstPort = 40000;  // of socket 0

  struct Flow {
    uint16_t socket = 0;
    Time expires;
  };

  Guest& guest() { return static_cast<Guest&>(*end); }
  Host& host() { return static_cast<Host&>(*end); }

  Router router = Router::kCone;
  Ipv4 address;
  std::unique_ptr<End> end;
  bool wants_tunnel = false;
  std::optional<uint64_t> rank;                         // as in Contact
  std::map<std::pair<uint16_t, Endpoint>, Flow> flows;  // by public port and remote endpoint
  std::map<std::pair<uint16_t, Endpoint>, uint16_t>
      ports;                     // a symmetric NAT's, by socket and remote endpoint
  std::vector<Bytes> datagrams;  // received through a tunnel
  size_t packets_sent = 0;       // not counting those for the DHT
  size_t dht_bytes_sent = 0;
};

class Homes {
 public:
  struct Packet {
    Endpoint from;
    Endpoint to;
    Bytes data;
  };

  explicit Homes(const test::SimDht::Options& options = {}) : dht(options), random_(options.seed) {}

  Home& add_host(Router router) { return add(router, /*is_host=*/true); }
  Home& add_guest(Router router) { return add(router, /*is_host=*/false); }

  void renumber(Home& home) {
    home.address.value += 1;
    home.flows.clear();
    home.ports.clear();
  }

  void inject(Packet packet) { flying_.emplace(now, std::move(packet)); }

  // Returns false if the condition did not become true within the limit.
  bool run_until(const std::function<bool()>& condition, Duration limit) {
    for (const Time end = now + limit; !condition();) {
      if (now >= end) return false;
      step(end);
    }
    return true;
  }
  void run_for(Duration time) {
    run_until([] { return false; }, time);
  }

  // Whether both ends have the guest's session, and hear each other.
  [[nodiscard]] bool are_connected(Home& host, Home& guest) const {
    const Session* near = guest.guest().session();
    const Session* far = near == nullptr ? nullptr : host.end->find(near->id());
    return far != nullptr && near->is_alive(now) && far->is_alive(now);
  }

  test::SimDht dht;
  Time now = Time(std::chrono::hours(1));
  size_t loss_percent = 0;
  std::vector<Packet>* recording = nullptr;  // gets the packets between homes

 private:
  Home& add(Router router, bool is_host) {
    Home& home = homes_.emplace_back(Home{router, ipv4(11, static_cast<uint8_t>(homes_.size() + 1), 0, 2)});
    Setup setup{room::RoomSecret(test::noise(room::RoomSecret::kSize)),
                [this](MutableBytes bytes) { random_.fill(bytes); }, link::sha1,
                [this, &home](const Path& path, ByteView packet) { send(home, path, packet); }};
    if (is_host) home.end = std::make_unique<Host>(setup, now);
    if (!is_host) home.end = std::make_unique<Guest>(setup);
    home.wants_tunnel = !is_host;
    home.end->set_bootstrap(dht.bootstrap(), now);
    return home;
  }

  void step(Time limit) {
    for (Home& home : homes_) {
      if (home.wants_tunnel) home.guest().want(now);
      if (home.wants_tunnel) home.guest().set_rank_limit(home.rank);
      Contact local{.rank = home.rank};
      if (home.router == Router::kMapping) local.mapped = IpEndpoint::of({home.address, Home::kFirstPort});
      home.end->set_local(local);
      home.end->run(now);
      home.end->flush(now);
      limit = std::min(limit, home.end->next_deadline());
      require(home.end->next_deadline() > now);  // or the real loop would spin
    }
    now = flying_.empty() ? limit : std::min(limit, flying_.begin()->first);
    while (!flying_.empty() && flying_.begin()->first <= now)
      arrive(flying_.extract(flying_.begin()).mapped());
  }

  void send(Home& home, const Path& path, ByteView data) {
    require(data.size() <= Session::kMaxPacket);
    data.front() == 'd' ? home.dht_bytes_sent += data.size() : ++home.packets_sent;
    if (home.router == Router::kNoUdp) return;
    const Endpoint to{path.remote.ipv4().value(), path.remote.port};
    auto port = static_cast<uint16_t>(Home::kFirstPort + path.socket);
    if (home.router == Router::kSymmetric) {
      uint16_t& chosen = home.ports[{path.socket, to}];
      if (home.flows[{chosen, to}].expires <= now)
        chosen = static_cast<uint16_t>(random_.between(1024, 65535));
      port = chosen;
    }
    home.flows[{port, to}] = {path.socket, now + Home::kNatTimeout};
    if (random_.below(100) < loss_percent) return;
    const Endpoint from{home.address, port};
    if (auto answer = dht.answer(IpEndpoint::of(from), path.remote, data, now)) {
      flying_.emplace(now + dht.delay(path.remote), Packet{to, from, std::move(*answer)});
    } else if (data.front() != 'd') {
      const auto sent = flying_.emplace(now + 2 * Home::kDelay, Packet{from, to, test::copy(data)});
      if (recording != nullptr) recording->push_back(sent->second);
    }
  }

  void arrive(const Packet& packet) {
    const auto home = std::ranges::find(homes_, packet.to.address, &Home::address);
    if (home == homes_.end()) return;
    const auto flow = home->flows.find({packet.to.port, packet.from});
    const bool is_open = flow != home->flows.end() && now < flow->second.expires;
    if (!is_open && (home->router != Router::kMapping || packet.to.port != Home::kFirstPort)) return;
    const Path path{is_open ? flow->second.socket : uint16_t{0}, IpEndpoint::of(packet.from)};
    if (const auto received = home->end->handle_packet(path, packet.data, now))
      home->datagrams.push_back(test::copy(received->datagram.data));
  }

  test::Random random_;
  std::list<Home> homes_;
  std::multimap<Time, Packet> flying_;
};

}  // namespace relan::tunnel::sim
