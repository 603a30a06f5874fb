// Fixture for tests of the C API.
#pragma once

#include <gtest/gtest.h>
#include <relan/net.h>
#include <relan/room.h>
#include <relan/sim.h>
#include <relan/winsock.h>

#include <functional>
#include <list>

#include "core/link/invite.h"
#include "support/bytes.h"

namespace relan::test {

// Captures librelan's log, and cleans up threads, settings and the simulation after each test.
class ApiTest : public testing::Test {
 protected:
  ApiTest() {
    relan_set_log([](void* user, const char* line) { static_cast<Lines*>(user)->emplace_back(line); }, &log);
  }

  ~ApiTest() override {
    join_all();
    relan_host_use(nullptr);
    EXPECT_EQ(relan_sim_begin(nullptr), RELAN_OK);
    relan_sim_end();
    relan_net_configure(nullptr);
    relan_set_log(nullptr, nullptr);
  }

  static void simulate(relan_sim_options options = {}) {
    options.size = sizeof options;
    ASSERT_EQ(relan_sim_begin(&options), RELAN_OK);
  }

  relan_handle spawn(std::function<void()> body) {
    const auto run = [](void* user) {
      (*static_cast<std::function<void()>*>(user))();
      return 7U;
    };
    return threads_.emplace_back(relan_thread_create(run, &bodies_.emplace_back(std::move(body)), 0));
  }

  void join_all() {
    for (relan_handle thread : std::exchange(threads_, {})) {
      EXPECT_EQ(wait(thread, RELAN_FOREVER), 0);
      relan_close(thread);
    }
  }

  static int wait(relan_handle handle, uint32_t timeout_ms) { return relan_wait(&handle, 1, 0, timeout_ms); }

  // Returns the invite of the test's room, as reached over the simulated line `line`.
  [[nodiscard]] std::string invite_on(const std::string& line) const {
    if (!keyed) return "ws://" + line + "/room";
    const room::RoomSecret secret(
        std::array<uint8_t, 16>{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15});
    return link::Invite{{.host = line, .port = 80, .target = "/" + secret.room_name()}, secret}.to_string();
  }

  static constexpr const char* kCode = "040020g30g2gc1r81450p30d1r7vsdzd";  // the key in those invites
  bool keyed = false;
  Lines log;

 private:
  std::list<std::function<void()>> bodies_;
  std::vector<relan_handle> threads_;
};

// Runs a fixture's tests in a plain room and in a keyed room. Instantiate it with testing::Bool().
template <typename Fixture>
class InBothRooms : public Fixture, public testing::WithParamInterface<bool> {
 protected:
  InBothRooms() { this->keyed = GetParam(); }
};

}  // namespace relan::test
