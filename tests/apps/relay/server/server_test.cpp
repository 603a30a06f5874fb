// Tests the server on real loopback sockets.
#include <gtest/gtest.h>
#include <sys/resource.h>

#include "support/bare_relay.h"
#include "support/loopback.h"

namespace relan::test::server_test {
namespace {

using namespace std::chrono_literals;
using room::Class;
using server::Drop;
using Kind = link::Failure::Kind;

class Server : public testing::Test {
 protected:
  void start() { net.serve(options); }

  // Connects a stock (gasm) client, and waits for its WELCOME.
  RawSocket& join_raw() {
    RawSocket& socket = net.connect();
    socket.send(upgrade_text());
    EXPECT_TRUE(net.run_until([&] { return socket.body().size() >= 5; }));
    return socket;
  }

  std::string answer_to(std::string_view request) {
    RawSocket& socket = net.connect();
    socket.send(request);
    EXPECT_TRUE(net.run_until([&] { return socket.ended; }));
    return socket.received;
  }

  server::ServerOptions options{.address = any_loopback_port()};
  Loopback net;
};

TEST_F(Server, SpeaksToAStockClientByteForByte) {
  options.limits.max_peers = 2;
  start();
  RawSocket& first = join_raw();
  RawSocket& second = net.connect();
  second.send(join({bytes_of(upgrade_text()), client_frame(0x82, hex("10 68 69"))}));
  ASSERT_TRUE(net.run_until([&] { return first.body().size() >= 15; }));
  EXPECT_EQ(spaced(first.body()), "82 03 01 00 01 82 02 02 01 82 04 10 01 68 69");

  RawSocket& third = join_raw();
  third.send(client_frame(0x88, {}));
  second.send(client_frame(0x88, {}));
  ASSERT_TRUE(net.run_until([&] { return second.ended && third.ended; }));
  EXPECT_EQ(spaced(second.body()), "82 03 01 01 02 88 00");
  EXPECT_EQ(spaced(third.body()), "82 01 04 88 00");
}

TEST_F(Server, TakesARequestInPieces) {
  start();
  RawSocket& socket = net.connect();
  for (const uint8_t& byte : join({bytes_of(upgrade_text()), client_frame(0x89, hex("07"))})) {
    socket.send(ByteView(&byte, 1));
    ASSERT_TRUE(net.run_until([] { return true; }));
  }
  ASSERT_TRUE(net.run_until([&] { return socket.body().size() >= 8; }));
  EXPECT_EQ(spaced(socket.body()), "82 03 01 00 01 8a 01 07");
}

TEST_F(Server, ExplainsEachRefusal) {
  start();
  EXPECT_TRUE(answer_to("GET / HTTP/1.1\r\nHost: a\r\n\r\n").starts_with("HTTP/1.1 426 "));
  EXPECT_TRUE(answer_to("\x16\x03\x01").starts_with("HTTP/1.1 400 "));
  EXPECT_TRUE(answer_to(upgrade_text("/admin/x")).starts_with("HTTP/1.1 404 "));
  EXPECT_TRUE(answer_to(upgrade_text(std::string(9000, '/'))).starts_with("HTTP/1.1 431 "));
  EXPECT_EQ(net.server().totals().drops.summary(), " header_too_large=1 bad_request=2 no_such_room=1");
}

TEST_F(Server, CanKeepToOneRoom) {
  options.only_room = [](const room::JoinRequest& request) { return request.room == "secret"; };
  start();
  const link::Failure failure = net.join("/guess").membership.failure().value();
  EXPECT_EQ(failure.kind, Kind::kRefused);
  EXPECT_NE(failure.detail.find("no such room"), std::string::npos);
  EXPECT_EQ(net.join("/secret/").news, Lines{"seated"});
}

TEST_F(Server, TimesTheWholeHandshakeHoweverItTrickles) {
  options.handshake_timeout = 20ms;
  options.max_header = SIZE_MAX;
  start();
  RawSocket& socket = net.connect();
  EXPECT_TRUE(net.run_until([&] {
    if (net.server().totals().drops[Drop::kHandshakeTimeout] == 1) return true;
    socket.send("a");
    return false;
  }));
  EXPECT_TRUE(net.server().idle());
}

TEST_F(Server, CountsOnlyMembersTowardsItsLimitOnClients) {
  options.max_clients = 2;
  start();
  join_raw();
  RawSocket& slow = net.connect();
  join_raw();
  slow.send(upgrade_text());
  ASSERT_TRUE(net.run_until([&] { return slow.ended; }));
  EXPECT_TRUE(slow.received.starts_with("HTTP/1.1 503")) << slow.received;
  EXPECT_EQ(net.server().totals().drops[Drop::kTooManyClients], 1U);
}

TEST_F(Server, RefusesNewcomersWhileItIsOutOfFiles) {
  start();
  RawSocket& refused = net.connect();
  rlimit defaults{};
  ASSERT_EQ(getrlimit(RLIMIT_NOFILE, &defaults), 0);
  // With the lowest free descriptor as the limit, no descriptor can be opened.
  const rlimit none{static_cast<rlim_t>(os::tcp_socket(AF_INET).get()), defaults.rlim_max};
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &none), 0);
  net.loop().wait(os::clock_now() + 30s);
  ASSERT_EQ(setrlimit(RLIMIT_NOFILE, &defaults), 0);

  EXPECT_EQ(net.server().totals().drops[Drop::kOutOfFiles], 1U);
  EXPECT_TRUE(net.run_until([&] { return refused.ended; }));
  EXPECT_EQ(net.join().news, Lines{"seated"});
}

TEST_F(Server, SaysWhenItsAddressIsTaken) {
  start();
  EXPECT_THROW(server::Server(net.loop(), {.address = net.server().address()}), std::system_error);
}

TEST_F(Server, CarriesMoreThanTheSocketsHoldUpToALeave) {
  start();
  NativeMember& receiver = net.join();
  NativeMember& sender = net.join();
  EXPECT_TRUE(sender.membership.client().extended());
  std::vector<Bytes> sent;
  for (size_t size = 0; size < 70'000; size += 700) {
    sender.send(Class::kBulk, 0, sent.emplace_back(noise(size, size)));
  }
  sender.membership.leave(os::clock_now());
  ASSERT_TRUE(net.run_until([&] { return receiver.news.size() == 3 && sender.news.size() == 2; }));
  EXPECT_TRUE(receiver.payloads == sent);
  EXPECT_EQ(receiver.news, (Lines{"seated", "joined 1", "left 1"}));
  EXPECT_FALSE(sender.membership.failure());
}

TEST_F(Server, DropsAFrozenReaderWhileTheOthersCarryOn) {
  options.limits.max_queue_bytes = 256 * kKiB;
  options.limits.max_rate = 0;  // or the sender, whose messages are a flood, would wait
  start();
  NativeMember& receiver = net.join();
  NativeMember& sender = net.join();
  join_raw().stop_reading();
  const Bytes message = noise(60'000);
  for (int i = 0; i < 2000 && net.server().totals().members == 3; ++i) {
    sender.send(Class::kOrdered, room::kEveryone, message);
    ASSERT_TRUE(net.run_until([&] { return !receiver.payloads.empty(); }));
    ASSERT_TRUE(std::exchange(receiver.payloads, {}).at(0) == message);
  }
  ASSERT_EQ(net.server().totals().room_drops.summary(), " queue_overflow=1");
  EXPECT_TRUE(net.run_until([&] { return receiver.news.back() == "left 2"; }));
}

TEST_F(Server, RemovesTheMemberOfABrokenConnection) {
  start();
  NativeMember& member = net.join();
  join_raw().close();
  ASSERT_TRUE(net.run_until([&] { return member.news.size() == 3; }));
  EXPECT_EQ(member.news, (Lines{"seated", "joined 1", "left 1"}));
}

TEST_F(Server, HangsUpOnAClientThatNeverAnswersItsClose) {
  options.limits.max_peers = 1;
  options.limits.close_timeout = 1ms;
  start();
  NativeMember& member = net.join();
  EXPECT_EQ(net.join().membership.failure().value().kind, Kind::kRoomFull);
  RawSocket& mute = join_raw();
  EXPECT_TRUE(net.run_until([&] { return mute.ended; }));
  EXPECT_EQ(member.news, Lines{"seated"});
}

TEST_F(Server, ClosesGracefullyWhenItShutsDown) {
  start();
  RawSocket& unfinished = net.connect();
  NativeMember& member = net.join();
  net.server().shut_down();
  ASSERT_TRUE(
      net.run_until([&] { return net.server().idle() && unfinished.ended && member.news.size() == 2; }));
  EXPECT_EQ(member.membership.failure().value().kind, Kind::kLost);
  EXPECT_EQ(member.membership.failure().value().detail, "it shut down");
}

}  // namespace
}  // namespace relan::test::server_test
