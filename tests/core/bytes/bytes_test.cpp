// Tests the byte readers and writers, ByteQueue and the text helpers.
#include <gtest/gtest.h>

#include "core/bytes/address.h"
#include "core/bytes/byte_queue.h"
#include "core/bytes/reader.h"
#include "core/bytes/text.h"
#include "core/bytes/writer.h"
#include "support/bytes.h"
#include "support/random.h"

namespace relan::test::bytes_test {
namespace {

TEST(Wire, WritesAndReadsBigEndian) {
  Writer<16> out;
  out.u8(1).u16(0x0203).u32(0x04050607).u64(0x08090A0B0C0D0E0F).bytes(hex("ff"));
  EXPECT_EQ(spaced(out.view()), "01 02 03 04 05 06 07 08 09 0a 0b 0c 0d 0e 0f ff");

  Reader reader(out.view());
  EXPECT_EQ(reader.u8(), 1);
  EXPECT_EQ(reader.u16(), 0x0203);
  EXPECT_EQ(reader.u32(), 0x04050607U);
  EXPECT_EQ(reader.u64(), 0x08090A0B0C0D0E0FU);
  EXPECT_EQ(spaced(reader.rest()), "ff");
  EXPECT_TRUE(reader.ok());
}

TEST(Wire, AReadPastTheEndFailsForGood) {
  const Bytes bytes = hex("01 02 03");
  Reader reader(bytes);
  EXPECT_EQ(reader.u32(), 0U);
  EXPECT_EQ(reader.u8(), 0);
  EXPECT_TRUE(reader.rest().empty());
  EXPECT_FALSE(reader.ok());
}

TEST(Wire, ByteQueueAgreesWithAVector) {
  Random random(1);
  ByteQueue queue;
  Bytes model;
  for (int step = 0; step < 5000; ++step) {
    const size_t count = random.between(0, model.size());
    if (random.one_in(2)) {
      const Bytes added = random.bytes(random.below(300));
      queue.append(added);
      model = join({model, added});
    } else if (random.one_in(5)) {
      queue.keep(count);
      model.resize(count);
    } else {
      queue.consume(count);
      model = copy(ByteView(model).subspan(count));
    }
    if (random.one_in(3)) queue.trim();
    ASSERT_EQ(copy(queue.view()), model) << "step " << step;
  }
}

TEST(Wire, PrintsAddresses) {
  EXPECT_EQ(to_string(ipv4(10, 0, 200, 255)), "10.0.200.255");
  EXPECT_TRUE(ipv4(224, 0, 0, 0).is_multicast());
  EXPECT_TRUE(ipv4(239, 255, 255, 255).is_multicast());
  EXPECT_FALSE(ipv4(223, 255, 255, 255).is_multicast());
  EXPECT_FALSE(ipv4(240, 0, 0, 0).is_multicast());
}

TEST(Text, ParsesOnlyPlainDecimals) {
  EXPECT_EQ(parse_decimal("255", 255), 255U);
  EXPECT_EQ(parse_decimal("007", 255), 7U);
  for (const char* text : {"", "256", "-1", "+1", " 1", "1 ", "0x1", "18446744073709551617"}) {
    EXPECT_FALSE(parse_decimal(text, 255)) << text;
  }
}

TEST(Text, FindsWholeTokensInAList) {
  EXPECT_TRUE(list_contains("keep-alive, UPGRADE ", "upgrade"));
  EXPECT_FALSE(list_contains("upgraded,,no upgrade", "upgrade"));
}

TEST(Text, KnowsTheEdgesOfUtf8) {
  for (const char* good :
       {"", "7f", "c2 80", "e0 a0 80", "ed 9f bf", "ee 80 80", "f0 90 80 80", "f4 8f bf bf"}) {
    EXPECT_TRUE(is_utf8(hex(good))) << good;
  }
  for (const char* bad : {"80", "c1 bf", "c2", "c2 41", "e0 9f bf", "ed a0 80", "ed bf bf", "f0 8f bf bf",
                          "f4 90 80 80", "f5 80 80 80", "f0 90 80"}) {
    EXPECT_FALSE(is_utf8(hex(bad))) << bad;
  }
}

TEST(Text, EscapesAndShortensOutsideText) {
  EXPECT_EQ(printable("a\x1B[2J\n\xFF"), "a\\x1b[2J\\x0a\\xff");
  EXPECT_EQ(printable("abcd", 4), "abcd");
  EXPECT_EQ(printable("abcde", 4), "abcd...");
}

TEST(Text, KeepsLettersOfAnyScriptAndEscapesWhatIsInvisible) {
  for (const char* text : {"J\u00F6rg", "\u2014", "\u674E\u96F7", "\u05D3\u05DF", "\U0001F3B2"}) {
    EXPECT_EQ(printable(text), text);
  }
  // The control character CSI, a direction override, a zero-width space, a tag, and invalid UTF-8.
  for (const char* bytes : {"c2 9b", "e2 80 ae", "e2 80 8b", "f3 a0 81 81", "c3", "c0 af", "ed a0 80"}) {
    std::string escaped;
    for (const uint8_t& byte : hex(bytes)) escaped.append("\\x").append(to_hex({&byte, 1}));
    EXPECT_EQ(printable(text_of(hex(bytes))), escaped);
  }
  EXPECT_EQ(printable("J\u00F6rg", 2), "J...");
}

}  // namespace
}  // namespace relan::test::bytes_test
