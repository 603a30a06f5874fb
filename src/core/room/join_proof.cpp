#include "core/room/join_proof.h"

#include "core/bytes/reader.h"
#include "core/room/protocol.h"

namespace relan::room {
namespace {

using Handshake = crypto::NoiseHandshake;

Handshake begin_join(const crypto::PublicKey& room_key, Handshake::Options options) {
  Writer<64> prologue;
  options.prologue = prologue.bytes(bytes_of("relan join 1")).bytes(room_key).view();
  return Handshake(options);
}

Bytes typed_message(Type type, ByteView body, ByteView more = {}) {
  Bytes message(1 + body.size() + more.size(), static_cast<uint8_t>(type));
  std::ranges::copy(more, std::ranges::copy(body, message.begin() + 1).out);
  return message;
}

// The relay is the initiator.
UdpKeys udp_keys_of(const Handshake& handshake) {
  const auto keys = handshake.split();
  return {.to_relay = keys.to_initiator, .to_client = keys.to_responder};
}

}  // namespace

JoinChallenge::JoinChallenge(const crypto::PublicKey& room_key, const crypto::Key& ephemeral)
    : room_key_(room_key),
      handshake_(begin_join(room_key, {.initiator = true, .e = crypto::KeyPair::of(ephemeral)})),
      message_(typed_message(Type::kChallenge, handshake_.write({}).value())) {}

std::optional<ProvenClient> JoinChallenge::verify(ByteView proof) {
  Reader reader(proof);
  const auto type = static_cast<Type>(reader.u8());
  const auto signature = reader.array<sizeof(crypto::Signature)>();
  if (type != Type::kProof || !reader.ok()) return std::nullopt;
  const auto payload = handshake_.read(reader.rest());
  if (!payload || payload->size() < sizeof(Prekey) ||
      !crypto::verify(room_key_, handshake_.handshake_hash(), signature))
    return std::nullopt;
  return ProvenClient{handshake_.remote_static(), Reader(*payload).array<sizeof(Prekey)>(),
                      udp_keys_of(handshake_)};
}

std::optional<Bytes> JoinProver::answer(ByteView challenge) {
  Reader reader(challenge);
  if (static_cast<Type>(reader.u8()) != Type::kChallenge) return std::nullopt;
  challenges_ = crypto::derive(challenges_, "", {challenge});
  if (!client_key_) client_key_ = crypto::KeyPair::of(make_key());
  const crypto::SigningKey signer = secret_.signing_key();
  Handshake handshake =
      begin_join(signer.public_key(), {.s = *client_key_, .e = crypto::KeyPair::of(make_key())});
  if (!handshake.read(reader.rest())) return std::nullopt;
  // Each link offers a new prekey, because the peers accept a prekey only once.
  const auto prekey = crypto::KeyPair::of(make_key());
  const auto message = handshake.write(secret_.certify(prekey.public_key));
  if (!message) return std::nullopt;
  offered_ = {prekey, udp_keys_of(handshake)};
  return typed_message(Type::kProof, signer.sign(handshake.handshake_hash()), *message);
}

// gasm's headless runner gives every guest the same "random" bytes. With the secret and the challenges mixed
// in, the keys of such guests still differ, and are unknown to anyone without the invite.
crypto::Key JoinProver::make_key() {
  crypto::Key random;
  random_(random);
  return crypto::derive(secret_.bytes(), "relan random key",
                        {random, challenges_, Writer<8>().u64(keys_made_++).view()});
}

}  // namespace relan::room
