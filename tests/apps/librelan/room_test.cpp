// Tests <relan/room.h> and <relan/sim.h>
#include <gmock/gmock.h>

#include "support/api.h"

namespace relan::test::api_room_test {
namespace {

using testing::Contains;
using testing::HasSubstr;

class Room : public ApiTest {
 protected:
  Room() { simulate(); }

  relan_room* join(const std::string& line, relan_room_options options = {}) {
    options.size = sizeof options;
    relan_room* room = relan_room_join(invite_on(line).c_str(), &options);
    EXPECT_EQ(relan_room_wait(room, 1000), RELAN_OK);
    return room;
  }

  // Waits for messages in flight, then returns the room's events as text.
  static Lines events_of(relan_room* room, uint32_t pause_ms = 100) {
    static constexpr std::array kNames = {"",     "seated", "joined",   "message", "left",
                                          "away", "back",   "unseated", "ended"};
    relan_sleep(pause_ms);
    Lines lines;
    for (relan_room_event event{sizeof event}; relan_room_poll(room, &event) == 1;) {
      std::string line = kNames.at(static_cast<size_t>(event.type));
      if (event.member >= 0) line += " " + std::to_string(event.member);
      if (event.data_size > 0)
        line.append(" ").append(static_cast<const char*>(event.data), std::min<size_t>(event.data_size, 8));
      lines.push_back(line);
    }
    return lines;
  }

  static int send(relan_room* room, std::string_view text, int to = RELAN_EVERYONE,
                  int message_class = RELAN_ORDERED) {
    return relan_room_send(room, to, message_class, text.data(), text.size());
  }

  static relan_room_status status(relan_room* room) {
    relan_room_status given{sizeof given};
    EXPECT_EQ(relan_room_get_status(room, &given), RELAN_OK);
    return given;
  }

  // Returns what bob receives, and when, of 200 messages of each class from alice on a bad line.
  Lines run_on_a_bad_line(uint64_t seed) {
    simulate({.seed = seed});
    relan_room* alice = join("a");
    relan_room* bob = join("b");
    const relan_sim_line bad{sizeof bad, 40, 30, 0, 200, 700};
    EXPECT_EQ(relan_sim_set_line(nullptr, &bad), RELAN_OK);
    Lines heard;
    for (int i = 0; i < 400; ++i) {
      if (i < 200) {
        EXPECT_EQ(send(alice, "o" + std::to_string(i)) + send(alice, "d", 1, RELAN_DATAGRAM), RELAN_OK);
      }
      events_of(alice, 0);
      for (const std::string& line : events_of(bob, 20)) heard.push_back(line + " at " + std::to_string(i));
    }
    return heard;
  }
};

using RoomAnywhere = InBothRooms<Room>;
INSTANTIATE_TEST_SUITE_P(Keyed, RoomAnywhere, testing::Bool());

TEST_P(RoomAnywhere, TellsWhoIsThereAndCarriesToOneOrAll) {
  relan_room* alice = join("a", {.tag = 9});
  relan_room* bob = join("b");
  relan_room* carol = join("c");
  EXPECT_EQ(relan_room_members(carol, nullptr, 0), 0);
  EXPECT_EQ(events_of(carol), (Lines{"seated 2", "joined 0", "joined 1"}));
  std::array<relan_member, 1> members{};
  EXPECT_EQ(relan_room_members(carol, members.data(), members.size()), 2);
  EXPECT_EQ(members[0].tag, 9);
  EXPECT_EQ(status(carol).index, 2);
  EXPECT_EQ(status(carol).extended, 1);

  ASSERT_EQ(send(alice, "all"), RELAN_OK);
  ASSERT_EQ(send(alice, "bob", 1, RELAN_BULK), RELAN_OK);
  ASSERT_EQ(relan_room_leave(alice), RELAN_OK);
  EXPECT_EQ(events_of(carol), (Lines{"message 0 all", "left 0"}));
  EXPECT_THAT(events_of(bob), Contains("message 0 bob"));
  EXPECT_EQ(relan_room_members(carol, nullptr, 0), 1);
}

TEST_F(Room, OnAStockRelayAMemberJoinsWhenItFirstSpeaks) {
  simulate({.stock_relay = 1});
  relan_room* first = join("c");
  relan_room* alice = join("a");
  relan_room_leave(first);
  relan_sleep(100);
  relan_room* bob = join("b");
  EXPECT_EQ(events_of(bob), Lines{"seated 0"});
  EXPECT_EQ(status(bob).unlisted, 1);
  EXPECT_EQ(status(bob).extended, 0);
  send(alice, "hello");
  EXPECT_EQ(events_of(bob), (Lines{"joined 1", "message 1 hello"}));
  EXPECT_EQ(status(bob).unlisted, 0);
}

TEST_P(RoomAnywhere, ResumesAfterAnOutageWithItsBacklog) {
  relan_room* alice = join("a");
  relan_room* bob = join("b");
  events_of(alice);
  events_of(bob);
  relan_sim_cut("a", 2500);
  send(alice, "kept");
  EXPECT_EQ(events_of(alice, 1500), Lines{"away 0"});
  EXPECT_EQ(status(alice).state, RELAN_ROOM_AWAY);
  EXPECT_GT(status(alice).backlog, 0U);
  EXPECT_EQ(relan_room_failure(alice, nullptr, 0), RELAN_FAILURE_LOST);
  EXPECT_EQ(events_of(bob, 500), Lines{"away 0"});
  EXPECT_EQ(events_of(alice, 1500), Lines{"back 0"});
  EXPECT_THAT(events_of(bob), Contains("message 0 kept"));
  EXPECT_EQ(status(alice).backlog, 0U);
}

TEST_P(RoomAnywhere, AfterARestartItRejoinsOrEnds) {
  relan_room* alice = join("a");
  relan_room* bob = join("b", {.no_rejoin = 1});
  events_of(alice);
  events_of(bob);
  relan_sim_restart_relay();
  EXPECT_EQ(events_of(alice, 1000), (Lines{"away 0", "unseated", "seated 0"}));
  EXPECT_EQ(events_of(bob), (Lines{"away 1", "unseated", "ended"}));
  EXPECT_EQ(send(bob, "x"), RELAN_CLOSED);
  EXPECT_EQ(relan_room_wait(bob, RELAN_FOREVER), RELAN_CLOSED);
}

TEST_P(RoomAnywhere, SaysThatItIsFull) {
  simulate({.max_peers = 1});
  join("a");
  relan_room* bob = join("b");
  EXPECT_EQ(events_of(bob), Lines{"ended"});
  EXPECT_EQ(relan_room_failure(bob, nullptr, 0), RELAN_FAILURE_ROOM_FULL);
}

TEST_P(RoomAnywhere, AGameThatStandsStillForAMinuteKeepsItsMembershipAndIsSeenAsAway) {
  relan_room* alice = join("a");
  relan_room* bob = join("b");
  events_of(bob);
  Lines seen;
  for (int second = 0; second < 60; ++second) {
    ASSERT_EQ(send(bob, "o") + send(bob, "d", 0, RELAN_DATAGRAM), RELAN_OK);
    for (const std::string& line : events_of(bob, 1000)) seen.push_back(line);
  }
  EXPECT_EQ(seen, Lines{"away 0"});
  Lines heard = events_of(alice);
  for (const std::string& line : events_of(alice, 1000)) heard.push_back(line);
  EXPECT_EQ(std::ranges::count(heard, "message 1 o"), 60);
  EXPECT_LT(std::ranges::count(heard, "message 1 d"), 5);
  EXPECT_EQ(events_of(bob), Lines{"back 0"});
}

TEST_F(Room, EndsWhenAStockRelayHasSentMoreThanItWillHoldUnread) {
  simulate({.stock_relay = 1});
  relan_room* alice = join("a");
  relan_room* bob = join("b");
  const std::string large(RELAN_ROOM_MAX_MESSAGE, 'x');
  for (int i = 0; i < 520; ++i) {
    ASSERT_EQ(send(bob, large), RELAN_OK);
    relan_sleep(10);
  }
  EXPECT_EQ(events_of(alice, 1000).back(), "ended");
  EXPECT_THAT(events_of(bob), Contains("left 0"));
}

TEST_F(Room, RefusesWhatItCannotQueue) {
  relan_room* room = relan_room_join("ws://a/room", nullptr);
  EXPECT_EQ(send(room, "early"), RELAN_AGAIN);
  events_of(room);
  EXPECT_EQ(send(room, std::string(RELAN_ROOM_MAX_MESSAGE + 1, 'x')), RELAN_TOO_LARGE);
  const std::string large(RELAN_ROOM_MAX_MESSAGE, 'x');
  int result = RELAN_OK;
  for (int i = 0; i < 200 && result == RELAN_OK; ++i) result = send(room, large);
  EXPECT_EQ(result, RELAN_AGAIN);
  EXPECT_GE(status(room).backlog, 4 * kMiB - large.size());
}

TEST_F(Room, BadArgumentsAndStaleHandlesAreErrors) {
  relan_room* room = join("a");
  relan_room_event unsized{};
  EXPECT_EQ(relan_room_poll(room, &unsized), RELAN_INVALID);
  EXPECT_EQ(relan_room_poll(room, nullptr), RELAN_INVALID);
  EXPECT_EQ(relan_room_get_status(room, nullptr), RELAN_INVALID);
  EXPECT_EQ(relan_room_members(room, nullptr, 1), RELAN_INVALID);
  EXPECT_EQ(send(room, "x", 256), RELAN_INVALID);
  EXPECT_EQ(send(room, "x", 0, 3), RELAN_INVALID);
  EXPECT_EQ(relan_room_send(room, 0, 0, nullptr, 1), RELAN_INVALID);
  EXPECT_EQ(relan_close(room), RELAN_INVALID);
  events_of(room);
  spawn([room] { EXPECT_EQ(relan_room_wait(room, RELAN_FOREVER), RELAN_INVALID); });
  relan_sleep(1);
  ASSERT_EQ(relan_room_leave(room), RELAN_OK);
  for (relan_room* stale :
       {room, static_cast<relan_room*>(nullptr), reinterpret_cast<relan_room*>(&unsized)}) {
    EXPECT_EQ(send(stale, "x"), RELAN_INVALID);
    EXPECT_EQ(relan_room_leave(stale), RELAN_INVALID);
  }
  const relan_room_options elsewhere{.size = sizeof elsewhere, .prefix = "NO_SUCH_"};
  EXPECT_EQ(relan_room_join(nullptr, &elsewhere), nullptr);
  EXPECT_THAT(relan_error(), HasSubstr("NO_SUCH_URL"));
  EXPECT_EQ(relan_room_join("relay/room", nullptr), nullptr);
}

TEST_P(RoomAnywhere, ASeedGivesOneRunInWhichOnlyDatagramsAreLost) {
  const Lines heard = run_on_a_bad_line(1);
  size_t ordered = 0;
  size_t datagrams = 0;
  for (const std::string& line : heard) {
    if (line.starts_with("message 0 o")) {
      EXPECT_TRUE(line.starts_with("message 0 o" + std::to_string(ordered++) + " "));
    }
    if (line.starts_with("message 0 d")) ++datagrams;
  }
  EXPECT_EQ(ordered, 200U);
  EXPECT_GT(datagrams, 0U);
  EXPECT_LT(datagrams, 170U);
  EXPECT_THAT(heard, Contains(HasSubstr("back 1")));
  EXPECT_EQ(run_on_a_bad_line(1), heard);
  EXPECT_NE(run_on_a_bad_line(2), heard);
}

}  // namespace
}  // namespace relan::test::api_room_test
