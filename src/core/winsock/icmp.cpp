#include "core/winsock/icmp.h"

#include "core/bytes/checksum.h"
#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::winsock {
namespace {

constexpr uint8_t kReply = 0;
constexpr uint8_t kRequest = 8;
constexpr size_t kIpHeaderSize = 20;
constexpr size_t kIcmpHeaderSize = 4;

std::optional<ByteView> body_of(ByteView message, uint8_t type) {
  Reader reader(message);
  const bool matches = reader.u8() == type && reader.u8() == 0;
  reader.skip(2);
  if (!matches || reader.remaining() < kEchoIdSize) return std::nullopt;
  return reader.rest();
}

void append(Bytes& packet, ByteView bytes) { packet.insert(packet.end(), bytes.begin(), bytes.end()); }

void append_echo(Bytes& packet, uint8_t type, ByteView body) {
  Writer<kIcmpHeaderSize> header;
  header.u8(type).u8(0);
  append(packet, header.u16(internet_checksum({header.view(), body})).view());
  append(packet, body);
}

}  // namespace

std::optional<ByteView> echo_request_body(ByteView message) { return body_of(message, kRequest); }

std::optional<ByteView> echo_reply_body(ByteView packet) {
  Reader reader(packet);
  if (!packet.empty() && packet.front() >> 4 == 4) reader.skip(size_t{4} * (packet.front() & 0xFU));
  return body_of(reader.rest(), kReply);
}

Bytes echo_request(ByteView body) {
  Bytes message;
  append_echo(message, kRequest, body);
  return message;
}

Bytes echo_reply_packet(Ipv4 from, Ipv4 to, ByteView body) {
  constexpr uint8_t kTtl = 128;
  constexpr uint8_t kIcmp = 1;
  Writer<kIpHeaderSize> header;
  const auto total_size = static_cast<uint16_t>(kIpHeaderSize + kIcmpHeaderSize + body.size());
  header.u16(0x4500).u16(total_size).u32(0).u8(kTtl).u8(kIcmp);  // IPv4, with no id or fragment
  Writer<8> addresses;
  addresses.u32(from.value).u32(to.value);
  header.u16(internet_checksum({header.view(), addresses.view()})).bytes(addresses.view());
  Bytes packet(header.view().begin(), header.view().end());
  append_echo(packet, kReply, body);
  return packet;
}

}  // namespace relan::winsock
