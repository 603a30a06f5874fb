#include "games/blur/protocol/packets.h"

namespace relan::blur {
namespace {

enum PacketType : uint8_t {
  kInit = 1,
  kInitAck,
  kCookieEcho,
  kCookieAck,
  kError,
  kData,
  kProbeAnswer = 0x0C,
  kProbe
};

constexpr uint8_t kVersion = 2;
constexpr size_t kInitAckSize = 38;

// A key is libtomcrypt's DER, zero-padded: a SEQUENCE of the "public" flag, the size in bytes, X and Y.
constexpr size_t kKeyField = 100;
constexpr uint8_t kSequence = 0x30;
constexpr uint8_t kInteger = 0x02;
constexpr Block<7> kKeyKind{0x03, 0x02, 0x07, 0x00, kInteger, 1, sizeof(Coordinate)};

bool read_coordinate(Reader& reader, Coordinate& coordinate) {
  const bool is_integer = reader.u8() == kInteger;
  ByteView digits = reader.bytes(reader.u8());
  if (!is_integer || digits.empty() || digits[0] >= 0x80) return false;
  if (digits[0] == 0) digits = digits.subspan(1);
  if (digits.size() > coordinate.size()) return false;
  std::ranges::copy_backward(digits, coordinate.end());
  return true;
}

std::optional<PublicKey> read_key(LittleReader& packet) {
  Reader field(packet.bytes(kKeyField));
  const bool is_sequence = field.u8() == kSequence;
  Reader reader(field.bytes(field.u8()));
  PublicKey key;
  const bool is_valid = is_sequence && std::ranges::equal(reader.bytes(kKeyKind.size()), kKeyKind) &&
                        read_coordinate(reader, key.x) && read_coordinate(reader, key.y);
  return is_valid && reader.remaining() == 0 ? std::optional(key) : std::nullopt;
}

Bytes encode_key(const PublicKey& key) {
  Bytes field;
  LittleWriter writer(field);
  writer.u8(kSequence).u8(0).bytes(kKeyKind);
  for (ByteView digits : {ByteView(key.x), ByteView(key.y)}) {
    while (digits.size() > 1 && digits[0] == 0) digits = digits.subspan(1);
    const size_t sign = digits[0] >= 0x80 ? 1 : 0;
    writer.u8(kInteger).u8(static_cast<uint8_t>(sign + digits.size())).number(0, sign).bytes(digits);
  }
  field[1] = static_cast<uint8_t>(field.size() - 2);
  field.resize(kKeyField);
  return field;
}

InitAck read_init_ack(Tag tag, LittleReader& reader) {
  return {tag,
          reader.u32(),
          read_block<4>(reader),
          reader.u16(),
          reader.u16(),
          reader.u16(),
          {reader.u16(), reader.u16()},
          read_endpoint(reader),
          read_block<8>(reader)};
}

std::optional<PeerPacket> read_cookie_echo(Tag tag, LittleReader& reader) {
  LittleReader cookie(reader.bytes(kInitAckSize));
  if (cookie.u8() != kInitAck || cookie.u8() != kVersion) return std::nullopt;
  const Tag cookie_tag = cookie.u16();
  cookie.u16();  // skips the header's counter
  CookieEcho echo{tag, read_init_ack(cookie_tag, cookie), CommonAddress::read(reader), read_block<8>(reader)};
  const auto key = read_key(reader);
  if (!key) return std::nullopt;
  echo.key = *key;
  return echo;
}

// The version field is two bytes in a probe, and one byte in a bdDTLS packet.
std::optional<PeerPacket> read_packet(LittleReader& reader) {
  const uint8_t type = reader.u8();
  if (type == kProbe || type == kProbeAnswer) {
    const Probe probe{type == kProbeAnswer, reader.u16(),          read_block<10>(reader),
                      reader.u32(),         read_endpoint(reader), read_endpoint(reader)};
    return probe.version >= kVersion ? std::optional<PeerPacket>(probe) : std::nullopt;
  }
  if (reader.u8() != kVersion) return std::nullopt;
  const Tag tag = reader.u16();
  const uint16_t counter = reader.u16();
  switch (type) {
    case kInit: return Init{reader.u16(), read_block<8>(reader)};
    case kInitAck: return read_init_ack(tag, reader);
    case kCookieEcho: return read_cookie_echo(tag, reader);
    case kCookieAck: {
      const auto key = read_key(reader);
      return key ? std::optional<PeerPacket>(CookieAck{tag, *key, read_block<8>(reader)}) : std::nullopt;
    }
    case kError: return DtlsError{tag, reader.u8(), read_block<8>(reader)};
    case kData: {
      const DataPacket data{tag, counter, read_block<8>(reader), reader.u16(), reader.rest()};
      return data.padded_size() <= data.body.size() ? std::optional<PeerPacket>(data) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

struct Encoder {
  LittleWriter& head(PacketType type, Tag tag, uint16_t counter = 0) {
    return writer.u8(type).u8(kVersion).u16(tag).u16(counter);
  }

  void operator()(const Probe& probe) {
    writer.u8(probe.is_answer ? kProbeAnswer : kProbe).u16(probe.version).bytes(probe.mac);
    writer.bytes(probe.signed_part());
  }
  void operator()(const Init& init) { head(kInit, 0).u16(init.initiator).bytes(init.session); }
  void operator()(const InitAck& ack) {
    const Bytes part = ack.signed_part();
    head(kInitAck, ack.tag).u32(ack.timestamp).bytes(ack.signature);
    writer.bytes(ByteView(part).subspan(sizeof ack.timestamp)).bytes(ack.session);
  }
  void operator()(const CookieEcho& echo) {
    head(kCookieEcho, echo.tag);
    (*this)(echo.cookie);
    echo.address.write(writer);
    writer.bytes(echo.session).bytes(encode_key(echo.key));
  }
  void operator()(const CookieAck& ack) {
    head(kCookieAck, ack.tag).bytes(encode_key(ack.key)).bytes(ack.session);
  }
  void operator()(const DtlsError& error) { head(kError, error.tag).u8(error.code).bytes(error.session); }
  void operator()(const DataPacket& data) {
    head(kData, data.tag, data.counter).bytes(data.mac).u16(data.size).bytes(data.body);
  }

  LittleWriter writer;
};

}  // namespace

Bytes Probe::signed_part() const {
  Bytes bytes;
  LittleWriter(bytes).u32(target).bytes(encode(source)).bytes(encode(destination));
  return bytes;
}

Bytes InitAck::signed_part() const {
  Bytes bytes;
  LittleWriter writer(bytes);
  writer.u32(timestamp).u16(responder).u16(responder_again).u16(initiator);
  writer.u16(ties[0]).u16(ties[1]).bytes(encode(seen));
  return bytes;
}

std::optional<PeerPacket> parse_packet(ByteView datagram) {
  LittleReader reader(datagram);
  auto packet = read_packet(reader);
  return reader.ok() && reader.remaining() == 0 && datagram.size() <= kMaxDatagram ? packet : std::nullopt;
}

Bytes encode(const PeerPacket& packet) {
  Bytes bytes;
  std::visit(Encoder{LittleWriter(bytes)}, packet);
  return bytes;
}

}  // namespace relan::blur
