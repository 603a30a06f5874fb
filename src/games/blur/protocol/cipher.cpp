#include "games/blur/protocol/cipher.h"

#include "games/blur/protocol/fragment.h"

namespace relan::blur {
namespace {

void mask(MutableBytes bytes, const SessionKey::Id& session) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] ^= session[i % session.size()];
}

Block<8> iv_for(uint32_t sequence) { return block_of<8>(tiger({little_endian(sequence)})); }

// The bytes that the MAC covers: the packet without its MAC field and, under M1, without its size field.
Bytes signed_part(const DataPacket& data, Variants variants) {
  Bytes bytes = encode(data);
  bytes.erase(bytes.begin() + 6, bytes.begin() + (variants.mac_with_size ? 14 : 16));
  return bytes;
}

template <typename Decrypt>
Bytes unpack(const DataPacket& data, const Decrypt& decrypt) {
  Bytes packet;
  LittleWriter(packet).u16(data.size).bytes(data.body.first(data.padded_size()));
  decrypt(MutableBytes(packet).subspan(2));
  packet.resize(2 + size_t{data.size});
  LittleWriter(packet).bytes(data.body.subspan(data.padded_size()));
  return packet;
}

}  // namespace

Bytes unmask(const DataPacket& data, const SessionKey::Id& session) {
  return unpack(data, [&](MutableBytes bytes) { mask(bytes, session); });
}

DataCipher::DataCipher(const Coordinate& shared, const SessionKey& session, std::optional<Variants> only)
    : keys_{tiger({shared, session.secret}), tiger({shared, Block<16>()})},
      session_(session.id),
      detects_(!only),
      sending_(only.value_or(Variants())),
      received_(sending_) {}

Bytes DataCipher::seal(Tag tag, ByteView packet, std::optional<Variants> chosen) {
  const Variants variants = chosen.value_or(sending_);
  LittleReader reader(packet);
  DataPacket data{.tag = tag, .counter = static_cast<uint16_t>(++sent_), .size = reader.u16()};
  Bytes body;
  LittleWriter(body).bytes(reader.bytes(data.size));
  require(reader.ok() && packet.size() <= kMaxPacket);
  body.resize(data.padded_size(), 1);  // pads with bytes of value 1
  variants.triple_des ? triple_des(/*encrypts=*/true, key(variants), iv_for(sent_), body)
                      : mask(body, session_);
  LittleWriter(body).bytes(reader.rest());
  data.body = body;
  data.mac = block_of<8>(hmac_sha1(key(variants), {signed_part(data, variants)}));
  return encode(data);
}

std::optional<Variants> DataCipher::match_mac(const DataPacket& data) const {
  // Tries the last accepted variants first. Bit 0 of `change` flips K, and bit 1 flips M.
  for (int change = 0; change < (detects_ ? 4 : 1); ++change) {
    Variants candidate = received_;
    candidate.key_without_secret = candidate.key_without_secret != ((change & 1) != 0);
    candidate.mac_with_size = candidate.mac_with_size != ((change & 2) != 0);
    if (verify_hmac(data.mac, key(candidate), {signed_part(data, candidate)})) return candidate;
  }
  return std::nullopt;
}

Bytes DataCipher::decrypt(const DataPacket& data, Variants variants, uint32_t sequence) const {
  if (!variants.triple_des) return unmask(data, session_);
  return unpack(data, [&](MutableBytes bytes) { triple_des(false, key(variants), iv_for(sequence), bytes); });
}

std::variant<Bytes, Drop> DataCipher::open(Tag own_tag, const DataPacket& data) {
  auto variants = match_mac(data);
  if (!variants) return Drop::kBadMac;
  if (data.tag != own_tag) return Drop::kWrongTag;
  const auto delta = static_cast<int16_t>(data.counter - static_cast<uint16_t>(highest_));
  const auto distance = static_cast<uint32_t>(std::abs(delta));
  if (delta <= 0 && (distance >= kReplayWindow || distance > highest_ || (seen_ >> distance & 1) != 0))
    return Drop::kReplay;

  const uint32_t sequence = delta > 0 ? highest_ + distance : highest_ - distance;
  Bytes packet = decrypt(data, *variants, sequence);
  if (detects_ && !Fragment::parse(packet)) {
    variants->triple_des = !variants->triple_des;
    packet = decrypt(data, *variants, sequence);
  }
  // Under M1 the MAC omits the size, so a copy with an altered size must not consume the sequence number.
  if (!Fragment::parse(packet)) return Drop::kBadFragment;

  received_ = *variants;
  if (highest_ == 0) sending_ = received_;
  if (delta > 0) seen_ = distance < kReplayWindow ? seen_ << distance : 0;
  highest_ = std::max(highest_, sequence);
  seen_ |= 1U << (highest_ - sequence);
  return packet;
}

}  // namespace relan::blur
