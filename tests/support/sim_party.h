// Simulated players of a keyed room, each of whom can run the room's relay.
#pragma once

#include <list>
#include <set>

#include "core/migration/migrating_transport.h"
#include "support/sim_member.h"

namespace relan::test {

// Real MigratingTransports and relay cores on a seeded network. The DHT is a model: a search finds a running
// relay on the same side of any partition after kSearchTime.
class SimParty {
 public:
  static constexpr Duration kSearchTime = std::chrono::seconds(2);
  static constexpr Duration kRivalTime = std::chrono::seconds(4);

  class Player;

  // What outlasts a player's process.
  struct Computer {
    std::string name;
    Home& home;
    migration::RoomState state;  // as last reported
    Player* player = nullptr;    // the running process
    bool no_direct = false;
    std::set<std::string> dialled;  // the hosts of all URLs
  };

  class Player final : public SimMember {
   public:
    Player(SimRoom& room, Computer& own, const lan::LanNode::Options& options)
        : SimMember(room, options), computer(own) {}

    void run(Time now) override {
      if (!is_dead) SimMember::run(now);
    }
    [[nodiscard]] Time next_deadline() const override {
      return is_dead ? kNever : SimMember::next_deadline();
    }

    migration::MigratingTransport& moves() {
      return dynamic_cast<migration::MigratingTransport&>(transport());
    }

    Computer& computer;
    bool is_dead = false;
  };

  enum class End : uint8_t {
    kQuit,      // leaves the room, and shuts its relay down
    kKilled,    // the system resets the connections
    kPowerCut,  // silence
  };

  explicit SimParty(uint64_t seed = 1);

  // Without `has_udp`, the computer has no direct path.
  Computer& add_computer(std::string name, bool has_udp = true);
  // Each starts a process, and runs until it is ready or has ended.
  Player& host(Computer& computer, bool is_saved = false);
  Player& join(Computer& computer, const link::Invite& invite);
  // Opens the computer's saved room. start() does not wait.
  Player& reopen(Computer& computer) { return await(start(computer, Start::kJoinOrOpen)); }
  using Start = migration::MigratingTransport::Start;
  Player& start(Computer& computer, Start how);
  // A member without the migration protocol, such as a ported game.
  SimMember& join_fixed(Computer& computer, const link::Invite& invite);

  void end(Player& player, End how);
  void set_side(Computer& computer, int side);
  // Returns the new invite.
  link::Invite change_invite(Player& host, const std::vector<room::Index>& removed = {});

  [[nodiscard]] std::vector<Player*> players();  // that are running
  [[nodiscard]] size_t open_relays() const;
  // Returns how the running players differ from one room with a unique address for each, or nothing.
  std::string disorder();

  SimRoom room;

 private:
  class System;
  class Search;
  class Relays;

  struct Relay {
    Relay(Computer& own, migration::RelayInfo own_info, const sim::Options& options, const Time& clock)
        : owner(own), info(std::move(own_info)), opened(clock), network(options, clock) {}

    Computer& owner;
    migration::RelayInfo info;
    Time opened;
    sim::SimNetwork network;
    std::set<std::string> rooms;  // empty once the relay has stopped
    std::map<Computer*, Path> paths;
    bool is_silent = false;
  };

  link::Network network_of(Computer& computer);
  std::unique_ptr<link::Link> dial(Computer& from, const link::Url& url);
  Relay* relay_of(const Computer& owner);
  Relay& start_relay(Computer& owner, uint64_t after);
  Relay* find_relay(const Computer& from, const std::string& name, uint64_t older_than);
  void close_room(Relay& relay, const std::string& name);
  link::Invite new_invite(Computer& computer);
  Player& await(Player& player);

  Random random_;
  SimInternet& internet_;
  std::deque<Computer> computers_;
  std::list<Relay> relays_;
  Path unused_;
  Path nowhere_{.down = true};
};

}  // namespace relan::test
