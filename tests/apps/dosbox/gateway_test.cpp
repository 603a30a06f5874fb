// Tests the DOSBox gateway in a simulated room, on a fake clock.
#include <gtest/gtest.h>

#include "support/sim_gateway.h"
#include "support/sim_member.h"

namespace relan::test::gateway_test {
namespace {

class Gateway : public testing::Test {
 protected:
  uint64_t register_client(uint16_t client) {
    dos.register_client(client);
    room.settle();
    const std::vector<Bytes> answers = std::exchange(dos.received[client], {});
    return answers.size() == 1 ? ipx::parse(answers[0]).value().to.node : 0;
  }

  [[nodiscard]] uint64_t dropped(dosbox::Drop drop) const { return dos.gateway().drops()[drop]; }

  SimRoom room;
  SimGateway& dos = room.add<SimGateway>();
};

TEST_F(Gateway, ABroadcastReachesEveryoneButItsSender) {
  ASSERT_EQ(register_client(1), 0x0A000001U);
  ASSERT_EQ(register_client(2), 0x0A000002U);
  EXPECT_EQ(register_client(1), 0x0A000001U);
  const SimMember& ann = add_member(room, "ann");
  dos.send_from(1, ipx::encode({4, {0, ipx::kEveryNode, 0x869C}, {0, 99, 7}, hex("68 69")}));
  room.settle();
  ASSERT_EQ(dos.received[2].size(), 1U);
  EXPECT_EQ(
      spaced(dos.received[2][0]),
      "ff ff 00 20 00 04 00 00 00 00 ff ff ff ff ff ff 86 9c 00 00 00 00 00 00 0a 00 00 01 00 07 68 69");
  EXPECT_TRUE(dos.received[1].empty());
  EXPECT_EQ(ann.ipx.size(), 1U);
}

TEST_F(Gateway, CountsDropsByReason) {
  const auto to = [](uint64_t node) { return ipx::encode({.to = {0, node, 9}}); };
  dos.send_from(1, to(ipx::kEveryNode));
  register_client(1);
  for (const uint64_t node : {0x0A000009UL, 0x01000A000001UL}) dos.send_from(1, to(node));
  dos.send_from(1, ByteView(to(1)).first(ipx::kHeaderSize - 1));
  EXPECT_EQ(dropped(dosbox::Drop::kUnregistered), 1U);
  EXPECT_EQ(dropped(dosbox::Drop::kNoSuchNode), 2U);
  EXPECT_EQ(dropped(dosbox::Drop::kMalformed), 1U);
  for (uint16_t client = 2; client <= dosbox::Gateway::kMaxClients + 1; ++client) dos.register_client(client);
  EXPECT_EQ(dropped(dosbox::Drop::kTooManyClients), 1U);
}

TEST_F(Gateway, OnlyAnIdleClientOnAnotherMachineTimesOut) {
  register_client(1);
  dos.machine = ipv4(192, 0, 2, 1);
  register_client(2);
  register_client(3);
  room.run_for(dosbox::Gateway::kIdleTimeout / 2);
  dos.send_from(3, ipx::encode({.to = {0, ipx::kEveryNode, 9}}));
  room.run_for(dosbox::Gateway::kIdleTimeout / 2);
  EXPECT_EQ(dos.gateway().quiet_clients(room.now()),
            (std::vector<Endpoint>{{kLoopback, 1}, {dos.machine, 3}}));
  EXPECT_EQ(register_client(4), 0x0A000002U);
}

TEST_F(Gateway, AClientThatWaitsForAnAnswerIsNotProbed) {
  dos.register_client(1);
  EXPECT_TRUE(dos.gateway().quiet_clients(kNever).empty());
  room.run_for(dosbox::Gateway::kReplyWindow);
  EXPECT_EQ(dos.gateway().quiet_clients(room.now()).size(), 1U);
  dos.send_from(1, ipx::encode({.to = {0, ipx::kEveryNode, ipx::kEchoSocket}}));
  EXPECT_TRUE(dos.gateway().quiet_clients(room.now()).empty());
}

}  // namespace
}  // namespace relan::test::gateway_test
