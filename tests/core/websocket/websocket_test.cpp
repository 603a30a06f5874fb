// Tests the WebSocket frame encoder and decoder against RFC 6455.
#include <gtest/gtest.h>

#include "core/bytes/reader.h"
#include "support/bare_relay.h"
#include "support/random.h"

namespace relan::test::websocket_test {
namespace {

using Role = websocket::Decoder::Role;

Lines decode_in_pieces(Role role, ByteView stream, size_t limit, size_t piece_size) {
  websocket::Decoder decoder(role, limit);
  Lines lines;
  for (Reader reader(stream); reader.remaining() > 0;) {
    Bytes piece = copy(reader.bytes(std::min(piece_size, reader.remaining())));
    MutableBytes input = piece;
    while (const auto message = decoder.next(input)) lines.push_back(describe(*message));
    decoder.trim();
  }
  const auto error = static_cast<int>(decoder.error());
  if (error != 0) lines.push_back("error " + std::to_string(error));
  return lines;
}

// Every case runs both whole and a byte at a time, since the decoder has a path for each.
Lines decode(Role role, ByteView stream, size_t limit = kKiB) {
  Lines whole = decode_in_pieces(role, stream, limit, SIZE_MAX);
  EXPECT_EQ(decode_in_pieces(role, stream, limit, 1), whole);
  return whole;
}

Lines as_client(std::string_view stream, size_t limit = kKiB) {
  return decode(Role::kClient, hex(stream), limit);
}

TEST(WebSocket, DecodesTheExamplesOfTheRfc) {
  const Lines hello = {"text 48 65 6c 6c 6f"};
  EXPECT_EQ(as_client("81 05 48 65 6c 6c 6f"), hello);
  EXPECT_EQ(decode(Role::kServer, hex("81 85 37 fa 21 3d 7f 9f 4d 51 58")), hello);
  EXPECT_EQ(as_client("01 03 48 65 6c 80 02 6c 6f"), hello);
  EXPECT_EQ(as_client("89 05 48 65 6c 6c 6f"), Lines{"ping 48 65 6c 6c 6f"});
  EXPECT_EQ(spaced(client_frame(0x81, bytes_of("Hello"))), "81 85 37 fa 21 3d 7f 9f 4d 51 58");
}

TEST(WebSocket, UsesTheShortestLength) {
  const std::vector<std::pair<size_t, const char*>> cases = {{0, "82 00"},
                                                             {125, "82 7d"},
                                                             {126, "82 7e 00 7e"},
                                                             {65535, "82 7e ff ff"},
                                                             {65536, "82 7f 00 00 00 00 00 01 00 00"}};
  for (const auto& [size, header] : cases) {
    const Bytes payload = noise(size);
    ByteQueue out;
    websocket::append_frame(out, websocket::Opcode::kBinary, payload);
    EXPECT_TRUE(copy(out.view()) == join({hex(header), payload})) << size;
    EXPECT_TRUE(decode(Role::kServer, client_frame(0x82, payload), size) == Lines{spaced(payload)}) << size;
  }
}

TEST(WebSocket, MasksAtEveryOffsetAndLength) {
  const websocket::Mask mask = {0x11, 0x22, 0x44, 0x88};
  for (size_t size = 0; size < 50; ++size) {
    for (size_t offset = 0; offset < 5; ++offset) {
      Bytes bytes = noise(size);
      Bytes expected = bytes;
      for (size_t i = 0; i < size; ++i) expected[i] ^= mask[(offset + i) % 4];
      websocket::copy_masked(bytes, bytes.data(), mask, offset);
      ASSERT_EQ(bytes, expected) << size << " bytes at " << offset;
    }
  }
}

TEST(WebSocket, AControlFrameMayInterruptAMessage) {
  EXPECT_EQ(as_client("02 01 aa  89 01 01  00 00  8a 00  80 01 bb  82 01 cc"),
            (Lines{"ping 01", "pong", "aa bb", "cc"}));
}

TEST(WebSocket, AControlFrameDoesNotCountTowardsTheLimit) {
  const Bytes stream =
      join({client_frame(0x02, hex("aa bb")), client_frame(0x89, hex("01 02 03")), client_frame(0x80, {})});
  EXPECT_EQ(decode(Role::kServer, stream, 2), (Lines{"ping 01 02 03", "aa bb"}));
}

TEST(WebSocket, RefusesBrokenFramesAndWhatFollows) {
  for (const char* frames : {
           "c2 00", "a2 00", "92 00",        // reserved bits
           "83 00", "87 00", "8b 00",        // reserved opcodes
           "09 00",                          // a fragmented ping
           "89 7e 00 7e",                    // a long ping
           "80 00",                          // nothing to continue
           "02 00 82 00",                    // a message within a message
           "82 7f 80 00 00 00 00 00 00 00",  // the top bit of a length
           "82 80 00 00 00 00",              // a mask from a server
           "88 01 03",                       // half a status
           "88 02 03 e7", "88 02 03 ed", "88 02 03 ee", "88 02 0b b7", "88 02 13 88",  // invalid statuses
       }) {
    EXPECT_EQ(decode(Role::kClient, join({hex(frames), hex("82 01 aa")})), Lines{"error 1002"}) << frames;
  }
  EXPECT_EQ(decode(Role::kServer, hex("82 01 aa")), Lines{"error 1002"});
}

TEST(WebSocket, ChecksTextAsAWhole) {
  EXPECT_EQ(as_client("01 01 c3 80 01 a9"), Lines{"text c3 a9"});
  EXPECT_EQ(as_client("81 01 c3"), Lines{"error 1007"});
  EXPECT_EQ(as_client("88 03 03 e8 ff"), Lines{"error 1007"});
  EXPECT_EQ(as_client("88 00 88 03 0f a0 21"), (Lines{"close", "close 0f a0 21"}));
}

TEST(WebSocket, AServerRefusesALongMessageByItsHeader) {
  EXPECT_EQ(decode(Role::kServer, hex("82 ff 00 00 00 01 00 00 00 00 01 02 03 04")), Lines{"error 1009"});
  const Bytes fragments = join({client_frame(0x02, hex("01 02")), client_frame(0x80, hex("03 04"))});
  EXPECT_EQ(decode(Role::kServer, fragments, 4), Lines{"01 02 03 04"});
  EXPECT_EQ(decode(Role::kServer, fragments, 3), Lines{"error 1009"});
}

TEST(WebSocket, AClientCutsALongMessageAndCarriesOn) {
  EXPECT_EQ(as_client("82 04 01 02 03 04  82 01 aa", 3), (Lines{"01 02 03", "aa"}));
  EXPECT_EQ(as_client("02 02 01 02  00 02 03 04  80 01 05  82 01 aa", 3), (Lines{"01 02 03", "aa"}));
}

TEST(WebSocket, RandomMessagesSurviveAnyFragmentsAndPieces) {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    Bytes stream;
    Lines sent;
    for (int i = 0; i < 4; ++i) {
      const Bytes message = random.bytes(random.between(1, 600));
      sent.push_back(spaced(message));
      uint8_t opcode = 2;
      for (Reader rest(message); rest.remaining() > 0; opcode = 0) {
        const ByteView part = rest.bytes(random.between(0, rest.remaining()));
        stream = join({stream, client_frame(rest.remaining() == 0 ? opcode | 0x80 : opcode, part)});
      }
    }
    ASSERT_EQ(decode_in_pieces(Role::kServer, stream, 600, random.between(1, 700)), sent) << "seed " << seed;
  }
}

}  // namespace
}  // namespace relan::test::websocket_test
