// The relay's UDP port serves only members, only at addresses that they have proved, and at a limited rate.
#include "core/room/udp_relay.h"

#include <gtest/gtest.h>

#include "support/udp_requests.h"

namespace relan::test::udp_relay_test {
namespace {

using room::Drop;
using room::UdpType;

class UdpRelayTest : public testing::Test {
 protected:
  UdpRelayTest() {
    for (const UdpRequester* one : {&alice, &bob, &elsewhere}) relay.add(one->member);
  }

  std::optional<room::UdpRelay::Output> send(const IpEndpoint& from, ByteView packet) {
    auto output = relay.handle_packet({from}, packet, now);
    EXPECT_LE(output ? output->packet.size() : 0, packet.size());
    return output;
  }
  Bytes cookie_for(UdpRequester& member, const IpEndpoint& from) {
    return member.read_cookie(send(from, member.bind(Bytes(8))).value().packet);
  }

  Time now = Time(std::chrono::hours(1));
  room::UdpRelay relay{crypto::Key(noise(32)), 100'000};
  UdpRequester alice{1, /*room=*/7, 0};
  UdpRequester bob{2, /*room=*/7, 1};
  UdpRequester elsewhere{3, /*room=*/8, 0};
  IpEndpoint home = IpEndpoint::of({ipv4(11, 0, 0, 2), 5000});
  IpEndpoint victim = IpEndpoint::of({ipv4(11, 0, 0, 3), 53});
};

TEST_F(UdpRelayTest, ForwardsOnlyWithinARoomAndOnlyToAProvenAddress) {
  const Bytes cookie = cookie_for(bob, home);
  send(victim, bob.bind(cookie));
  EXPECT_FALSE(send(home, alice.forward(1, hex("d7"))));
  send(home, bob.bind(cookie));
  send(victim, bob.bind(cookie));
  const auto output = send(victim, alice.forward(1, hex("d7"))).value();
  EXPECT_EQ(output.flow.remote, home);
  EXPECT_EQ(spaced(output.packet), "04 00 d7");
  EXPECT_FALSE(send(home, elsewhere.forward(1, hex("d7"))));
  relay.remove(bob.member.id);
  EXPECT_FALSE(send(home, alice.forward(1, hex("d7"))));
  EXPECT_FALSE(send(home, bob.bind(cookie)));
  EXPECT_EQ(relay.drops()[Drop::kNoSuchMember], 3U);
  EXPECT_EQ(relay.drops()[Drop::kUnknownSender], 1U);
}

TEST_F(UdpRelayTest, AnswersNoReplayedOrAlteredPacket) {
  const Bytes packet = alice.bind(Bytes(8));
  for (size_t i = 0; i < packet.size(); ++i) {
    Bytes altered = packet;
    altered[i] ^= 2;
    EXPECT_FALSE(send(home, altered)) << i;
  }
  EXPECT_TRUE(send(home, packet));
  EXPECT_FALSE(send(victim, packet));
  EXPECT_EQ(relay.drops()[Drop::kReplayed], 1U);
  EXPECT_FALSE(send(home, alice.request(UdpType::kBind, Bytes(8)))) << "a short BIND would amplify";
}

TEST_F(UdpRelayTest, LimitsEachMembersRate) {
  send(home, bob.bind(cookie_for(bob, home)));
  size_t forwarded = 0;
  for (int i = 0; i < 200; ++i) forwarded += send(home, alice.forward(1, Bytes(966))) ? 1U : 0U;
  EXPECT_EQ(forwarded, 100U);
  EXPECT_EQ(relay.drops()[Drop::kUdpRate], 100U);
  EXPECT_TRUE(send(home, bob.bind(Bytes(8))));
  now += std::chrono::milliseconds(20);
  EXPECT_TRUE(send(home, alice.forward(1, Bytes(966))));
}

TEST_F(UdpRelayTest, LimitsTheRateOfTheMembersAtOneAddressTogether) {
  relay = room::UdpRelay(crypto::Key(noise(32)), 1'000'000, /*address_rate=*/1'000'000);
  alice.member.address = elsewhere.member.address = home.ip;
  bob.member.address = victim.ip;
  for (const UdpRequester* one : {&alice, &bob, &elsewhere}) relay.add(one->member);
  send(home, bob.bind(cookie_for(bob, home)));
  size_t forwarded = 0;
  for (int i = 0; i < 200; ++i) forwarded += send(home, alice.forward(1, Bytes(966))) ? 1U : 0U;
  EXPECT_EQ(forwarded, 50U);
  EXPECT_FALSE(send(victim, elsewhere.bind(Bytes(8))));
  EXPECT_TRUE(send(home, bob.bind(Bytes(8))));
}

}  // namespace
}  // namespace relan::test::udp_relay_test
