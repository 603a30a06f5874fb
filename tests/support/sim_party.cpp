#include "support/sim_party.h"

#include "core/link/failed_link.h"

namespace relan::test {

class SimParty::Relays final : public Node {
 public:
  Relays(SimRoom& /*room*/, std::list<Relay>& relays) : relays_(relays) {}

  void run(Time /*now*/) override {
    for (Relay& relay : relays_) {
      if (!relay.is_silent) relay.network.run();
    }
  }

  [[nodiscard]] Time next_deadline() const override {
    Time next = kNever;
    for (const Relay& relay : relays_)
      next = std::min(next, relay.is_silent ? kNever : relay.network.next_deadline());
    return next;
  }

 private:
  std::list<Relay>& relays_;
};

class SimParty::Search final : public link::Tunnel {
 public:
  Search(SimParty& party, Computer& computer, std::string name)
      : party_(party), computer_(computer), name_(std::move(name)) {}

  Tunnel::Search request() override {
    const Time now = party_.room.now();
    started_ = std::min(started_, now);
    const Relay* relay = party_.find_relay(computer_, name_, older_than_);
    if (relay == nullptr || now < std::max(started_, relay->opened) + kSearchTime) return {};
    return {.address = relay->info.addresses.front()};
  }
  [[nodiscard]] std::optional<Route> route() const override { return std::nullopt; }
  void set_rank_limit(uint64_t older_than) override { older_than_ = older_than; }
  void yield_to_datagrams() override {}
  void note(Event /*event*/) override {}

 private:
  SimParty& party_;
  Computer& computer_;
  std::string name_;
  uint64_t older_than_ = room::kAnyRank;
  Time started_ = kNever;
};

class SimParty::System final : public migration::HostSystem {
 public:
  System(SimParty& party, Computer& computer) : party_(party), computer_(computer) {}

  std::optional<IpEndpoint> open_room(const room::RoomSecret& secret, uint64_t after) override {
    Relay* relay = party_.relay_of(computer_);
    if (relay == nullptr) relay = &party_.start_relay(computer_, after);
    relay->rooms.insert(secret.room_name());
    return relay->info.addresses.front();
  }

  void close_room(const room::RoomSecret& secret) override { party_.close_room(own(), secret.room_name()); }
  [[nodiscard]] migration::RelayInfo own_relay() const override { return own().info; }

  [[nodiscard]] bool has_rival(const room::RoomSecret& secret) const override {
    return party_.room.now() >= own().opened + kRivalTime &&
           party_.find_relay(computer_, secret.room_name(), own().info.rank) != nullptr;
  }

  std::shared_ptr<link::Tunnel> make_tunnel(const room::RoomSecret& secret, bool is_thorough) override {
    return is_thorough ? std::make_shared<Search>(party_, computer_, secret.room_name()) : nullptr;
  }

  void handle_state(const migration::RoomState& state) override { computer_.state = state; }
  void handle_event(Event /*event*/) override {}

 private:
  [[nodiscard]] Relay& own() const {
    Relay* relay = party_.relay_of(computer_);
    require(relay != nullptr);
    return *relay;
  }

  SimParty& party_;
  Computer& computer_;
};

SimParty::SimParty(uint64_t seed)
    : room({.seed = seed}), random_(seed), internet_(room.add<SimInternet>(seed)) {
  room.add<Relays>(relays_);
}

SimParty::Computer& SimParty::add_computer(std::string name, bool has_udp) {
  return computers_.emplace_back(Computer{std::move(name),
                                          internet_.add_home(has_udp ? Nat::kNone : Nat::kNoUdp),
                                          {.key = crypto::Key(random_.bytes(crypto::kKeySize))}});
}

link::Network SimParty::network_of(Computer& computer) {
  link::Network network = internet_.network(computer.home, unused_);
  network.direct = !computer.no_direct;
  network.dialer = [this, &computer](const link::Url& url) { return dial(computer, url); };
  return network;
}

std::unique_ptr<link::Link> SimParty::dial(Computer& from, const link::Url& url) {
  const room::JoinRequest request = room::parse_request(url.target);
  from.dialled.insert(url.host);
  for (Relay& relay : relays_) {
    if (relay.info.addresses.front().port != url.port) continue;
    if (relay.is_silent || relay.owner.home.side != from.home.side) return relay.network.dial(nowhere_, url);
    if (!relay.rooms.contains(request.room) || relay.info.rank >= request.older_than) break;
    Path& path = relay.paths[&from];
    path.shape.delay = &from == &relay.owner ? Duration(50) : from.home.delay + relay.owner.home.delay;
    path.down = false;
    return relay.network.dial(path, url);
  }
  return std::make_unique<link::FailedLink>(link::Failure{link::Failure::Kind::kUnreachable, "refused"});
}

SimParty::Relay* SimParty::relay_of(const Computer& owner) {
  const auto found = std::ranges::find_if(
      relays_, [&](const Relay& relay) { return &relay.owner == &owner && !relay.rooms.empty(); });
  return found == relays_.end() ? nullptr : &*found;
}

// The computers' clocks differ by up to a minute.
SimParty::Relay& SimParty::start_relay(Computer& owner, uint64_t after) {
  const auto clock = static_cast<uint64_t>(room.now().time_since_epoch().count()) + random_.below(60'000'000);
  const auto address = IpEndpoint::of({owner.home.address, static_cast<uint16_t>(9000 + relays_.size())});
  return relays_.emplace_back(
      owner, migration::RelayInfo{std::max(clock, after + 1 + random_.below(1000)), {address}},
      sim::Options{.seed = random_.next()}, room.clock());
}

SimParty::Relay* SimParty::find_relay(const Computer& from, const std::string& name, uint64_t older_than) {
  Relay* newest = nullptr;
  for (Relay& relay : relays_) {
    if (relay.rooms.contains(name) && relay.owner.home.side == from.home.side && relay.info.rank < older_than)
      newest = &relay;
  }
  return newest;
}

void SimParty::close_room(Relay& relay, const std::string& name) {
  relay.rooms.erase(name);
  if (relay.rooms.empty()) return relay.network.relay().close_all(room.now());
  relay.network.relay().dismiss([&](const room::MemberState& member) { return member.room->name == name; },
                                room.now());
}

link::Invite SimParty::new_invite(Computer& computer) {
  const room::RoomSecret secret(random_.bytes(room::RoomSecret::kSize));
  Relay* relay = relay_of(computer);
  if (relay == nullptr) relay = &start_relay(computer, 0);
  relay->rooms.insert(secret.room_name());
  return link::Invite::hosted(secret, relay->info.addresses);
}

SimParty::Player& SimParty::host(Computer& computer, bool is_saved) {
  computer.state = {.invite = new_invite(computer), .key = computer.state.key};
  if (is_saved) computer.state.label = {.name = "friday"};
  return await(start(computer, Start::kOpen));
}

SimParty::Player& SimParty::join(Computer& computer, const link::Invite& invite) {
  computer.state = {.invite = invite, .key = computer.state.key};
  return await(start(computer, Start::kJoin));
}

SimParty::Player& SimParty::start(Computer& computer, Start how) {
  const link::Invite& invite = computer.state.invite;
  lan::LanNode::Options options{network_of(computer), invite, computer.name};
  options.network.tunnel = std::make_shared<Search>(*this, computer, invite.secret.value().room_name());
  options.make_transport = [&](const link::Network& network, const link::Invite& /*invite*/,
                               const transport::ConnectionOptions& connection, Time now) {
    return std::make_unique<migration::MigratingTransport>(
        std::make_shared<System>(*this, computer),
        migration::MigratingTransport::Options{network, connection, computer.state, how, invite.addresses},
        now);
  };
  computer.player = &room.add<Player>(computer, options);
  return *computer.player;
}

SimMember& SimParty::join_fixed(Computer& computer, const link::Invite& invite) {
  lan::LanNode::Options options{network_of(computer), invite, computer.name};
  options.network.tunnel = std::make_shared<Search>(*this, computer, invite.secret.value().room_name());
  SimMember& member = room.add<SimMember>(options);
  require(room.run_until([&] { return member.node().is_ready(); }));
  return member;
}

SimParty::Player& SimParty::await(Player& player) {
  require(room.run_until([&] { return player.node().is_ready() || player.node().has_ended(); }));
  return player;
}

void SimParty::end(Player& player, End how) {
  Computer& computer = player.computer;
  if (how == End::kQuit) {
    player.node().leave(room.now());
    // A simulated link has no timeout for closing, so a player who is cut off while joining would never end.
    std::ignore = room.run_until([&] { return player.node().has_ended(); }, std::chrono::seconds(60));
  }
  player.is_dead = true;
  computer.player = nullptr;
  for (Relay& relay : relays_) {
    const bool is_own = &relay.owner == &computer && !relay.rooms.empty();
    for (auto& [client, path] : relay.paths) {
      if (how == End::kQuit || (!is_own && client != &computer)) continue;
      how == End::kKilled ? path.cut() : path.go_down();
      path.wires.clear();  // so that set_side() does not restore them
    }
    if (!is_own) continue;
    relay.rooms.clear();
    relay.is_silent = how == End::kPowerCut;
    if (how == End::kQuit) relay.network.relay().close_all(room.now());
  }
}

void SimParty::set_side(Computer& computer, int side) {
  computer.home.side = side;
  for (Relay& relay : relays_) {
    for (auto& [client, path] : relay.paths)
      client->home.side == relay.owner.home.side ? path.restore(/*with_old_wires=*/true) : path.go_down();
  }
}

link::Invite SimParty::change_invite(Player& host, const std::vector<room::Index>& removed) {
  link::Invite invite = new_invite(host.computer);
  host.moves().change_invite(invite, removed, room.now());
  return invite;
}

std::vector<SimParty::Player*> SimParty::players() {
  std::vector<Player*> running;
  for (const Computer& computer : computers_) {
    if (computer.player != nullptr && !computer.player->node().has_ended())
      running.push_back(computer.player);
  }
  return running;
}

size_t SimParty::open_relays() const {
  return static_cast<size_t>(
      std::ranges::count_if(relays_, [](const Relay& one) { return !one.rooms.empty(); }));
}

std::string SimParty::disorder() {
  std::map<room::Index, std::string> names;
  for (Player* player : players()) {
    if (!player->transport().in_room() || player->transport().failure())
      return player->computer.name + " is out";
    if (!names.emplace(player->transport().index(), player->computer.name).second)
      return player->computer.name + " has the address of " + names[player->transport().index()];
  }
  if (open_relays() > 1) {
    std::string text = "open relays and their ranks:";
    for (const Relay& relay : relays_) {
      if (!relay.rooms.empty()) text += " " + relay.owner.name + "=" + std::to_string(relay.info.rank);
    }
    return text;
  }
  for (Player* player : players()) {
    const lan::Directory& directory = player->stack().directory();
    std::map<room::Index, std::string> seen{{player->transport().index(), player->computer.name}};
    for (const auto& [index, entry] : directory.entries()) seen[index] = entry.away ? "away" : entry.name;
    if (seen == names) continue;
    std::string text = player->computer.name + " (" + directory.name() + ") sees";
    for (const auto& [index, name] : seen) text += " " + std::to_string(index) + "=" + name;
    return text;
  }
  return {};
}

}  // namespace relan::test
