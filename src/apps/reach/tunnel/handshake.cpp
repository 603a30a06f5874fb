#include "apps/reach/tunnel/handshake.h"

namespace relan::tunnel {
namespace {

crypto::KeyPair random_key_pair(const Setup& setup) {
  crypto::Key key;
  setup.random(key);
  return crypto::KeyPair::of(key);
}

crypto::NoiseHandshake start_noise(const Setup& setup, SessionId id, bool initiator,
                                   const crypto::KeyPair& e) {
  return crypto::NoiseHandshake({.pattern = crypto::NoiseHandshake::Pattern::kNNpsk0,
                                 .initiator = initiator,
                                 .prologue = Writer<sizeof id>().u32(id).view(),
                                 .e = e,
                                 .psk = crypto::derive(setup.secret.bytes(), "relan tunnel psk")});
}

Bytes make_probe(Type type, SessionId id, ByteView body) {
  Writer<kProbeSize> packet;
  packet.u8(static_cast<uint8_t>(type)).u32(id).bytes(body);
  Bytes padded(packet.view().begin(), packet.view().end());
  padded.resize(kProbeSize);
  return padded;
}

}  // namespace

Bytes make_knock(const room::RoomSecret& secret, SessionId id) {
  return make_probe(
      Type::kKnock, id,
      crypto::derive(secret.bytes(), "relan tunnel knock", {Writer<sizeof id>().u32(id).view()}));
}

Initiator::Initiator(const Setup& setup, SessionId id)
    : noise_(start_noise(setup, id, /*initiator=*/true, random_key_pair(setup))),
      hello_(make_probe(Type::kHello, id, noise_.write({}).value())),
      knock_(make_knock(setup.secret, id)) {}

std::optional<TransportKeys> Initiator::finish(ByteView welcome) const {
  crypto::NoiseHandshake noise = noise_;
  if (welcome.size() != kProbeSize || !noise.read(welcome.subspan(kPacketHeader))) return std::nullopt;
  return noise.split();
}

Responder::Responder(const Setup& setup) : setup_(setup), ephemeral_(random_key_pair(setup)) {}

std::optional<Responder::Accepted> Responder::accept(SessionId id, ByteView hello) {
  crypto::NoiseHandshake noise = start_noise(setup_, id, /*initiator=*/false, ephemeral_);
  if (hello.size() != kProbeSize || !noise.read(hello.subspan(kPacketHeader))) return std::nullopt;
  ephemeral_ = random_key_pair(setup_);
  const auto answer = noise.write({});
  if (!answer) return std::nullopt;
  return Accepted{make_probe(Type::kWelcome, id, *answer), noise.split()};
}

}  // namespace relan::tunnel
