#include "core/ipx/packet.h"

#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan::ipx {
namespace {

// The 6-byte node and the 2-byte socket are read as one integer.
Address read_address(Reader& reader) {
  const uint32_t network = reader.u32();
  const uint64_t rest = reader.u64();
  return {network, rest >> 16, static_cast<uint16_t>(rest)};
}

}  // namespace

std::optional<IpxPacket> parse(ByteView datagram) {
  Reader reader(datagram);
  reader.skip(2);  // checksum, always unused
  const size_t size = reader.u16();
  reader.skip(1);  // hop count
  IpxPacket packet{reader.u8(), read_address(reader), read_address(reader)};
  if (size < kHeaderSize) return std::nullopt;
  packet.data = reader.bytes(size - kHeaderSize);
  return reader.ok() ? std::optional(packet) : std::nullopt;
}

Bytes encode(const IpxPacket& packet) {
  const size_t size = kHeaderSize + packet.data.size();
  require(size <= UINT16_MAX);
  Writer<kHeaderSize> header;
  header.u16(0xFFFF).u16(static_cast<uint16_t>(size)).u8(0).u8(packet.type);
  for (const Address& address : {packet.to, packet.from})
    header.u32(address.network).u64(address.node << 16 | address.socket);
  Bytes bytes(size);
  std::ranges::copy(packet.data, std::ranges::copy(header.view(), bytes.begin()).out);
  return bytes;
}

}  // namespace relan::ipx
