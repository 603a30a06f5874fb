// Tests <relan/exchange.h>, on the simulated relay.
#include <gmock/gmock.h>
#include <relan/exchange.h>

#include "support/api.h"

namespace relan::test::api_exchange_test {
namespace {

using testing::HasSubstr;

std::string bytes_for(const relan_controls& controls) {
  Bytes bytes(RELAN_CONTROLS_SIZE);
  EXPECT_EQ(relan_controls_encode(&controls, bytes.data(), bytes.size()), RELAN_OK);
  return spaced(bytes);
}

TEST(Controls, HaveTheirVectorsAndEveryCodeComesBack) {
  EXPECT_EQ(bytes_for({.steering = -20, .throttle = 100, .brake = 8, .command = 2, .handbrake = 1}),
            "11 db 22");
  EXPECT_EQ(bytes_for({.steering = 127, .throttle = 255, .command = 22}), "00 7f e0");
  relan_controls read{};
  ASSERT_EQ(relan_controls_decode(&read, "\x11\xdb\x22", 3), RELAN_OK);
  EXPECT_EQ(std::tuple(read.steering, read.throttle, read.brake, read.command, read.handbrake, read.horn),
            std::tuple(-20, 100, 8, 2, 1, 0));
  for (unsigned code = 0; code <= UINT8_MAX; ++code) {
    const Bytes bytes{static_cast<uint8_t>(code % 0xB0), static_cast<uint8_t>(code),
                      static_cast<uint8_t>(code * 7)};
    ASSERT_EQ(relan_controls_decode(&read, bytes.data(), bytes.size()), RELAN_OK);
    EXPECT_EQ(bytes_for(read), spaced(bytes));
  }
  EXPECT_EQ(relan_controls_decode(&read, "\xb0\0\0", 3), RELAN_INVALID);
  EXPECT_EQ(relan_controls_decode(&read, "\0\0", 2), RELAN_INVALID);
}

struct Racer {
  // The controls of one racer in each tick.
  [[nodiscard]] Lines of(size_t racer) const {
    Lines lines;
    for (const relan_exchange_tick& tick : ticks) lines.push_back(bytes_for(tick.controls[racer]));
    return lines;
  }

  [[nodiscard]] std::string failure() const {
    std::array<char, 200> text{};
    relan_exchange_failure(race, text.data(), text.size());
    return text.data();
  }

  relan_exchange* race = nullptr;
  relan_controls controls{};
  bool runs = true;
  int last_result = 0;
  std::vector<relan_exchange_tick> ticks;
};

class Exchange : public ApiTest {
 protected:
  Exchange() { simulate(); }

  Racer& add(uint32_t number) {
    const relan_exchange_options options{.size = sizeof options, .racer = number, .racers = 3};
    const std::string url = invite_on("line" + std::to_string(racers.size()));
    return racers.emplace_back(Racer{relan_exchange_join(url.c_str(), &options)});
  }

  void run(int ticks) {
    for (int i = 0; i < ticks; ++i) {
      relan_sleep(i % 4 == 0 ? 32 : 31);
      for (Racer& racer : racers) {
        if (!racer.runs) continue;
        relan_exchange_give(racer.race, &racer.controls);
        racer.controls.command = 0;
        relan_exchange_tick tick{sizeof tick};
        while ((racer.last_result = relan_exchange_take(racer.race, &tick)) == 1) racer.ticks.push_back(tick);
      }
    }
  }

  std::list<Racer> racers;
};

using ExchangeAnywhere = InBothRooms<Exchange>;
INSTANTIATE_TEST_SUITE_P(Keyed, ExchangeAnywhere, testing::Bool());

TEST_P(ExchangeAnywhere, StartsWhenAllAreHeardAndRepeatsALateRacerWithoutItsCommand) {
  Racer& host = add(0);
  Racer& guest = add(1);
  run(32);
  EXPECT_TRUE(host.ticks.empty());
  Racer& third = add(2);
  guest.controls = {.steering = -20, .throttle = 100, .brake = 8, .command = 2, .handbrake = 1};
  run(32);
  const size_t before = host.ticks.size();
  guest.runs = false;
  run(64);
  EXPECT_EQ(host.ticks.size() - before, 64U) << "the host waited";
  guest.runs = true;
  host.runs = false;
  run(4);

  EXPECT_EQ(std::ranges::count(host.of(1), "11 db 22"), 1);
  EXPECT_EQ(host.of(1).back(), "01 db 22");
  EXPECT_EQ(host.of(3).front(), "08 00 1f");
  EXPECT_EQ(host.ticks.back().racing, 7U);
  EXPECT_EQ(guest.of(1), host.of(1));
  EXPECT_EQ(third.of(1), host.of(1));
}

TEST_P(ExchangeAnywhere, TwoControlsMakeOneSampleAndNoCommandIsLostOnAJitteryLine) {
  const relan_sim_line line{.size = sizeof line, .delay_ms = 10, .jitter_ms = 150};
  relan_sim_set_line("line1", &line);
  Racer& host = add(0);
  Racer& guest = add(1);
  add(2);
  run(64);
  Bytes given;
  for (uint8_t command = 1; command <= RELAN_CONTROLS_MAX_COMMAND; ++command) {
    host.controls =
        command % 2 == 0 ? relan_controls{.steering = -40, .horn = 1} : relan_controls{.throttle = 80};
    guest.controls.command = given.emplace_back(command);
    run(1);
  }
  EXPECT_EQ(host.of(0).back(), "02 d9 40");
  run(64);
  Bytes heard;
  for (const relan_exchange_tick& tick : host.ticks) {
    if (tick.controls[1].command != 0) heard.push_back(tick.controls[1].command);
  }
  EXPECT_EQ(heard, given);
}

TEST_P(ExchangeAnywhere, ARacerAWholeRingBehindIsOutAndTheHostsLeavingEndsTheRace) {
  Racer& host = add(0);
  Racer& slow = add(1);
  Racer& third = add(2);
  run(32);
  Racer& late = add(2);
  slow.runs = false;
  run(240);
  EXPECT_EQ(host.ticks.back().racing, 7U);
  run(32);
  EXPECT_EQ(third.ticks.back().racing, 5U);
  slow.runs = true;
  relan_exchange_leave(host.race);
  run(32);
  EXPECT_THAT(late.failure(), HasSubstr("started without us"));
  EXPECT_THAT(slow.failure(), HasSubstr("behind"));
  EXPECT_THAT(third.failure(), HasSubstr("host has left"));
  EXPECT_EQ(third.of(1), host.of(1));
  for (const Racer* racer : {&slow, &third, &late}) EXPECT_EQ(racer->last_result, RELAN_CLOSED);
}

TEST_P(ExchangeAnywhere, NoCommandIsLostToAnOutageOrAStalledHost) {
  Racer& host = add(0);
  Racer& guest = add(1);
  add(2);
  run(64);
  const relan_sim_line lossy{.size = sizeof lossy, .delay_ms = 10, .loss_per_mille = 300};
  relan_sim_set_line("line1", &lossy);
  Bytes given;
  const auto shift_gears = [&](int count) {
    for (int i = 0; i < count; ++i) {
      const relan_controls controls{.command = static_cast<uint8_t>(1 + given.size() % 21)};
      if (relan_exchange_give(guest.race, &controls) == RELAN_OK) given.push_back(controls.command);
      run(3);
    }
    host.runs = true;
    run(320);
  };
  relan_sim_cut("line1", 2000);
  shift_gears(30);
  host.runs = false;
  shift_gears(40);
  Bytes heard;
  for (const relan_exchange_tick& tick : host.ticks) {
    if (tick.controls[1].command != 0) heard.push_back(tick.controls[1].command);
  }
  EXPECT_GE(given.size(), 60U);
  EXPECT_EQ(heard, given);
}

TEST_P(ExchangeAnywhere, ARestartedGameGetsItsNumberBack) {
  Racer& host = add(0);
  Racer& crashed = add(1);
  run(32);
  crashed.runs = false;
  relan_sim_cut("line1", 1000000);
  run(32 * 15);
  add(2);
  run(32);
  EXPECT_TRUE(host.ticks.empty()) << "the race started with the game that crashed";
  Racer& restarted = add(1);
  restarted.controls.throttle = 80;
  run(64);
  EXPECT_EQ(restarted.failure(), "");
  ASSERT_FALSE(host.ticks.empty());
  EXPECT_EQ(host.ticks.back().controls[1].throttle, 80);
}

TEST_F(Exchange, ASecondHostDoesNotRaceAgainstRacersWhoFollowTheFirst) {
  Racer& host = add(0);
  Racer& second = add(0);
  run(32);
  second.runs = false;
  add(1);
  add(2);
  run(32);
  second.runs = true;
  run(32);
  EXPECT_FALSE(host.ticks.empty());
  EXPECT_TRUE(second.ticks.empty());
  EXPECT_THAT(second.failure(), HasSubstr("a number of its own"));
}

TEST_F(Exchange, AHostThatStoodStillCatchesUpAtTwiceTheRate) {
  Racer& host = add(0);
  add(1);
  add(2);
  run(32);
  const size_t before = host.ticks.size();
  host.runs = false;
  run(48);
  host.runs = true;
  run(32);
  EXPECT_NEAR(static_cast<double>(host.ticks.size() - before), 64, 2);
  run(64);
  EXPECT_NEAR(static_cast<double>(host.ticks.size() - before), 144, 2);
}

}  // namespace
}  // namespace relan::test::api_exchange_test
