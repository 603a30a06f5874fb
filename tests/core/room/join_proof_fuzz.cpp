// Fuzzes both sides of the join handshake: only the unchanged PROOF for this CHALLENGE is accepted.
#include "core/room/join_proof.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::join_proof_fuzz {
namespace {

struct Sides {
  room::RoomSecret secret{test::noise(room::RoomSecret::kSize)};
  room::JoinChallenge relay{secret.signing_key().public_key(), crypto::Key(test::noise(32))};
  room::JoinProver client{secret, [](MutableBytes) {}};
  Bytes proof = client.answer(relay.message()).value();
};

const Sides& sides() {
  static const Sides made;
  return made;
}

void body(ByteView input) {
  Sides copy = sides();
  check(copy.relay.verify(input).has_value() == std::ranges::equal(input, copy.proof));
  const auto answer = copy.client.answer(input);
  check(!answer || (input.size() >= copy.relay.message().size() && answer->size() == copy.proof.size()));
  check(!copy.secret.verify(input));
  check(!room::key_of_room(text_of(input)) || input.size() >= copy.secret.room_name().size());
}

Bytes sample(Random& random) {
  return random.pick({sides().proof, sides().proof, test::copy(sides().relay.message()),
                      test::copy(bytes_of("a/" + sides().secret.room_name() + "-0f"))});
}

const Target kTarget("join_proof", body, sample);

}  // namespace
}  // namespace relan::fuzz::join_proof_fuzz
