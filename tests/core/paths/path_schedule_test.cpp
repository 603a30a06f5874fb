// Seeded schedules of loss, reordering, duplication, path changes and cuts in a keyed room: no datagram
// arrives twice or altered, no stream loses a byte, and every pair ends on its best path.
#include <gtest/gtest.h>

#include <set>

#include "support/schedules.h"
#include "support/sim_member.h"

namespace relan::test::path_schedule_test {
namespace {

using namespace std::chrono_literals;

class Schedule {
 public:
  explicit Schedule(uint64_t seed)
      : random_(seed), room_({.seed = seed}), internet_(room_.add<SimInternet>(seed)) {
    for (size_t i = random_.between(2, 4); i > 0; --i) {
      const Nat nat = random_.pick({Nat::kNone, Nat::kCone, Nat::kCone, Nat::kSymmetric, Nat::kNoUdp});
      Home& home = internet_.add_home(nat);
      home.delay = Duration(random_.between(500, 80'000));
      players_.push_back({&home, &room_.add<SimMember>("p" + std::to_string(i), internet_, home)});
    }
    room_.run_for(500ms);
    for (size_t i = 0; i < players_.size(); ++i)
      players_[i].stream = &players_[i].member->connect(1000, {next_of(i).address(), 80});
  }

  void step() {
    Player& player = players_[random_.below(players_.size())];
    if (random_.one_in(3)) disturb(*player.home, player.member->path());
    for (size_t i = random_.below(12); i > 0; --i) {
      send(players_[random_.below(players_.size())]);
      room_.run_for(Duration(random_.below(25'000)));
    }
    if (random_.one_in(10)) room_.run_for(Duration(random_.below(2'000'000)));
    if (room_.now() - last_mended_ > 10s) mend(2s);
  }

  // Returns the number of datagrams that arrived.
  size_t finish() {
    mend(35s);
    size_t arrived = 0;
    for (size_t i = 0; i < players_.size(); ++i) {
      check_datagrams(*players_[i].member);
      arrived += players_[i].member->datagrams.size();
      const auto& sockets = next_of(i).sockets;
      EXPECT_EQ(sockets.back().received, players_[i].written);
      for (const Player& other : players_) {
        if (&other != &players_[i]) check_path(players_[i], other);
      }
    }
    return arrived;
  }

 private:
  struct Player {
    Home* home = nullptr;
    SimMember* member = nullptr;
    SimMember::Socket* stream = nullptr;  // to the next player
    Bytes written;
  };

  SimMember& next_of(size_t i) { return *players_[(i + 1) % players_.size()].member; }

  void disturb(Home& home, Path& path) {
    switch (random_.below(11)) {
      case 0: home.loss_per_mille = random_.pick<size_t>({0, 10, 100, 400}); break;
      case 1: home.jitter = Duration(random_.below(100'000)); break;
      case 2: home.copies_per_mille = random_.below(300); break;
      case 3: home.is_cut = !home.is_cut; break;
      case 4: home.blocks_peers = !home.blocks_peers; break;
      case 5: internet_.relay_is_down = !internet_.relay_is_down; break;
      case 6: ++home.address.value; [[fallthrough]];
      case 7: home.remap(); break;
      case 8: path.cut(); break;
      case 9: path.go_down(); break;
      default: path.restore(random_.one_in(2));
    }
  }

  void mend(Duration time) {
    internet_.relay_is_down = false;
    for (Player& player : players_) {
      player.home->is_cut = player.home->blocks_peers = false;
      player.home->loss_per_mille = 0;
      player.home->jitter = {};
      player.member->path().restore(true);
    }
    room_.run_for(time);
    last_mended_ = room_.now();
  }

  void send(Player& player) {
    const size_t size = random_.below(random_.one_in(8) ? 12'000 : 200);
    if (random_.one_in(4)) {
      const Bytes data = random_.bytes(size);
      player.member->write(*player.stream, data);
      player.written.insert(player.written.end(), data.begin(), data.end());
      return;
    }
    const Ipv4 to =
        random_.one_in(3) ? kLimitedBroadcast : players_[random_.below(players_.size())].member->address();
    player.member->send(1, {to, 2}, join({Writer<4>().u32(sent_).view(), noise(size, sent_ + 1)}));
    ++sent_;
  }

  static void check_datagrams(const SimMember& member) {
    std::set<uint32_t> numbers;
    for (const SimMember::Datagram& datagram : member.datagrams) {
      const uint32_t number = Reader(datagram.data).u32();
      EXPECT_TRUE(numbers.insert(number).second) << "twice: " << number;
      EXPECT_TRUE(std::ranges::equal(ByteView(datagram.data).subspan(4),
                                     noise(datagram.data.size() - 4, number + 1)));
    }
  }

  void check_path(const Player& from, const Player& to) {
    using paths::PathKind;
    const auto either = [&](Nat nat) { return from.home->nat == nat || to.home->nat == nat; };
    PathKind best = either(Nat::kSymmetric) && !either(Nat::kNone) ? PathKind::kRelayUdp : PathKind::kDirect;
    if (either(Nat::kNoUdp)) best = PathKind::kRelayTcp;
    EXPECT_EQ(from.member->transport().path_to(to.member->transport().index(), room_.now()).route.kind, best);
    EXPECT_EQ(from.member->transport().drops()[room::Drop::kPeerUntrusted], 0U);
  }

  Random random_;
  SimRoom room_;
  SimInternet& internet_;
  std::vector<Player> players_;
  Time last_mended_ = room_.now();
  uint32_t sent_ = 0;
};

TEST(PathSchedules, DeliverNoDatagramTwiceAndLoseNoStreamByte) {
  const uint64_t count = schedule_count(200);
  size_t arrived = 0;
  for (uint64_t seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Schedule schedule(seed);
    for (int i = 0; i < 80; ++i) schedule.step();
    arrived += schedule.finish();
  }
  EXPECT_GT(arrived, 100 * count);
}

}  // namespace
}  // namespace relan::test::path_schedule_test
