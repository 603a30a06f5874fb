#include "games/blur/protocol/cipher.h"

#include "games/blur/protocol/fragment.h"

namespace relan::blur {
namespace {

void mask(MutableBytes bytes, const SessionKey::Id& session) {
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] ^= session[i % session.size()];
}

Block<8> iv_for(uint32_t sequence) {
  Bytes number;
  LittleWriter(number).u32(sequence);
  return block_of<8>(tiger({number}));
}

// The header, and what follows the MAC or the size.
Bytes signed_part(const Data& data, Variants variants) {
  Bytes bytes = encode(data);
  bytes.erase(bytes.begin() + 6, bytes.begin() + (variants.mac_with_size ? 14 : 16));
  return bytes;
}

template <typename Undo>
Bytes unpack(const Data& data, const Undo& undo) {
  Bytes packet;
  LittleWriter(packet).u16(data.size).bytes(data.body.first(data.padded_size()));
  undo(MutableBytes(packet).subspan(2));
  packet.resize(2 + size_t{data.size});
  LittleWriter(packet).bytes(data.body.subspan(data.padded_size()));
  return packet;
}

}  // namespace

Bytes unmask(const Data& data, const SessionKey::Id& session) {
  return unpack(data, [&](MutableBytes bytes) { mask(bytes, session); });
}

Cipher::Cipher(const Coordinate& shared, const SessionKey& session, std::optional<Variants> only)
    : keys_{tiger({shared, session.secret}), tiger({shared, Block<16>()})},
      session_(session.id),
      detects_(!only),
      sending_(only.value_or(Variants())),
      heard_(sending_) {}

Bytes Cipher::seal(Tag tag, ByteView packet, std::optional<Variants> chosen) {
  const Variants variants = chosen.value_or(sending_);
  LittleReader reader(packet);
  Data data{.tag = tag, .counter = static_cast<uint16_t>(++sent_), .size = reader.u16()};
  Bytes body;
  LittleWriter(body).bytes(reader.bytes(data.size));
  require(reader.ok() && packet.size() <= kMaxPacket);
  body.resize(data.padded_size(), 1);
  variants.triple_des ? triple_des(true, key(variants), iv_for(sent_), body) : mask(body, session_);
  LittleWriter(body).bytes(reader.rest());
  data.body = body;
  data.mac = block_of<8>(hmac_sha1(key(variants), {signed_part(data, variants)}));
  return encode(data);
}

std::optional<Variants> Cipher::find_signer(const Data& data) const {
  for (int change = 0; change < (detects_ ? 4 : 1); ++change) {
    Variants tried = heard_;
    tried.key_without_secret = tried.key_without_secret != ((change & 1) != 0);
    tried.mac_with_size = tried.mac_with_size != ((change & 2) != 0);
    if (is_signed(data.mac, key(tried), {signed_part(data, tried)})) return tried;
  }
  return std::nullopt;
}

Bytes Cipher::reveal(const Data& data, Variants variants, uint32_t sequence) const {
  if (!variants.triple_des) return unmask(data, session_);
  return unpack(data, [&](MutableBytes bytes) { triple_des(false, key(variants), iv_for(sequence), bytes); });
}

std::variant<Bytes, Drop> Cipher::open(Tag own_tag, const Data& data) {
  auto variants = find_signer(data);
  if (!variants) return Drop::kBadMac;
  if (data.tag != own_tag) return Drop::kWrongTag;
  const auto ahead = static_cast<int16_t>(data.counter - static_cast<uint16_t>(highest_));
  const auto distance = static_cast<uint32_t>(std::abs(ahead));
  if (ahead <= 0 && (distance >= kReplayWindow || distance > highest_ || (seen_ >> distance & 1) != 0))
    return Drop::kReplay;

  const uint32_t sequence = ahead > 0 ? highest_ + distance : highest_ - distance;
  Bytes packet = reveal(data, *variants, sequence);
  if (detects_ && !Fragment::parse(packet)) {
    variants->triple_des = !variants->triple_des;
    packet = reveal(data, *variants, sequence);
  }
  // M1 leaves the size unsigned, so a copy with another size must not use the number up.
  if (!Fragment::parse(packet)) return Drop::kBadFragment;

  heard_ = *variants;
  if (highest_ == 0) sending_ = heard_;
  if (ahead > 0) seen_ = distance < kReplayWindow ? seen_ << distance : 0;
  highest_ = std::max(highest_, sequence);
  seen_ |= 1U << (highest_ - sequence);
  return packet;
}

}  // namespace relan::blur
