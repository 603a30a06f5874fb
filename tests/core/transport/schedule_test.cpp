// Thousands of seeded schedules of joins, sends, cuts and resumes: order holds, and nothing is lost or
// repeated.
#include <gtest/gtest.h>

#include <deque>
#include <map>
#include <set>

#include "core/bytes/reader.h"
#include "core/transport/peer_transport.h"
#include "support/schedules.h"
#include "support/sim_internet.h"

namespace relan::test::schedule_test {
namespace {

using namespace std::chrono_literals;
using room::Class;

// A message's payload starts with its position in the schedule's list.
struct Sent {
  struct Life* from = nullptr;
  Class message_class = Class::kOrdered;
  room::Index to = room::kEveryone;
  uint8_t to_member = 0;  // who had the index `to`, as far as the sender knew
  size_t size = 0;
  std::vector<const Life*> due;  // the recipients that were in the sender's roster
};

// One membership, from RoomEntered to RoomExited.
struct Life {
  uint8_t member = 0;
  room::Index index = 0;
  bool lost = false;  // the membership ended involuntarily
  bool over = false;
  std::vector<uint32_t> heard;
  std::vector<std::pair<uint32_t, uint8_t>> heard_beside;  // each message, with each peer at the time
};

class Member : public Node {
 public:
  Member(SimRoom& room, const Shape& shape, uint8_t number, std::deque<Life>& lives, bool keyed)
      : path{shape},
        membership({room.dialer(path),
                    [random = Random(number)](MutableBytes bytes) mutable { random.fill(bytes); }},
                   keyed ? SimInternet::invite() : link::Invite{SimRoom::url()},
                   {.tag = number, .hold_seconds = 10}, room.now()),
        number_(number),
        lives_(lives) {}

  void run(Time now) override {
    while (const auto event = membership.poll_event(now)) {
      if (const auto* message = std::get_if<transport::Message>(&*event)) {
        const uint32_t id = Reader(message->payload).u32();
        EXPECT_TRUE(std::ranges::equal(message->payload.subspan(4), noise(message->payload.size() - 4, id)));
        life->heard.push_back(id);
        for (const room::Member& other : membership.roster().members())
          life->heard_beside.emplace_back(id, other.tag);
      } else if (std::holds_alternative<transport::RoomEntered>(*event)) {
        life = &lives_.emplace_back(Life{number_, membership.index()});
      } else if (std::holds_alternative<transport::RoomExited>(*event)) {
        life->over = true;
        std::exchange(life, nullptr)->lost = !leaving;
      } else if (const auto* link = std::get_if<transport::LinkChanged>(&*event)) {
        if (!link->down) ++resumes;
      }
    }
    membership.flush(now);
  }

  [[nodiscard]] Time next_deadline() const override { return membership.next_deadline(); }

  Path path;
  transport::PeerTransport membership;
  Life* life = nullptr;
  bool leaving = false;
  size_t resumes = 0;

 private:
  uint8_t number_;
  std::deque<Life>& lives_;
};

struct Tally {
  size_t delivered = 0;
  size_t resumes = 0;
  size_t seats_lost = 0;
};

class Schedule {
 public:
  // A harsh schedule also has relay restarts, and outages longer than the hold.
  Schedule(uint64_t seed, bool harsh, bool keyed)
      : random_(seed), room_({.seed = seed}), harsh_(harsh), keyed_(keyed) {}

  void step() {
    const size_t action = random_.below(40);
    if (members_.size() < 2 || (action < 2 && members_.size() < 6)) {
      join();
    } else if (Member& member = *members_[random_.below(members_.size())]; action < 10) {
      disturb(member, action);
    } else if (member.life != nullptr && !member.leaving) {
      for (size_t i = random_.between(1, 4); i > 0; --i) send(member);
    }
    room_.run_for(Duration(random_.below(random_.one_in(12) ? 1'500'000 : 30'000)));
    if (!harsh_ && room_.now() - last_mended_ > 4s) mend(2s);
  }

  void finish(Tally& tally) {
    mend(15s);
    check_rosters();
    for (const Life& life : lives_) {
      check_order(life);
      if (!harsh_) check_broadcasts(life);
      for (const Life& other : lives_) check_agreement(life, other);
      tally.delivered += life.heard.size();
      tally.seats_lost += life.lost ? 1 : 0;
    }
    for (uint32_t id = 0; id < sent_.size(); ++id) check_arrival(id);
    for (const Member* member : members_) tally.resumes += member->resumes;
  }

 private:
  void join() {
    const Shape shape{.delay = Duration(random_.below(60'000)),
                      .jitter = Duration(random_.below(20'000)),
                      .bytes_per_second = random_.pick<size_t>({0, 100'000, 2'000'000}),
                      .max_chunk = random_.pick<size_t>({200, 1500, 16'000})};
    members_.push_back(&room_.add<Member>(shape, static_cast<uint8_t>(members_.size()), lives_, keyed_));
  }

  void disturb(Member& member, size_t action) {
    if (action < 5) member.path.cut();
    if (action == 5) member.path.go_down();
    if (action == 6) member.path.restore(random_.one_in(2));
    if (action == 7 && !member.path.wires.empty()) {
      Wire& wire = *member.path.wires.back();
      (random_.one_in(2) ? wire.up : wire.down).set_stalled(true);
    }
    if (action == 8 && random_.one_in(3)) {
      member.leaving = true;
      member.membership.leave(room_.now());
    }
    if (action == 9 && harsh_) random_.one_in(2) ? room_.restart_relay() : room_.run_for(12s);
  }

  void mend(Duration time) {
    for (Member* member : members_) member->path.restore(random_.one_in(2) || member->life == nullptr);
    room_.run_for(time);
    last_mended_ = room_.now();
  }

  void send(Member& member) {
    transport::PeerTransport& client = member.membership;
    const auto& others = client.roster().members();
    Sent sent{.from = member.life,
              .message_class = static_cast<Class>(random_.below(3)),
              .size = random_.below(random_.one_in(8) ? 5000 : 50)};
    if (!others.empty() && random_.one_in(2)) sent.to = others[random_.below(others.size())].index;
    for (const room::Member& other : others) {
      if (other.index == sent.to) sent.to_member = other.tag;
      // In a harsh schedule, the sender's roster may refer to an earlier membership.
      const Life* life = members_[other.tag]->life;
      if (life != nullptr && !harsh_ && (sent.to == room::kEveryone || sent.to == other.index))
        sent.due.push_back(life);
    }
    const auto id = static_cast<uint32_t>(sent_.size());
    ASSERT_TRUE(client.send(sent.message_class, sent.to, Writer<4>().u32(id).view(), noise(sent.size, id),
                            room_.now()));
    sent_.push_back(std::move(sent));
  }

  void check_rosters() {
    const auto seated = static_cast<size_t>(std::ranges::count(lives_, false, &Life::over));
    EXPECT_EQ(room_.relay().member_count(), seated);
    for (Member* member : members_) {
      const transport::PeerTransport& client = member->membership;
      // Data from before its sender's JOIN or after its LEAVE would be counted here.
      EXPECT_EQ(client.drops()[room::Drop::kUnknownMessage], 0U);
      if (!harsh_) {
        EXPECT_EQ(client.drops()[room::Drop::kPeerUntrusted], 0U);
      }
      EXPECT_EQ(member->membership.state(), member->life != nullptr
                                                ? transport::PeerTransport::State::kInRoom
                                                : transport::PeerTransport::State::kEnded);
      if (member->life == nullptr) continue;
      EXPECT_EQ(client.roster().members().size() + 1, seated);
      EXPECT_EQ(std::ranges::count(client.roster().members(), true, &room::Member::away), 0);
      EXPECT_EQ(client.backlog() + client.unacknowledged(), 0U);
    }
  }

  // Each sender's messages of a class come in order, and with no gap unless they are datagrams.
  void check_order(const Life& life) {
    EXPECT_EQ(std::set(life.heard.begin(), life.heard.end()).size(), life.heard.size()) << "a repeat";
    std::map<std::pair<const Life*, Class>, uint32_t> last;
    for (const uint32_t id : life.heard) {
      const Sent& sent = sent_.at(id);
      EXPECT_TRUE(sent.from != &life && (sent.to == room::kEveryone || sent.to == life.index));
      if (sent.message_class == Class::kDatagram) continue;
      const auto [place, first] = last.try_emplace({sent.from, sent.message_class}, id);
      EXPECT_LE(place->second, id) << "out of order";
      for (uint32_t between = std::exchange(place->second, id) + 1; between < id; ++between) {
        const Sent& skipped = sent_[between];
        // In a keyed room, a message for the previous member with this index does not reach the new member.
        if (keyed_ && skipped.to != room::kEveryone && (harsh_ || skipped.to_member != life.member)) continue;
        EXPECT_FALSE(skipped.from == sent.from && skipped.message_class == sent.message_class &&
                     (skipped.to == room::kEveryone || skipped.to == life.index))
            << "a gap at " << between;
      }
    }
  }

  void check_agreement(const Life& one, const Life& other) {
    const auto ordered_and_shared = [&](const Life& life, const Life& with) {
      std::vector<uint32_t> ids = life.heard;
      std::erase_if(ids, [&](uint32_t id) {
        return sent_[id].message_class != Class::kOrdered ||
               std::ranges::find(with.heard, id) == with.heard.end();
      });
      return ids;
    };
    if (&one < &other) {
      EXPECT_EQ(ordered_and_shared(one, other), ordered_and_shared(other, one));
    }
  }

  // An ordered broadcast reaches every member that had joined before it, in the room's order.
  void check_broadcasts(const Life& life) {
    for (const auto& [id, tag] : life.heard_beside) {
      const Sent& sent = sent_[id];
      const Life* other = members_[tag]->life;
      if (sent.message_class != Class::kOrdered || sent.to != room::kEveryone || other == nullptr ||
          other == sent.from)
        continue;
      EXPECT_EQ(std::ranges::count(other->heard, id), 1) << "missed: " << id;
    }
  }

  void check_arrival(uint32_t id) {
    if (sent_[id].message_class == Class::kDatagram) return;
    for (const Life* life : sent_[id].due) {
      EXPECT_TRUE(life->over || std::ranges::count(life->heard, id) == 1) << "lost: " << id;
    }
  }

  Random random_;
  std::deque<Life> lives_;
  SimRoom room_;
  bool harsh_;
  bool keyed_;
  Time last_mended_ = room_.now();
  std::vector<Member*> members_;
  std::vector<Sent> sent_;
};

Tally run_schedules(uint64_t count, bool harsh, bool keyed = false) {
  Tally tally;
  for (uint64_t seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Schedule schedule(seed, harsh, keyed);
    for (int i = 0; i < 60; ++i) schedule.step();
    schedule.finish(tally);
  }
  return tally;
}

TEST(Schedules, WithOutagesShorterThanTheHoldLoseNothing) {
  const Tally tally = run_schedules(2000, false);
  EXPECT_EQ(tally.seats_lost, 0U);
  EXPECT_GT(tally.resumes, 5000U);
  EXPECT_GT(tally.delivered, 50'000U);
}

TEST(Schedules, WithRestartsAndLongOutagesLoseOnlyWhatEndedWithASeat) {
  const Tally tally = run_schedules(1000, true);
  EXPECT_GT(tally.seats_lost, 1000U);
  EXPECT_GT(tally.delivered, 20'000U);
}

TEST(Schedules, InAKeyedRoomKeepTheSameGuarantees) {
  const uint64_t count = schedule_count(500);
  const Tally gentle = run_schedules(count, false, /*keyed=*/true);
  EXPECT_EQ(gentle.seats_lost, 0U);
  EXPECT_GT(std::min(gentle.resumes / 2, gentle.delivered / 20), count);
  EXPECT_GT(run_schedules(count, true, /*keyed=*/true).seats_lost, count);
}

}  // namespace
}  // namespace relan::test::schedule_test
