// Fuzzes the WebSocket decoder: splitting the stream must not change the result, and messages must
// round-trip.
#include "core/bytes/reader.h"
#include "core/websocket/decoder.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::ws_decoder_fuzz {
namespace {

using Role = websocket::Decoder::Role;
constexpr size_t kMaxMessage = 200;

struct Outcome {
  std::vector<std::pair<websocket::Opcode, Bytes>> messages;
  websocket::CloseCode error = websocket::CloseCode::kNone;

  friend bool operator==(const Outcome&, const Outcome&) = default;
};

Outcome decode(Role role, ByteView stream, size_t piece_size) {
  websocket::Decoder decoder(role, kMaxMessage);
  Outcome outcome;
  for (Reader reader(stream); reader.remaining() > 0;) {
    Bytes piece = test::copy(reader.bytes(std::min(piece_size, reader.remaining())));
    MutableBytes input = piece;
    while (const auto message = decoder.next(input)) {
      outcome.messages.emplace_back(message->opcode, test::copy(message->payload));
    }
    check(input.empty() || decoder.error() != websocket::CloseCode::kNone);
    decoder.trim();
  }
  outcome.error = decoder.error();
  return outcome;
}

// The first byte chooses the role and the size of the pieces.
void body(ByteView input) {
  Reader reader(input);
  const uint8_t choice = reader.u8();
  const Role role = (choice & 1) != 0 ? Role::kServer : Role::kClient;
  const ByteView stream = reader.rest();
  const Outcome whole = decode(role, stream, SIZE_MAX);
  check(whole == decode(role, stream, choice / 2U + 1));

  for (const auto& [opcode, payload] : whole.messages) {
    check(opcode != websocket::Opcode::kContinuation);
    check(payload.size() <= (opcode >= websocket::Opcode::kClose ? websocket::kMaxControlSize : kMaxMessage));
    // Truncating text at the limit can split a character.
    if (opcode == websocket::Opcode::kText && payload.size() == kMaxMessage) continue;
    ByteQueue again;
    websocket::append_frame(again, opcode, payload, websocket::Mask{choice, 2, 3, 4});
    check(decode(Role::kServer, again.view(), SIZE_MAX) == Outcome{{{opcode, payload}}});
  }
}

Bytes sample(Random& random) {
  Bytes input = {random.byte()};
  const auto mask =
      (input.front() & 1) != 0 ? std::optional(websocket::Mask{9, 8, 7, random.byte()}) : std::nullopt;
  const auto add = [&](uint8_t first, ByteView payload) {
    ByteQueue frame;
    websocket::append_frame(frame, websocket::Opcode::kBinary, payload, mask);
    input = test::join({input, {&first, 1}, frame.view().subspan(1)});
  };
  for (size_t i = random.between(1, 4); i > 0; --i) {
    add(0x82, random.bytes(random.below(kMaxMessage + 10)));
    add(0x01, bytes_of("caf\xC3"));
    add(0x89, random.bytes(random.below(websocket::kMaxControlSize + 1)));
    add(0x00, bytes_of("\xA9"));
    add(0x80, Bytes(random.below(kMaxMessage), 'x'));
  }
  add(0x88, test::hex("03 e8 6f 6b"));
  return input;
}

const Target kTarget("ws_decoder", body, sample);

}  // namespace
}  // namespace relan::fuzz::ws_decoder_fuzz
