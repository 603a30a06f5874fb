// Seeded schedules of joins, deaths and partitions. Each must end with one room, and no address used twice.
#include <gtest/gtest.h>

#include "support/schedules.h"
#include "support/sim_party.h"

namespace relan::test::migration_schedule_test {
namespace {

using std::chrono::milliseconds;
using std::chrono::seconds;
using Computer = SimParty::Computer;
using Player = SimParty::Player;

class Schedule {
 public:
  explicit Schedule(uint64_t seed) : party_(seed), random_(~seed), is_saved_(random_.below(2) == 0) {
    for (const char* name : {"ann", "bob", "cat", "dan", "eve", "fay"})
      computers_.push_back(&party_.add_computer(name, /*has_udp=*/random_.below(4) != 0));
    invite_ = party_.host(*computers_[0], is_saved_).computer.state.invite;
    for (size_t i = 1; i < 3; ++i) party_.join(*computers_[i], invite_);
    party_.room.run_for(seconds(1));
  }

  void run() {
    for (size_t step = 0; step < 10; ++step) {
      act(*computers_[random_.below(computers_.size())]);
      party_.room.run_for(milliseconds(random_.below(random_.pick<size_t>({200, 6000, 45000}))));
    }
    note("the network heals");
    for (Computer* computer : computers_) party_.set_side(*computer, 0);
    party_.room.run_for(seconds(40));
    ASSERT_TRUE(party_.room.run_until([&] { return party_.disorder().empty(); }, seconds(60)))
        << party_.disorder() << "\n"
        << history_;
    party_.room.run_for(seconds(20));
    ASSERT_EQ(party_.disorder(), "");
    expect_streams_between_all();
  }

 private:
  void act(Computer& computer) {
    if (random_.below(3) == 0) {
      std::string far;
      for (Computer* one : computers_) {
        party_.set_side(*one, static_cast<int>(random_.below(2)));
        if (one->home.side != 0) far += " " + one->name;
      }
      note("cut off" + far);
    } else if (computer.player != nullptr && !computer.player->node().has_ended()) {
      const size_t how = random_.below(3);
      note(computer.name + std::array{" quits", " is killed", " loses power"}.at(how));
      party_.end(*computer.player, static_cast<SimParty::End>(how));
    } else if (computer.state.label) {
      note(computer.name + " reopens");
      party_.start(computer, SimParty::Start::kJoinOrOpen);
    } else {
      computer.state = {.invite = invite_, .key = crypto::Key(random_.bytes(crypto::kKeySize))};
      note(computer.name + " joins");
      party_.start(computer, SimParty::Start::kJoin);
    }
  }

  void note(const std::string& event) {
    const auto time = std::chrono::floor<milliseconds>(party_.room.now().time_since_epoch());
    history_ += std::to_string(time.count()) + " ms: " + event + "\n";
  }

  void expect_streams_between_all() {
    const std::vector<Player*> players = party_.players();
    for (Player* from : players) {
      for (Player* to : players) {
        if (from != to) from->write(from->connect(5000, {to->address(), 80}), bytes_of(to->computer.name));
      }
    }
    party_.room.run_for(seconds(2));
    for (Player* player : players) {
      const auto is_for_us = [&](const auto& socket) {
        return text_of(socket.received) == player->computer.name;
      };
      EXPECT_EQ(std::ranges::count_if(player->sockets, is_for_us), std::ssize(players) - 1)
          << player->computer.name;
    }
  }

  SimParty party_;
  Random random_;
  bool is_saved_;
  std::vector<Computer*> computers_;
  link::Invite invite_;
  std::string history_;  // for the report of a failure
};

// A peer's stale presence, an opener whose clock is behind the founder's, and a host that dies before
// greeting.
TEST(MigrationSchedules, ThatOnceFailed) {
  for (const uint64_t seed : {126U, 188U, 319U, 367U, 5957U}) EXPECT_NO_THROW(Schedule(seed).run()) << seed;
}

TEST(MigrationSchedules, EndWithOneRoomAndNoAddressUsedTwice) {
  for (uint64_t seed = 1; seed <= schedule_count(100); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    EXPECT_NO_THROW(Schedule(seed).run());
  }
}

}  // namespace
}  // namespace relan::test::migration_schedule_test
