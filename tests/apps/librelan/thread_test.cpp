// Tests <relan/thread.h>, with real threads and with threads that take turns.
#include <atomic>
#include <thread>

#include "support/api.h"

namespace relan::test::api_thread_test {
namespace {

class Threads : public ApiTest, public testing::WithParamInterface<bool> {
 protected:
  Threads() {
    if (GetParam()) simulate();
  }

  static std::string read(relan_handle pipe) {
    std::string message(100, '\0');
    message.resize(static_cast<size_t>(
        std::max(relan_pipe_read(pipe, message.data(), message.size(), RELAN_FOREVER), 0)));
    return message;
  }

  static int write(relan_handle pipe, std::string_view message, uint32_t timeout_ms = RELAN_FOREVER) {
    return relan_pipe_write(pipe, message.data(), message.size(), timeout_ms);
  }
};

INSTANTIATE_TEST_SUITE_P(That, Threads, testing::Bool(),
                         [](const auto& test) { return test.param ? "TakeTurns" : "AreReal"; });

TEST_P(Threads, HaveAResultAnIdAndAnErrorOfTheirOwn) {
  relan_handle go = relan_event_create(1, 0, nullptr);
  uintptr_t id = 0;
  relan_WSASetLastError(5);
  relan_handle thread = spawn([&] {
    id = relan_thread_id();
    relan_WSASetLastError(6);
    wait(go, RELAN_FOREVER);
  });
  relan_handle leaver = spawn([] {
    relan_thread_exit(9);
    ADD_FAILURE();
  });
  uint32_t result = 0;
  EXPECT_EQ(relan_thread_result(thread, &result), RELAN_AGAIN);
  relan_event_set(go);
  const std::array both{thread, leaver};
  ASSERT_EQ(relan_wait(both.data(), both.size(), 1, RELAN_FOREVER), 0);
  EXPECT_EQ(id, reinterpret_cast<uintptr_t>(thread));
  EXPECT_EQ(relan_WSAGetLastError(), 5);
  EXPECT_EQ(relan_thread_result(thread, &result) + static_cast<int>(result), 7);
  EXPECT_EQ(relan_thread_result(leaver, &result) + static_cast<int>(result), 9);
}

TEST_P(Threads, TakeOnlyWhatEndsTheirWait) {
  const std::array handles{relan_event_create(0, 0, nullptr), relan_semaphore_create(2, 3, nullptr),
                           relan_event_create(1, 1, nullptr)};
  EXPECT_EQ(relan_wait(handles.data(), 3, 1, 1), RELAN_TIMEOUT);
  EXPECT_EQ(relan_wait(handles.data(), 3, 0, 0), 1);
  relan_event_set(handles[0]);
  EXPECT_EQ(relan_wait(handles.data(), 3, 1, 0), 0);
  EXPECT_EQ(relan_wait(handles.data(), 3, 0, 0), 2);
  EXPECT_EQ(relan_semaphore_release(handles[1], 4), RELAN_TOO_LARGE);
  EXPECT_EQ(relan_semaphore_release(handles[1], 2), 0);
  EXPECT_EQ(relan_semaphore_release(handles[1], 1), 2);
}

TEST_P(Threads, ShareWhatHasAName) {
  relan_handle first = relan_event_create(1, 0, "ready");
  relan_handle second = relan_event_create(1, 1, "ready");
  EXPECT_EQ(wait(second, 0), RELAN_TIMEOUT);
  relan_event_set(first);
  relan_close(first);
  EXPECT_EQ(wait(second, 0), 0);
  relan_close(second);
  relan_handle third = relan_event_create(1, 0, "ready");
  EXPECT_EQ(wait(third, 0), RELAN_TIMEOUT);
  relan_close(third);
}

TEST_P(Threads, ExcludeEachOtherByLockAndMutex) {
  relan_lock lock{};
  relan_handle mutex = relan_mutex_create(0, nullptr);
  std::array<int, 2> counts{};
  const auto count = [](int& counter, int round) {
    const int before = counter;
    if (round % 50 == 0) relan_sleep(0);
    counter = before + 1;
  };
  for (int i = 0; i < 4; ++i) {
    spawn([&] {
      for (int round = 0; round < 500; ++round) {
        EXPECT_EQ(relan_lock_enter(&lock) + relan_lock_try(&lock) + relan_lock_leave(&lock), RELAN_OK);
        count(counts[0], round);
        EXPECT_EQ(relan_lock_leave(&lock) + wait(mutex, RELAN_FOREVER), RELAN_OK);
        count(counts[1], round);
        EXPECT_EQ(relan_mutex_release(mutex), RELAN_OK);
      }
    });
  }
  join_all();
  EXPECT_EQ(counts, (std::array{2000, 2000}));
}

TEST_P(Threads, CannotLetGoOfWhatAnotherHasUnlessThatHasEnded) {
  relan_lock lock{};
  relan_handle ours = relan_mutex_create(1, nullptr);
  relan_handle theirs = relan_mutex_create(0, nullptr);
  relan_lock_enter(&lock);
  spawn([&] {
    EXPECT_EQ(relan_lock_try(&lock), RELAN_AGAIN);
    EXPECT_EQ(relan_lock_leave(&lock), RELAN_INVALID);
    EXPECT_EQ(relan_mutex_release(ours), RELAN_INVALID);
    EXPECT_EQ(wait(ours, 1), RELAN_TIMEOUT);
    EXPECT_EQ(wait(theirs, 0), 0);
  });
  join_all();
  EXPECT_EQ(wait(theirs, 0), 0);
  EXPECT_EQ(relan_mutex_release(theirs), RELAN_OK);
  EXPECT_EQ(relan_mutex_release(theirs), RELAN_INVALID);
}

TEST_P(Threads, TalkThroughAPipeOfWholeMessages) {
  relan_handle server = relan_pipe_create("game", 20);
  EXPECT_EQ(relan_pipe_create("game", 0), nullptr);
  EXPECT_EQ(write(server, "first") + write(server, "second"), RELAN_OK);
  EXPECT_EQ(write(server, "third", 1), RELAN_TIMEOUT);
  EXPECT_EQ(write(server, std::string(17, 'x')), RELAN_TOO_LARGE);
  spawn([] {
    relan_handle client = relan_pipe_open("game");
    EXPECT_EQ(relan_pipe_open("game"), nullptr);
    char small = 0;
    EXPECT_EQ(relan_pipe_read(client, &small, 1, 0), RELAN_TOO_SMALL);
    for (const char* expected : {"first", "second", "third"}) EXPECT_EQ(read(client), expected);
    write(client, "bye");
    relan_close(client);
  });
  EXPECT_EQ(write(server, "third"), RELAN_OK);
  join_all();
  EXPECT_EQ(write(server, "late"), RELAN_CLOSED);
  EXPECT_EQ(wait(server, 0), 0);
  EXPECT_EQ(read(server), "bye");
  EXPECT_EQ(relan_pipe_read(server, nullptr, 0, RELAN_FOREVER), RELAN_CLOSED);
}

TEST_P(Threads, ATimerIsSilentOnceClosed) {
  struct Ticks {
    std::atomic<int> count = 0;
    relan_handle third = relan_event_create(1, 0, nullptr);
  } ticks;
  const auto tick = [](void* user) {
    if (++static_cast<Ticks*>(user)->count == 3) relan_event_set(static_cast<Ticks*>(user)->third);
  };
  relan_handle once = relan_timer_create(100, 0, tick, &ticks);
  EXPECT_EQ(wait(once, RELAN_FOREVER) + relan_close(once) + ticks.count, 1);
  relan_handle timer = relan_timer_create(100, 1, tick, &ticks);
  EXPECT_EQ(wait(ticks.third, RELAN_FOREVER) + relan_close(timer), RELAN_OK);
  const int count = ticks.count;
  relan_sleep(5);
  EXPECT_EQ(ticks.count, count);
}

TEST_P(Threads, WaitForAFrame) {
  relan_handle thread = spawn([] { EXPECT_EQ(relan_wait_frame(), RELAN_OK); });
  EXPECT_EQ(wait(thread, 5), RELAN_TIMEOUT);
  while (wait(thread, 1) == RELAN_TIMEOUT) relan_frame();
}

TEST_P(Threads, GetErrorsForNullsAndStaleHandles) {
  relan_handle event = relan_event_create(1, 1, nullptr);
  const std::array twice{event, event};
  EXPECT_EQ(relan_wait(twice.data(), 2, 1, 0), RELAN_INVALID);
  EXPECT_EQ(relan_wait(twice.data(), 0, 0, 0), RELAN_INVALID);
  EXPECT_EQ(relan_semaphore_release(event, 1), RELAN_INVALID);
  EXPECT_EQ(relan_close(event), RELAN_OK);
  for (const int result :
       {relan_close(event), relan_event_set(event), wait(event, 0), relan_wait(nullptr, 1, 0, 0),
        write(event, "x"), relan_lock_enter(nullptr), relan_lock_try(nullptr), relan_lock_leave(nullptr),
        relan_thread_result(nullptr, nullptr)}) {
    EXPECT_EQ(result, RELAN_INVALID);
  }
  for (relan_handle made :
       {relan_thread_create(nullptr, nullptr, 0), relan_timer_create(1, 0, nullptr, nullptr),
        relan_semaphore_create(2, 1, nullptr), relan_pipe_create(nullptr, 0), relan_pipe_open(nullptr)}) {
    EXPECT_EQ(made, nullptr);
  }
}

using ForeignThreads = ApiTest;

TEST_F(ForeignThreads, MayWaitToo) {
  relan_handle event = relan_event_create(0, 0, nullptr);
  std::thread thread([event] { EXPECT_EQ(wait(event, RELAN_FOREVER), 0); });
  relan_event_set(event);
  thread.join();
  EXPECT_EQ(wait(event, 0), RELAN_TIMEOUT);
}

class Turns : public ApiTest {
 protected:
  Turns() { simulate(); }

  static uint64_t time_of(const std::function<void()>& action) {
    const uint64_t start = relan_time_ms();
    action();
    return relan_time_ms() - start;
  }
};

TEST_F(Turns, TheClockJumpsFromDeadlineToDeadline) {
  int ticks = 0;
  relan_handle timer = relan_timer_create(16667, 1, [](void* user) { ++*static_cast<int*>(user); }, &ticks);
  EXPECT_EQ(time_of([] { relan_sleep(10001); }), 10001U);
  EXPECT_EQ(ticks, 600);
  EXPECT_EQ(relan_sim_end(), RELAN_AGAIN);
  relan_close(timer);
  spawn([] { relan_sleep(5 * 3'600'000); });
  EXPECT_EQ(time_of([&] { join_all(); }), 5 * 3'600'000U);
}

TEST_F(Turns, NeitherABusyLoopNorPingPongStopsTheClock) {
  const uint64_t end = relan_time_ms() + 2;
  const std::array balls{relan_event_create(0, 1, nullptr), relan_event_create(0, 0, nullptr)};
  bool over = false;
  spawn([&] {
    while (relan_time_ms() < end) {
    }
    over = true;
  });
  for (size_t side = 0; side < 2; ++side) {
    spawn([&, side] {
      while (!over && wait(balls.at(side), 10) == 0) relan_event_set(balls.at(1 - side));
    });
  }
  join_all();
  EXPECT_TRUE(over);
}

TEST_F(Turns, ALoopThatOnlyTakesALockLetsTheOthersRun) {
  relan_lock lock{};
  bool flag = false;
  spawn([&] {
    relan_sleep(2);
    flag = true;
  });
  for (bool seen = false; !seen;) {
    relan_lock_enter(&lock);
    seen = flag;
    ASSERT_EQ(relan_lock_leave(&lock), RELAN_OK);
  }
}

TEST_F(Turns, AWaitThatNothingCanEndSaysSo) {
  relan_handle never = relan_event_create(1, 0, nullptr);
  EXPECT_EQ(wait(never, RELAN_FOREVER), RELAN_STUCK);
  relan_room_join("ws://a/room", nullptr);
  EXPECT_GE(time_of([&] { EXPECT_EQ(wait(never, RELAN_FOREVER), RELAN_STUCK); }), 3'600'000U);
}

}  // namespace
}  // namespace relan::test::api_thread_test
