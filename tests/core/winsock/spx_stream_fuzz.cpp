// An SPX connection must find the same messages as a simple parser, however the peer's bytes are split.
#include "core/bytes/reader.h"
#include "core/winsock/buffered_stream.h"
#include "core/winsock/room_streams.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::spx_stream_fuzz {
namespace {

using winsock::BufferedStream;

// The first input byte is the size of each piece.
void body(ByteView input) {
  Reader pieces(input);
  const size_t piece = pieces.u8() + 1U;

  std::vector<Bytes> expected;
  for (Reader reader = pieces; reader.remaining() >= 2;) {
    const ByteView message = reader.bytes(reader.u16());
    if (!reader.ok()) break;
    if (!message.empty()) expected.push_back(test::copy(message));
  }

  auto [peer, own] = winsock::make_local_streams({}, {});
  BufferedStream connection(std::move(own), BufferedStream::Framing::kMessages);
  std::vector<Bytes> found;
  while (pieces.remaining() > 0) {
    const ByteView bytes = pieces.bytes(std::min(piece, pieces.remaining()));
    check(peer->write(bytes) == bytes.size());
    for (ByteView message = connection.unread(); !message.empty(); message = connection.unread()) {
      found.push_back(test::copy(message));
      connection.consume(message.size());
    }
  }
  check(found == expected);
}

Bytes sample(Random& random) {
  Bytes input = random.bytes(1);
  for (size_t i = random.below(6); i > 0; --i) {
    input.push_back(0);
    append_counted(input, random.bytes(random.below(40)));
  }
  return input;
}

const Target kTarget("spx_stream", body, sample);

}  // namespace
}  // namespace relan::fuzz::spx_stream_fuzz
