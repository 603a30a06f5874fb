// Only the exact bytes that a holder of the secret has made may decode.
#include "apps/reach/tunnel/lan_message.h"

#include "support/fuzz_target.h"

namespace relan::fuzz::lan_message_fuzz {
namespace {

room::RoomSecret secret(uint64_t number) {
  return room::RoomSecret(test::noise(room::RoomSecret::kSize, number));
}

void body(ByteView input) {
  check(!tunnel::LanMessage::decode(secret(2), input));
  if (const auto message = tunnel::LanMessage::decode(secret(1), input))
    check(std::ranges::equal(message->encode(secret(1)), input) && message->nonce == ~message->rank);
}

Bytes sample(Random& random) {
  const uint64_t nonce = random.next();
  return tunnel::LanMessage{nonce, ~nonce, random.byte()}.encode(secret(1));
}

const Target kTarget("lan_message", body, sample);

}  // namespace
}  // namespace relan::fuzz::lan_message_fuzz
