#include "apps/reach/tunnel/handshake.h"

#include <gtest/gtest.h>

#include "core/bytes/text.h"
#include "support/bytes.h"

namespace relan::tunnel::handshake_test {
namespace {

Setup with_private_key(uint8_t byte) {
  return {room::RoomSecret(test::hex("00 01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f")),
          [byte](MutableBytes bytes) { std::ranges::fill(bytes, byte); }};
}

// The expected bytes come from dissononce, an independent implementation of Noise.
TEST(TunnelHandshake, IsNoiseNnPsk0) {
  const tunnel::Setup guest = with_private_key(1);
  const tunnel::Setup host = with_private_key(2);
  const Initiator initiator(guest, 7);
  EXPECT_EQ(to_hex(initiator.hello()),
            "1100000007"
            "a4e09292b651c278b9772c569f5fa9bb13d906b46ab68c9d"
            "f9dc2b4409f8a20997e5129e3cece82e6635c53e34385c68");
  const auto accepted = Responder(host).accept(7, initiator.hello()).value();
  EXPECT_EQ(to_hex(accepted.welcome),
            "1200000007"
            "ce8d3ad1ccb633ec7b70c17814a5c76ecd029685050d3447"
            "45ba05870e587d59b87ce6b72bb1bcbd7613de4d3f0aca4c");
  EXPECT_EQ(to_hex(initiator.finish(accepted.welcome).value().to_responder),
            "7147819d4509f44a13b914fda02ed39d734809f868e9f1604bef77255bab887e");
  EXPECT_EQ(to_hex(accepted.keys.to_initiator),
            "08aca0f4d511185b9f8dec4741c5fe02289aca09ca819e15917c45f3462a2a19");
  EXPECT_FALSE(Responder(host).accept(8, initiator.hello()));
}

}  // namespace
}  // namespace relan::tunnel::handshake_test
