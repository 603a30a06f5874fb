#include "apps/relay/server/send_batch.h"

#include <gtest/gtest.h>

namespace relan::test::send_batch_test {
namespace {

TEST(SendBatch, SaysWhatEachSocketTookAndWaitsForNone) {
  for (const bool io_uring : {false, true}) {
    std::array<std::array<os::Fd, 2>, 3> pairs;
    for (auto& pair : pairs) {
      std::array<int, 2> fds{};
      ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, fds.data()), 0);
      pair = {os::Fd(fds[0]), os::Fd(fds[1])};
    }
    pairs[2][1].reset();
    const Bytes huge(64 * kMiB);
    std::array<os::Send, 4> sends{{{pairs[0][0].get(), huge},
                                   {pairs[0][0].get(), huge},
                                   {pairs[1][0].get(), bytes_of("hello")},
                                   {pairs[2][0].get(), bytes_of("gone")}}};
    server::SendBatch(io_uring).run(sends);
    EXPECT_TRUE(sends[0].sent > 0 && sends[0].sent < huge.size());
    EXPECT_EQ((std::array{sends[1].sent, sends[2].sent, sends[3].sent}), (std::array<size_t, 3>{0, 5, 0}));
    std::array<char, 9> text{};
    EXPECT_EQ(recv(pairs[1][1].get(), text.data(), text.size(), MSG_DONTWAIT), 5);
  }
}

}  // namespace
}  // namespace relan::test::send_batch_test
