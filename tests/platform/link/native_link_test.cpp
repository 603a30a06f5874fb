// Tests the native WebSocket client on loopback sockets against a scripted server.
#include "platform/link/native_link.h"

#include <gtest/gtest.h>

#include "support/bare_relay.h"
#include "support/loopback.h"

namespace relan::test::native_link_test {
namespace {

using namespace std::chrono_literals;
using Kind = link::Failure::Kind;

// Describes the frames that the client sent after its upgrade request.
Lines frames_of(const RawSocket& socket) {
  Bytes bytes = socket.body();
  MutableBytes input = bytes;
  websocket::Decoder decoder(websocket::Decoder::Role::kServer, kKiB);
  Lines lines;
  while (const auto message = decoder.next(input)) lines.push_back(describe(*message));
  return lines;
}

// Binds a port without listening, so that connections are refused. Returns an invalid Fd on failure.
os::Fd reserve_port(const os::SocketAddress& address) {
  os::Fd socket = os::tcp_socket(address.family());
  if (socket && bind(socket.get(), address.get(), address.size()) != 0) return {};
  return socket;
}

class NativeLink : public testing::Test {
 protected:
  NativeLink() { net.listen(); }

  // Connects, and returns the server's socket once the request has arrived.
  RawSocket& dial(const link::Url& url) {
    const size_t earlier = net.accepted().size();
    member = &net.dial(url);
    require(
        net.run_until([&] { return net.accepted().size() > earlier && net.accepted().back().has_head(); }));
    return net.accepted().back();
  }

  static std::string response_to(const RawSocket& server) {
    return server::accept_response(std::get<server::UpgradeRequest>(server::parse_head(server.received)));
  }

  // Accepts the upgrade, with `frames` in the same segment.
  RawSocket& upgrade(std::string_view frames) {
    RawSocket& server = dial(net.url());
    server.send(join({bytes_of(response_to(server)), hex(frames)}));
    return server;
  }

  link::Failure failure() {
    EXPECT_TRUE(net.run_until(
        [&] { return member->membership.state() == transport::RoomConnection::State::kEnded; }));
    return member->membership.failure().value();
  }

  Loopback net;
  NativeMember* member = nullptr;
};

TEST_F(NativeLink, RequestsExtensionsAndWorksWithoutThem) {
  RawSocket& server = upgrade("82 03 01 01 02  02 02 10 00  89 01 07  80 01 68");
  EXPECT_TRUE(server.received.starts_with("GET /room?relan=1 HTTP/1.1\r\n"));
  ASSERT_TRUE(net.run_until([&] { return !member->payloads.empty(); }));
  EXPECT_EQ(spaced(member->payloads[0]), "68");

  member->send(room::Class::kDatagram, 0, hex("69"));
  member->membership.leave(os::clock_now());
  ASSERT_TRUE(net.run_until([&] { return frames_of(server).size() == 3; }));
  EXPECT_EQ(frames_of(server), (Lines{"pong 07", "10 69", "close 03 e8"}));
  server.send(hex("88 00"));
  ASSERT_TRUE(net.run_until([&] { return server.ended; }));
  EXPECT_FALSE(member->membership.failure());
}

TEST_F(NativeLink, ParsesAFragmentedResponse) {
  RawSocket& server = dial(net.url());
  for (const uint8_t& byte : join({bytes_of(response_to(server)), hex("82 03 01 00 01")})) {
    server.send(ByteView(&byte, 1));
    ASSERT_TRUE(net.run_until([] { return true; }));
  }
  ASSERT_TRUE(net.run_until([&] { return !member->news.empty(); }));
  EXPECT_EQ(member->news, Lines{"seated"});
}

TEST_F(NativeLink, DeliversWhatCameBeforeTheEnd) {
  upgrade("82 03 01 01 02  82 03 10 00 68").close();
  EXPECT_EQ(failure().kind, Kind::kLost);
  EXPECT_EQ(member->payloads.size(), 1U);
  EXPECT_EQ(member->news, (Lines{"seated", "unseated"}));
}

TEST_F(NativeLink, ReportsWhyAMembershipWasLost) {
  upgrade("82 03 01 00 01  88 02 03 f0");
  EXPECT_EQ(failure().detail, "it dropped us for falling too far behind, or for silence");
  upgrade("82 03 01 00 01  ff 00");
  EXPECT_EQ(failure().detail, "it broke the WebSocket protocol");
}

TEST_F(NativeLink, RecognisesWhatIsNotARelay) {
  for (const char* answer : {"SSH-2.0-x\r\n", "HTTP/1.1 200 OK\r\n\r\n", "HTTP/1.1 101 Yes\r\n\r\n"}) {
    dial(net.url()).send(answer);
    EXPECT_EQ(failure().kind, Kind::kNotARelay) << answer;
  }
  dial(net.url()).close();
  EXPECT_EQ(failure().kind, Kind::kNotARelay);
  for (const char* frames : {"81 02 68 69", "88 00"}) {
    upgrade(frames);
    EXPECT_EQ(failure().kind, Kind::kNotARelay) << frames;
  }
}

TEST_F(NativeLink, GivesUpOnAServerThatNeverAnswers) {
  dial(net.url());
  member->membership.poll_event(os::clock_now() + 10s);
  EXPECT_EQ(failure().detail, "it did not answer within 10 s");
}

TEST_F(NativeLink, StopsWaitingForACloseThatNeverComes) {
  RawSocket& server = upgrade("82 03 01 00 01");
  ASSERT_TRUE(net.run_until([&] { return !member->news.empty(); }));
  member->membership.leave(os::clock_now());
  ASSERT_TRUE(net.run_until([&] { return !frames_of(server).empty(); }));
  for (int seconds = 1; seconds <= 3; ++seconds) {
    member->membership.poll_event(os::clock_now() + seconds * 1s);
  }
  EXPECT_EQ(member->membership.state(), transport::RoomConnection::State::kEnded);
  EXPECT_FALSE(member->membership.failure());
}

TEST_F(NativeLink, ReportsARefusedConnection) {
  const os::Fd held = reserve_port(any_loopback_port());
  member =
      &net.dial({.host = "127.0.0.1", .port = os::SocketAddress::local_of(held.get()).port(), .target = "/"});
  EXPECT_EQ(failure().kind, Kind::kUnreachable);
  EXPECT_EQ(failure().detail, os::describe(ECONNREFUSED));
}

TEST_F(NativeLink, DoesNotSendInTheClearWhatWasMeantForTls) {
  link::Url url = net.url();
  url.secure = true;
  member = &net.dial(url);
  ASSERT_TRUE(
      net.run_until([&] { return !net.accepted().empty() && !net.accepted().back().received.empty(); }));
  RawSocket& server = net.accepted().back();
  server.send("HTTP/1.1 400 Bad Request\r\n\r\n");
  EXPECT_EQ(failure().kind, Kind::kNotARelay);
  ASSERT_TRUE(net.run_until([&] { return server.ended; }));
  EXPECT_EQ(server.received.find("/room"), std::string::npos);
}

TEST_F(NativeLink, LooksUpANameAndFindsTheAddressThatListens) {
  // localhost may also resolve to ::1, so reserve the same port there to keep other programs out.
  os::Fd held;
  while (!(held = reserve_port(os::resolve("::1", net.url().port, true).addresses.at(0))) &&
         errno == EADDRINUSE) {
    net.listen();
  }
  link::Url url = net.url();
  url.host = "localhost";
  EXPECT_NE(dial(url).received.find("\r\nHost: localhost:"), std::string::npos);
}

}  // namespace
}  // namespace relan::test::native_link_test
