// Tests <relan/net.h>, and what all of the C API shares.
#include <gmock/gmock.h>

#include "platform/os/waker.h"
#include "support/api.h"
#include "support/loopback.h"

namespace relan::test::api_net_test {
namespace {

using testing::HasSubstr;

class Net : public ApiTest {
 protected:
  Net() { simulate(); }

  // Opens a connection and consumes the WELCOME.
  static int32_t open(const char* url) {
    const int32_t connection = relan_net_open(url);
    relan_sleep(100);
    EXPECT_EQ(next(connection).at(0), 0x01);
    return connection;
  }

  static Bytes next(int32_t connection) {
    Bytes message(64 * kKiB);
    message.resize(
        static_cast<size_t>(std::max(relan_net_recv(connection, message.data(), message.size()), 0)));
    return message;
  }

  static int32_t send(int32_t connection, const Bytes& message) {
    return relan_net_send(connection, message.data(), message.size());
  }

  void ask(int answer, const char* allow = nullptr) {
    answer_ = answer;
    const auto consent = [](void* user, const char* host) {
      static_cast<Net*>(user)->asked.emplace_back(host);
      EXPECT_GT(relan_time_ms(), 0U);  // the callback may call librelan
      return static_cast<Net*>(user)->answer_;
    };
    const relan_net_options options{sizeof options, allow, consent, this};
    ASSERT_EQ(relan_net_configure(&options), RELAN_OK);
  }

  Lines asked;

 private:
  int answer_ = RELAN_DENY;
};

TEST_F(Net, GoesThroughTheStatesOfGasm) {
  const int32_t connection = relan_net_open("ws://a/room");
  EXPECT_EQ(relan_net_state(connection), RELAN_NET_CONNECTING);
  EXPECT_EQ(send(connection, hex("10 01")), -1);
  EXPECT_EQ(relan_net_recv(connection, nullptr, 0), 0);
  relan_sleep(100);
  EXPECT_EQ(relan_net_state(connection), RELAN_NET_OPEN);
  EXPECT_EQ(send(connection, {}), -1);
  relan_net_close(connection);
  relan_net_close(connection);
  EXPECT_EQ(relan_net_state(connection), RELAN_NET_CLOSED);
  EXPECT_EQ(send(connection, hex("10 01")), -1);
  EXPECT_EQ(relan_net_recv(connection, nullptr, 0), -1);
  for (const int32_t unknown : {-1, 0, connection + 1}) EXPECT_EQ(relan_net_state(unknown), RELAN_NET_ERROR);
}

TEST_F(Net, AMessageThatDoesNotFitStaysFirst) {
  const int32_t alice = open("ws://a/room");
  const int32_t bob = open("ws://b/room");
  ASSERT_EQ(send(alice, hex("10 aa bb")), 0);
  relan_net_close(alice);
  relan_sleep(100);
  Bytes small = hex("00 00 00");
  EXPECT_EQ(relan_net_recv(bob, small.data(), small.size()), 4);
  EXPECT_EQ(small, hex("00 00 00"));
  EXPECT_EQ(next(bob), hex("10 00 aa bb"));
  EXPECT_EQ(next(bob), hex("03 00"));
}

TEST_F(Net, HoldsSixteenAndNeverReusesANumber) {
  const int32_t first = relan_net_open("ws://a/room");
  for (int32_t i = 1; i < RELAN_NET_MAX_CONNECTIONS; ++i)
    EXPECT_EQ(relan_net_open("ws://bad host/"), first + i);
  EXPECT_EQ(relan_net_state(first + 1), RELAN_NET_ERROR);
  EXPECT_EQ(relan_net_open("ws://a/room"), -1);
  EXPECT_THAT(relan_error(), HasSubstr("too many"));
  relan_net_close(first + 1);
  for (const char* url : {"http://a/", "WS://a/", "", static_cast<const char*>(nullptr)})
    EXPECT_EQ(relan_net_open(url), -1);
  EXPECT_EQ(relan_net_open("ws://a/room"), first + RELAN_NET_MAX_CONNECTIONS);
}

TEST_F(Net, FullQueuesRefuseAndStopTheReadingButLoseNothing) {
  const int32_t alice = open("ws://a/room");
  const int32_t bob = open("ws://b/room");
  const auto numbered = [](size_t number) { return join({hex("10"), bytes_of(std::to_string(number))}); };
  size_t sent = 0;
  for (int round = 0; round < 2; ++round) {
    const size_t before = sent;
    while (send(alice, numbered(sent)) == 0) ++sent;
    EXPECT_GE(sent - before, size_t{RELAN_NET_MAX_QUEUED});
    relan_sleep(1000);
  }
  for (size_t i = 0; i < sent; ++i) {
    ASSERT_EQ(text_of(next(bob)).substr(2), std::to_string(i));
    if (i % 1000 == 0) relan_sleep(100);
  }
}

TEST_F(Net, WhatCameIsStillReadAfterAFailureThatItExplains) {
  const int32_t alice = open("ws://a/room");
  open("ws://b/room");
  relan_sim_cut("a", 0);
  EXPECT_EQ(relan_net_state(alice), RELAN_NET_ERROR);
  EXPECT_EQ(next(alice), hex("02 01"));
  EXPECT_EQ(relan_net_recv(alice, nullptr, 0), -1);
  std::array<char, 20> text{};
  EXPECT_EQ(relan_net_failure(alice, text.data(), text.size()), RELAN_FAILURE_LOST);
  EXPECT_STREQ(text.data(), "lost the relay at a");
  EXPECT_EQ(relan_net_failure(alice, nullptr, 100), RELAN_FAILURE_LOST);
}

TEST_F(Net, AListAllowsOnlyItsHosts) {
  const relan_net_options options{sizeof options, "Example.org, *.example.net, [::1]"};
  ASSERT_EQ(relan_net_configure(&options), RELAN_OK);
  for (const char* url : {"wss://EXAMPLE.org.:9443/x", "ws://a.b.example.net/", "ws://[::1]:9000/"})
    EXPECT_GT(relan_net_open(url), 0) << url;
  for (const char* url : {"ws://a.example.org/x", "ws://example.net/x", "ws://badexample.net/x"}) {
    EXPECT_EQ(relan_net_open(url), -1) << url;
    EXPECT_EQ(relan_room_join(url, nullptr), nullptr) << url;
    EXPECT_THAT(relan_error(), HasSubstr("not allowed"));
  }
}

TEST_F(Net, AsksOnceAboutEachOtherHost) {
  ask(RELAN_DENY, "listed");
  EXPECT_GT(relan_net_open("ws://listed/"), 0);
  EXPECT_EQ(relan_net_open("ws://Other:1/"), -1);
  EXPECT_EQ(relan_net_open("ws://other:2/"), -1);
  ask(RELAN_ALLOW);
  open("ws://other/room");
  EXPECT_EQ(asked, (Lines{"other", "other"}));
}

TEST_F(Net, LinksRoomsAndHostsWaitForALateAnswer) {
  ask(RELAN_ASKING);
  const int32_t yes = relan_net_open("ws://yes/room");
  const int32_t no = relan_net_open("ws://no/room");
  relan_room* room = relan_room_join("ws://yes/room", nullptr);
  const relan_host_options options{.size = sizeof options, .url = "ws://no/lan"};
  relan_host_use(relan_host_create(&options));
  relan_WSAData data{};
  ASSERT_EQ(relan_WSAStartup(0x0202, &data), 0);
  EXPECT_EQ(relan_room_wait(room, 60000), RELAN_TIMEOUT);
  EXPECT_EQ(relan_net_state(yes), RELAN_NET_CONNECTING);

  relan_net_answer("YES", 1);
  relan_net_answer("no", 0);
  relan_sleep(100);
  EXPECT_EQ(relan_net_state(yes), RELAN_NET_OPEN);
  EXPECT_EQ(relan_net_failure(no, nullptr, 0), RELAN_FAILURE_NOT_ALLOWED);
  EXPECT_EQ(relan_room_send(room, RELAN_EVERYONE, RELAN_ORDERED, "x", 1), RELAN_OK);
  EXPECT_EQ(relan_host_failure(nullptr, nullptr, 0), RELAN_FAILURE_NOT_ALLOWED);
  EXPECT_EQ(asked, (Lines{"yes", "no"}));
}

TEST_F(Net, StructsOfOtherReleasesWorkUnlessTheySetWhatWeDoNotKnow) {
  struct {
    relan_net_options known;
    uint64_t later;
  } newer{{sizeof newer}, 0};
  EXPECT_EQ(relan_net_configure(&newer.known), RELAN_OK);
  newer.later = 1;
  EXPECT_EQ(relan_net_configure(&newer.known), RELAN_INVALID);
  newer.known = {.size = offsetof(relan_net_options, ca_file), .ca_file = "/no/such/file"};
  EXPECT_EQ(relan_net_configure(&newer.known), RELAN_OK);
  newer.known.size = sizeof newer.known;
  EXPECT_EQ(relan_net_configure(&newer.known), RELAN_INVALID);
  EXPECT_THAT(relan_error(), HasSubstr("/no/such/file"));
  newer.known.size = 0;
  EXPECT_EQ(relan_net_configure(&newer.known), RELAN_INVALID);
  EXPECT_THAT(relan_error(), HasSubstr("sizeof"));
}

class RealNet : public ApiTest {
 protected:
  // The relay runs on this thread, and only a timeout would otherwise end its wait.
  bool run_until(const std::function<bool()>& condition) {
    os::Waker ticker;
    os::Watch watch(net.loop(), [](uint32_t) { relan_sleep(1); });
    watch.set(ticker.fd(), POLLIN);
    ticker.wake();
    return net.run_until(condition);
  }

  Loopback net;
};

TEST_F(RealNet, GoesOnReadingAfterItsQueueWasFull) {
  constexpr size_t kCount = 3 * size_t{RELAN_NET_MAX_QUEUED};
  net.serve();
  NativeMember& sender = net.join();
  const int32_t connection = relan_net_open(net.url().to_string().c_str());
  ASSERT_TRUE(run_until([&] { return sender.news.size() == 2; }));
  for (size_t i = 0; i < kCount; ++i) sender.send(room::Class::kOrdered, room::kEveryone, Bytes(100));
  ASSERT_TRUE(run_until([&] { return !sender.membership.client().has_output(); }));
  size_t received = 0;
  Bytes buffer(200);
  EXPECT_TRUE(run_until([&] {
    while (relan_net_recv(connection, buffer.data(), buffer.size()) > 0) ++received;
    return received == 1 + kCount;
  }));
}

TEST_F(RealNet, ARoomsWaitHandleIsReadableWhileThereAreEvents) {
  net.serve();
  relan_room* room = relan_room_join(net.url().to_string().c_str(), nullptr);
  pollfd handle{.fd = relan_room_wait_handle(room), .events = POLLIN};
  EXPECT_EQ(poll(&handle, 1, 0), 0);
  EXPECT_EQ(relan_room_timeout(room), RELAN_FOREVER);
  ASSERT_TRUE(run_until([&] { return poll(&handle, 1, 0) == 1; }));
  EXPECT_EQ(relan_room_timeout(room), 0U);
  relan_room_event event{sizeof event};
  EXPECT_EQ(relan_room_poll(room, &event), 1);
  EXPECT_EQ(event.type, RELAN_EVENT_SEATED);
  EXPECT_EQ(poll(&handle, 1, 0), 0);
}

TEST_F(RealNet, SaysThatAServerIsNoRelay) {
  net.listen();
  const int32_t connection = relan_net_open(net.url().to_string().c_str());
  ASSERT_TRUE(run_until([&] { return !net.accepted().empty() && net.accepted().back().has_head(); }));
  net.accepted().back().send("SSH-2.0-OpenSSH\r\n\r\n");
  ASSERT_TRUE(run_until([&] { return relan_net_state(connection) == RELAN_NET_ERROR; }));
  EXPECT_EQ(relan_net_failure(connection, nullptr, 0), RELAN_FAILURE_NOT_A_RELAY);
}

TEST_F(RealNet, NamesTheTargetOfARedirect) {
  net.listen();
  const int32_t connection = relan_net_open(net.url().to_string().c_str());
  ASSERT_TRUE(run_until([&] { return !net.accepted().empty() && net.accepted().back().has_head(); }));
  net.accepted().back().send("HTTP/1.1 308 Moved\r\nLocation: https://relay.example/room\r\n\r\n");
  ASSERT_TRUE(run_until([&] { return relan_net_state(connection) == RELAN_NET_ERROR; }));
  std::array<char, 512> text{};
  EXPECT_EQ(relan_net_failure(connection, text.data(), text.size()), RELAN_FAILURE_UNREACHABLE);
  EXPECT_THAT(text.data(), HasSubstr("Use wss://relay.example as the relay's address"));
}

}  // namespace
}  // namespace relan::test::api_net_test
