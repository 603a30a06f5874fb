#include "apps/reach/tunnel/contact.h"

namespace relan::tunnel {
namespace {

// A contact is a list of a kind, an IP address and a port. The kind is 0 for `fixed`, or else one more than
// the position in this table.
constexpr std::array kFields{&Contact::varying, &Contact::mapped, &Contact::lan, &Contact::tcp,
                             &Contact::ipv6};
// Kinds from this one on have 16 bytes of address, and the others have 4.
constexpr uint8_t kFirstIpv6Kind = 5;
// In place of an address, this kind has the rank and zeros.
constexpr uint8_t kRankKind = 6;
constexpr size_t kRankPadding = IpEndpoint::kWireSize - sizeof(uint64_t);

}  // namespace

std::optional<Contact> Contact::decode(ByteView bytes) {
  Contact contact;
  Reader reader(bytes);
  while (reader.remaining() > 0) {
    const uint8_t kind = reader.u8();
    if (kind == kRankKind) {
      contact.rank = reader.u64();
      reader.bytes(kRankPadding);
      continue;
    }
    const IpEndpoint address =
        kind >= kFirstIpv6Kind ? IpEndpoint::read(reader) : IpEndpoint::of({{reader.u32()}, reader.u16()});
    if (kind > kFields.size() || !address.is_unicast() || address.is_loopback()) continue;
    if (kind == 0 && address.is_public() && contact.fixed.size() < kMaxFixed)
      contact.fixed.push_back(address);
    if (kind == 0 || (kind >= kFirstIpv6Kind && address.ipv4())) continue;
    if (const auto field = kFields[kind - 1U]; address.is_public() || field == &Contact::lan)
      contact.*field = address;
  }
  return reader.ok() ? std::optional(contact) : std::nullopt;
}

Bytes Contact::encode() const {
  Writer<(kMaxFixed + kFields.size() + 1) * (1 + IpEndpoint::kWireSize)> writer;
  const auto add = [&](size_t kind, const IpEndpoint& address) {
    writer.u8(static_cast<uint8_t>(kind))
        .bytes(address.encode().view().subspan(kind >= kFirstIpv6Kind ? 0 : 12));
  };
  for (const IpEndpoint& address : fixed) add(0, address);
  for (size_t i = 0; i < kFields.size(); ++i) {
    if (const auto& address = this->*kFields[i]) add(i + 1, *address);
  }
  if (rank) writer.u8(kRankKind).u64(*rank).bytes(std::array<uint8_t, kRankPadding>());
  return {writer.view().begin(), writer.view().end()};
}

bool Contact::is_seen_at(const IpEndpoint& address) const {
  return (varying && varying->ip == address.ip) || std::ranges::count(fixed, address.ip, &IpEndpoint::ip) > 0;
}

}  // namespace relan::tunnel
