#include "support/sim_internet.h"

namespace relan::test {

class SimInternet::Socket final : public link::UdpSocket {
 public:
  Socket(SimInternet& internet, Home& own_home, uint8_t machine)
      : home(own_home), internet_(internet), sockets_(internet.sockets_), machine_(machine) {
    sockets_->push_back(this);
  }
  ~Socket() override { std::erase(*sockets_, this); }

  [[nodiscard]] IpEndpoint address() const {
    const Ipv4 ip = home.nat == Nat::kNone ? home.address : ipv4(192, 168, 1, machine_);
    return IpEndpoint::of({ip, static_cast<uint16_t>(5000 + machine_)});
  }

  std::optional<Packet> receive() override {
    if (unread.empty()) return std::nullopt;
    current_ = std::move(unread.front());
    unread.pop_front();
    return Packet{current_.from, current_.data};
  }

  bool send(const IpEndpoint& to, ByteView packet) override {
    require(packet.size() <= room::kMaxUdpPacket);
    internet_.send(*this, to, packet);
    return true;
  }

  std::vector<IpEndpoint> local_addresses() override { return {address()}; }
  [[nodiscard]] Time next_deadline() const override { return unread.empty() ? kNever : Time(); }

  Home& home;
  std::deque<SimInternet::Packet> unread;

 private:
  SimInternet& internet_;
  std::shared_ptr<std::vector<Socket*>> sockets_;
  uint8_t machine_;
  SimInternet::Packet current_;
};

link::Invite SimInternet::invite(uint64_t number) {
  const room::RoomSecret secret(noise(room::RoomSecret::kSize, number));
  return {{.host = "relay.test", .port = 80, .target = "/" + secret.room_name()}, secret};
}

SimInternet::SimInternet(SimRoom& room, uint64_t seed) : room_(room), random_(~seed) { start_udp_relay(); }

Home& SimInternet::add_home(Nat nat) {
  return homes_.emplace_back(Home{nat, ipv4(11, static_cast<uint8_t>(homes_.size() + 1), 0, 2)});
}

link::Network SimInternet::network(Home& home, Path& path) {
  return {room_.dialer(path), [this](MutableBytes bytes) { random_.fill(bytes); },
          [this, &home] { return std::make_unique<Socket>(*this, home, ++machines_); }};
}

void SimInternet::restart_relay() {
  room_.restart_relay();
  start_udp_relay();
}

void SimInternet::start_udp_relay() {
  udp_relay_.emplace(crypto::Key(random_.bytes(crypto::kKeySize)), room::RelayLimits().max_rate);
  room_.relay().set_udp_port({relay_address(),
                              [this](const room::UdpMember& member) { udp_relay_->add(member); },
                              [this](uint64_t id) { udp_relay_->remove(id); }});
}

void SimInternet::run(Time now) {
  while (!flying_.empty() && flying_.begin()->first <= now)
    arrive(flying_.extract(flying_.begin()).mapped(), now);
}

void SimInternet::send(Socket& from, const IpEndpoint& to, ByteView data) {
  Home& home = from.home;
  const Time now = room_.now();
  Packet packet{from.address(), to, copy(data)};
  if (!to.is_public()) {
    for (Socket* socket : *sockets_) {
      if (&socket->home == &home && socket->address() == to) socket->unread.push_back(packet);
    }
    return;
  }
  if (home.nat != Nat::kNone) {
    auto mapping = std::ranges::find_if(home.mappings, [&](const Home::Mapping& one) {
      return one.inside == packet.from && (home.nat != Nat::kSymmetric || one.contacted.front() == to);
    });
    if (mapping == home.mappings.end()) {
      const bool keeps_port = home.keeps_ports && home.nat != Nat::kSymmetric;
      const auto port = keeps_port ? packet.from.port : static_cast<uint16_t>(random_.between(10000, 60000));
      mapping = home.mappings.insert(mapping, {packet.from, port});
    }
    if (std::ranges::count(mapping->contacted, to) == 0) mapping->contacted.push_back(to);
    packet.from = IpEndpoint::of({home.address, mapping->port});
  }
  const size_t size = data.size() + 28;
  home.bytes_sent += size;
  if (home.bytes_per_second > 0 && home.busy_until > now + home.max_queue) return;
  home.busy_until = std::max(home.busy_until, now);
  if (home.bytes_per_second > 0) home.busy_until += Duration(size * 1'000'000 / home.bytes_per_second);
  const auto delay = cross(home, to);
  if (delay && random_.below(1000) < home.copies_per_mille) route(packet, home.busy_until + *delay * 2);
  if (delay && home_at(to) != &home) route(std::move(packet), home.busy_until + *delay);  // no hairpin
}

void SimInternet::route(Packet packet, Time time) {
  if (is_recording) recorded.push_back(packet);
  const Home* home = home_at(packet.to);
  if (const Home* source = home_at(packet.from);
      home != nullptr && source != nullptr && source->side != home->side)
    return;
  const auto delay = home != nullptr ? cross(*home, packet.from) : Duration();
  if (delay) flying_.emplace(time + *delay, std::move(packet));
}

void SimInternet::arrive(const Packet& packet, Time now) {
  if (packet.to == relay_address() && !relay_is_down) {
    relay_bytes += packet.data.size();
    if (const auto output = udp_relay_->handle_packet({packet.from, packet.to}, packet.data, now))
      route({packet.to, output->flow.remote, copy(output->packet)}, now);
  }
  const Home* home = home_at(packet.to);
  if (home == nullptr) return;
  const auto mapping = std::ranges::find(home->mappings, packet.to.port, &Home::Mapping::port);
  const bool is_open =
      mapping != home->mappings.end() && std::ranges::count(mapping->contacted, packet.from) > 0;
  if (home->nat != Nat::kNone && !is_open) return;
  for (Socket* socket : *sockets_) {
    if (&socket->home == home && socket->address() == (is_open ? mapping->inside : packet.to))
      socket->unread.push_back(packet);
  }
}

std::optional<Duration> SimInternet::cross(const Home& home, const IpEndpoint& other_end) {
  if (home.nat == Nat::kNoUdp || home.is_cut || (home.blocks_peers && other_end != relay_address()) ||
      random_.below(1000) < home.loss_per_mille)
    return std::nullopt;
  return home.delay + Duration(random_.below(static_cast<size_t>(home.jitter.count()) + 1));
}

Home* SimInternet::home_at(const IpEndpoint& address) {
  const auto found = std::ranges::find(homes_, address.ipv4(), &Home::address);
  return found == homes_.end() ? nullptr : &*found;
}

}  // namespace relan::test
