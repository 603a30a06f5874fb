#include "core/crypto/cpace.h"

#include <gtest/gtest.h>

#include "support/bytes.h"

namespace relan::test::cpace_test {
namespace {

using crypto::Cpace;

// The inputs of the test vectors for ristretto255 in draft-irtf-cfrg-cpace.
Cpace party(bool initiator, std::string_view password = "Password") {
  const Bytes scalar = hex(
      initiator
          ? "da 3d 23 70 0a 9e 56 99 25 8a ef 94 dc 06 0d fd a5 eb b6 1f 02 a5 ea 77 fa d5 3f 4f f0 97 6d 08"
          : "d2 31 6b 45 47 18 c3 53 62 d8 3d 69 df 63 20 f3 85 78 ed 59 84 65 14 35 e2 94 97 62 d9 00 b8 "
            "0d");
  return Cpace({initiator, bytes_of(password), bytes_of("oc\vB_responder\vA_initiator"),
                hex("7e 4b 47 91 d6 a8 ef 01 9b 93 6c 79 fb 7f 2c 57"), crypto::Key(scalar)});
}

TEST(Cpace, MatchesTheSpecificationsVectors) {
  const Cpace a = party(true);
  const Cpace b = party(false);
  EXPECT_EQ(
      spaced(a.share()),
      "d4 0f b2 65 a7 ab ea ee 79 39 d9 1a 58 5f e5 9f 70 53 f9 82 c2 96 ec 41 3c 62 4c 66 93 08 f8 7a");
  EXPECT_EQ(
      spaced(b.share()),
      "08 bc f6 e9 77 7a 9c 31 3a 3d b6 da a5 10 f2 d3 98 40 33 19 c2 34 1b d5 06 a9 2e 67 2e b7 e3 07");
  const Cpace::Outcome at_a = a.finish(b.share(), bytes_of("ADa"), bytes_of("ADb")).value();
  const Cpace::Outcome at_b = b.finish(a.share(), bytes_of("ADb"), bytes_of("ADa")).value();
  EXPECT_EQ(
      spaced(at_a.key),
      "4c 54 69 a1 6b 23 64 c4 b9 44 eb c1 a7 9e 51 d1 67 4a d4 7d b2 6e 87 18 15 4f 59 fa eb fa a5 2d 83 46 "
      "f3 0a a5 83 77 11 7e b2 0d 52 7f 2c bc 5c 76 38 1f 7f d3 72 e8 9d f8 23 9f 87 f2 e0 2e d1");
  EXPECT_EQ(spaced(at_a.own_tag), spaced(at_b.other_tag));
  EXPECT_EQ(spaced(at_b.own_tag), spaced(at_a.other_tag));
  EXPECT_NE(spaced(at_a.own_tag), spaced(at_b.own_tag));
}

TEST(Cpace, AnotherPasswordGivesOtherTagsAndAnInvalidShareGivesNone) {
  const Cpace a = party(true);
  const Cpace b = party(false, "password");
  EXPECT_NE(spaced(a.finish(b.share()).value().other_tag), spaced(b.finish(a.share()).value().own_tag));
  for (const Bytes& share : {Bytes(32), Bytes(32, 0xFF), Bytes(31, 1), Bytes()})
    EXPECT_FALSE(a.finish(share));
}

}  // namespace
}  // namespace relan::test::cpace_test
