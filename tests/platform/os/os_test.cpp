// Tests the event loop, text decoding and the socket helpers.
#include <gtest/gtest.h>
#include <sys/eventfd.h>

#include "platform/os/event_loop.h"
#include "platform/os/socket.h"
#include "platform/os/text_file.h"
#include "support/bytes.h"

namespace relan::test::os_test {
namespace {

os::SocketAddress literal(const std::string& host) { return os::resolve(host, 80, true).addresses.at(0); }

TEST(EventLoop, ReturnsNoEarlierThanItsDeadline) {
  os::EventLoop loop;
  const Time deadline = os::clock_now() + std::chrono::microseconds(1500);
  loop.wait(deadline);
  EXPECT_GE(loop.now(), deadline);
}

TEST(EventLoop, DoesNotCallAWatchThatAnEarlierHandlerDestroyed) {
  os::EventLoop loop;
  const std::array ready = {os::Fd(eventfd(1, EFD_CLOEXEC)), os::Fd(eventfd(1, EFD_CLOEXEC))};
  std::array<std::unique_ptr<os::Watch>, 2> watches;
  int calls = 0;
  for (size_t i = 0; i < watches.size(); ++i) {
    watches[i] = std::make_unique<os::Watch>(loop, [&, i](uint32_t) {
      ++calls;
      watches[1 - i].reset();
    });
    watches[i]->set(ready[i].get(), POLLIN);
  }
  loop.wait(kNever);
  EXPECT_EQ(calls, 1);
}

TEST(DecodeText, SkipsUnpairedSurrogatesAndAnOddLastByte) {
  EXPECT_EQ(os::decode_text(hex("61 00 3c d8 62 00 ae df 3c d8 3c d8 ae df 3c d8 63")), "ab\U0001F3AE");
}

TEST(DecodeText, LeavesOtherEncodingsUnchangedByDefault) {
  EXPECT_EQ(os::decode_text(hex("61 e9")), "a\xE9");
}

TEST(SocketAddress, PrintsAsInAUrl) {
  EXPECT_EQ(literal("192.0.2.1").to_string(), "192.0.2.1:80");
  EXPECT_EQ(literal("2001:db8::1").to_string(), "[2001:db8::1]:80");
  EXPECT_EQ(literal("::ffff:192.0.2.1").to_string(), "192.0.2.1:80");
  EXPECT_EQ(os::SocketAddress(Endpoint{ipv4(10, 0, 0, 2), 9}).to_string(), "10.0.0.2:9");
}

TEST(SocketAddress, KnowsLoopbackAndUnspecifiedInBothFamilies) {
  for (const char* host : {"127.0.0.1", "127.9.9.9", "::1", "::ffff:127.0.0.1"}) {
    EXPECT_TRUE(literal(host).is_loopback() && !literal(host).is_unspecified()) << host;
  }
  for (const char* host : {"0.0.0.0", "::"}) {
    EXPECT_TRUE(literal(host).is_unspecified() && !literal(host).is_loopback()) << host;
  }
}

TEST(SocketAddress, ANameIsNotALiteral) {
  const os::Resolved resolved = os::resolve("localhost", 80, true);
  EXPECT_TRUE(resolved.addresses.empty());
  EXPECT_NE(resolved.error, "");
}

}  // namespace
}  // namespace relan::test::os_test
