// Tests the server side of TlsSession against an unusual or hostile client.
#include <gtest/gtest.h>

#include "support/bytes.h"
#include "support/tls_client.h"

namespace relan::test::tls_test {
namespace {

using State = link::TlsSession::State;

TEST(Tls, TakesRecordsInAnyPieces) {
  for (const int version : {TLS1_2_VERSION, TLS1_3_VERSION}) {
    for (const size_t piece : {1U, 1000U, 50'000U}) {
      TlsClient client(version);
      client.write(noise(70'000));
      EXPECT_TRUE(client.deliver(piece) == noise(70'000)) << version << " " << piece;
    }
  }
}

TEST(Tls, AllowsKeyUpdatesButNoFloodOfThem) {
  TlsClient client(TLS1_3_VERSION);
  for (int i = 0; i < 50; ++i) {
    client.update_key();
    client.write(Bytes(kMiB));
    ASSERT_EQ(client.deliver().size(), kMiB);
  }
  for (int i = 0; i < 50; ++i) client.update_key();
  client.deliver();
  EXPECT_EQ(client.server.state(), State::kFailed);
}

TEST(Tls, FailsRatherThanWaitForTheRestOfALaterHandshake) {
  TlsClient client(TLS1_3_VERSION);
  client.forge(SSL3_RT_APPLICATION_DATA, hex("aa"));
  ASSERT_EQ(client.deliver(), hex("aa"));
  client.forge(SSL3_RT_HANDSHAKE, hex("18 00 00 01"));
  client.deliver();
  EXPECT_EQ(client.server.state(), State::kFailed);
}

}  // namespace
}  // namespace relan::test::tls_test
