// Tests <relan/lockstep.h>, on the simulated relay.
#include <gmock/gmock.h>
#include <relan/lockstep.h>

#include "support/api.h"

namespace relan::test::api_lockstep_test {
namespace {

uint32_t step(void* game, const relan_lockstep_frame* frame) {
  uint32_t& state = *static_cast<uint32_t*>(game);
  state = (state ^ frame->seed ^ frame->joined) * 0x01000193;
  for (const auto& words : frame->inputs) state = (state ^ words[0]) * 0x01000193;
  return state;
}

struct Bot {
  [[nodiscard]] relan_lockstep_status status() const {
    relan_lockstep_status given{sizeof given};
    EXPECT_EQ(relan_lockstep_get_status(match, &given), RELAN_OK);
    return given;
  }

  void tick(uint32_t last_frame) {
    for (uint32_t number = 0; relan_lockstep_wants_input(match, &number) == 1;) {
      const uint32_t pad = number / 7 * 13 + static_cast<uint32_t>(status().slot);
      relan_lockstep_give_input(match, &pad);
    }
    relan_lockstep_frame frame{sizeof frame};
    while (frames < last_frame && relan_lockstep_next_frame(match, &frame) == 1) {
      relan_lockstep_give_hash(match, step(&state, &frame));
      ++frames;
      if (const relan_lockstep_status now = status(); now.ready <= now.delay + 1) break;
    }
  }

  relan_lockstep* match = nullptr;
  uint32_t state = 0;
  uint32_t frames = 0;
};

class Lockstep : public ApiTest {
 protected:
  Lockstep() { simulate(); }

  Bot& add(const char* name, relan_lockstep_options options = {}) {
    options.size = sizeof options;
    options.name = name;
    options.start_with = 3;
    options.seed = 5;
    return bots.emplace_back(Bot{relan_lockstep_join(invite_on(name).c_str(), &options)});
  }

  // Returns the number of ticks that passed.
  int play_until(uint32_t frame) {
    int ticks = 0;
    for (; ticks < 10'000 && std::ranges::any_of(
                                 bots, [&](const Bot& bot) { return bot.frames < frame; });
         ++ticks) {
      relan_sleep(16);
      for (Bot& bot : bots) bot.tick(frame);
    }
    return ticks;
  }

  void start_three(relan_sim_line line) {
    simulate();
    bots.clear();
    line.size = sizeof line;
    relan_sim_set_line(nullptr, &line);
    for (const char* name : {"a", "b", "c"}) add(name);
  }

  std::list<Bot> bots;
};

using LockstepAnywhere = InBothRooms<Lockstep>;
INSTANTIATE_TEST_SUITE_P(Keyed, LockstepAnywhere, testing::Bool());

TEST_P(LockstepAnywhere, TheSameInputsGiveTheSameHashOnAnyLineAndInTheReplay) {
  start_three({.delay_ms = 1});
  play_until(600);
  const uint32_t expected = bots.front().state;
  EXPECT_LE(bots.front().status().delay, 3U);

  start_three({.delay_ms = 60, .jitter_ms = 20});
  play_until(300);
  EXPECT_LT(play_until(600), 320) << "the delay did not follow the round trip";
  relan_lockstep_player other{sizeof other};
  const int32_t next_slot = (bots.front().status().slot + 1) % 3;
  ASSERT_EQ(relan_lockstep_get_player(bots.front().match, next_slot, &other), RELAN_OK);
  EXPECT_NEAR(other.round_trip_us, 300'000, 60'000);
  for (const Bot& bot : bots) EXPECT_EQ(bot.state, expected);

  start_three({.delay_ms = 30, .jitter_ms = 50, .loss_per_mille = 200, .cut_every_ms = 3000});
  play_until(600);
  for (const Bot& bot : bots) EXPECT_EQ(bot.state + static_cast<uint32_t>(bot.status().desynced), expected);

  size_t size = 0;
  EXPECT_EQ(relan_lockstep_save(bots.back().match, nullptr, &size), RELAN_TOO_SMALL);
  Bytes file(size);
  ASSERT_EQ(relan_lockstep_save(bots.back().match, file.data(), &size), RELAN_OK);
  for (const uint32_t first_state : {0U, 1U}) {
    Bot viewer{relan_lockstep_replay(file.data(), size, nullptr), first_state};
    while (viewer.status().state != RELAN_LOCKSTEP_ENDED) viewer.tick(UINT32_MAX);
    EXPECT_EQ(viewer.state == expected, first_state == 0);
    EXPECT_EQ(viewer.status().desynced, static_cast<int32_t>(first_state));
  }
  EXPECT_EQ(relan_lockstep_replay(file.data(), size - 1, nullptr), nullptr);
  EXPECT_THAT(relan_error(), testing::HasSubstr("damaged"));
}

TEST_P(LockstepAnywhere, ALatecomerCatchesUpAndPlaysAndAnotherVersionDoesNot) {
  start_three({.delay_ms = 5});
  play_until(300);
  Bot stranger = add("e", {.version = "other"});
  bots.pop_back();
  const Bot& late = add("d");
  play_until(400);
  EXPECT_EQ(late.status().slot, 3);
  EXPECT_EQ(late.state, bots.front().state);
  stranger.tick(1);
  play_until(410);
  EXPECT_EQ(relan_lockstep_failure(stranger.match, nullptr, 0), RELAN_FAILURE_REFUSED);
  EXPECT_EQ(stranger.status().state, RELAN_LOCKSTEP_ENDED);
}

TEST_P(LockstepAnywhere, AFrozenGameIsDroppedByDefaultUnlessItAskedToStay) {
  start_three({.delay_ms = 5});
  play_until(100);
  Bot frozen = bots.front();
  bots.pop_front();
  EXPECT_EQ(relan_lockstep_stay(frozen.match, RELAN_LOCKSTEP_MAX_STAY + 1), RELAN_INVALID);
  ASSERT_EQ(relan_lockstep_stay(frozen.match, 60), RELAN_OK);
  EXPECT_NEAR(play_until(200) * 16, 61'000, 2000);
  EXPECT_EQ(bots.front().state, bots.back().state);

  frozen = bots.front();
  bots.pop_front();
  EXPECT_NEAR(play_until(300) * 16, 31'000, 2000);
  for (int tick = 0; tick < 100; ++tick, relan_sleep(16)) frozen.tick(UINT32_MAX);
  EXPECT_EQ(relan_lockstep_failure(frozen.match, nullptr, 0), RELAN_FAILURE_DROPPED);
  relan_lockstep_leave(frozen.match);
  const Bot& again = add("b");
  play_until(900);
  EXPECT_GE(again.status().slot, 0);
  EXPECT_EQ(again.state, bots.front().state);
}

TEST_F(Lockstep, OnlyThePlayerWhoseLinkIsDownIsToldSo) {
  start_three({.delay_ms = 5});
  play_until(100);
  relan_sim_cut("a", 5000);
  for (int tick = 0; tick < 200; ++tick, relan_sleep(16)) {
    for (Bot& bot : bots) bot.tick(UINT32_MAX);
  }
  const relan_lockstep_status cut = bots.front().status();
  EXPECT_EQ(cut.link_down, 1);
  EXPECT_EQ(cut.waiting_for, 0U);
  EXPECT_EQ(bots.back().status().link_down, 0);
  ASSERT_EQ(relan_lockstep_set_name(bots.front().match, "Ann"), RELAN_OK);
  EXPECT_EQ(relan_lockstep_set_name(bots.front().match, std::string(64, 'x').c_str()), RELAN_INVALID);
  relan_lockstep_player player{sizeof player};
  relan_lockstep_get_player(bots.back().match, cut.slot, &player);
  EXPECT_NEAR(player.drop_in_ms, 27'000, 1000);
  play_until(200);
  relan_lockstep_get_player(bots.back().match, cut.slot, &player);
  EXPECT_STREQ(player.name, "Ann");
}

TEST_F(Lockstep, AFullSendQueueHasItsOwnFailure) {
  const Bot& bot = add("a");
  relan_sleep(100);
  ASSERT_EQ(relan_lockstep_start(bot.match), RELAN_OK);
  relan_sim_cut("a", 5000);
  const std::string name(63, 'x');
  for (int i = 0; i < 200'000 && bot.status().state != RELAN_LOCKSTEP_ENDED; ++i)
    relan_lockstep_set_name(bot.match, name.c_str());
  EXPECT_EQ(relan_lockstep_failure(bot.match, nullptr, 0), RELAN_FAILURE_OVERFLOW);
}

TEST_F(Lockstep, EveryFrameNeedsItsHash) {
  Bot& bot = add("a");
  relan_sleep(100);
  const uint32_t pad = 0;
  EXPECT_EQ(relan_lockstep_give_input(bot.match, &pad), RELAN_AGAIN);
  ASSERT_EQ(relan_lockstep_start(bot.match), RELAN_OK);
  bot.tick(0);
  relan_lockstep_frame frame{sizeof frame};
  EXPECT_EQ(relan_lockstep_give_hash(bot.match, 0), RELAN_INVALID);
  EXPECT_EQ(relan_lockstep_next_frame(bot.match, &frame), 1);
  EXPECT_EQ(relan_lockstep_next_frame(bot.match, &frame), RELAN_INVALID);
  EXPECT_EQ(add("b", {.words = 5}).match, nullptr);
}

TEST_F(Lockstep, TheSelfTestFindsStateThatGamesShare) {
  static uint32_t shared = 0;
  relan_lockstep_test test{.size = sizeof test,
                           .create = [](void* /*user*/) -> void* {
                             shared = 0;
                             return new uint32_t();
                           },
                           .step = step,
                           .destroy = [](void* game) { delete static_cast<uint32_t*>(game); }};
  uint32_t bad = 0;
  EXPECT_EQ(relan_lockstep_self_test(&test, &bad), 0);
  test.step = [](void* game, const relan_lockstep_frame* frame) {
    return step(game, frame) + (frame->number >= 100 ? ++shared : 0);
  };
  EXPECT_EQ(relan_lockstep_self_test(&test, &bad), 1);
  EXPECT_EQ(bad, 100U);
}

}  // namespace
}  // namespace relan::test::api_lockstep_test
