// An IPv4 or IPv6 address with a port, on the real network. Needs no system header.
#pragma once

#include "core/bytes/address.h"
#include "core/bytes/reader.h"
#include "core/bytes/writer.h"

namespace relan {

struct IpEndpoint {
  static constexpr size_t kWireSize = 18;

  std::array<uint8_t, 16> ip{};  // an IPv4 address is in its IPv4-mapped IPv6 form
  uint16_t port = 0;

  static IpEndpoint of(Endpoint endpoint) {
    Writer<kWireSize> out;
    Reader reader(out.u64(0).u32(0xFFFF).u32(endpoint.address.value).u16(endpoint.port).view());
    return read(reader);
  }

  static IpEndpoint read(Reader& reader) { return {reader.array<16>(), reader.u16()}; }
  [[nodiscard]] Writer<kWireSize> encode() const { return Writer<kWireSize>().bytes(ip).u16(port); }

  // Returns nullopt for an IPv6 address that is not IPv4-mapped.
  [[nodiscard]] std::optional<Ipv4> ipv4() const {
    Reader reader(ip);
    if (reader.u64() != 0 || reader.u32() != 0xFFFF) return std::nullopt;
    return Ipv4{reader.u32()};
  }

  [[nodiscard]] bool is_loopback() const {
    const auto v4 = ipv4();
    return v4 ? v4->is_loopback() : ip == decltype(ip){0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1};
  }

  [[nodiscard]] bool is_unspecified() const { return ipv4() == kAnyAddress || ip == decltype(ip){}; }

  // Whether the address is global: not private, link-local, loopback, carrier-grade NAT, or one of the
  // ranges that 464XLAT and the adapters of proxies use.
  [[nodiscard]] bool is_public() const {
    const auto v4 = ipv4();
    if (!v4) return ip[0] >> 5 == 1;  // 2000::/3
    const auto within = [&](uint8_t first, uint8_t second, int bits) {
      return (v4->value ^ relan::ipv4(first, second, 0, 0).value) >> (32 - bits) == 0;
    };
    return !within(0, 0, 8) && !within(10, 0, 8) && !within(100, 64, 10) && !within(127, 0, 8) &&
           !within(169, 254, 16) && !within(172, 16, 12) && !within(192, 168, 16) && !within(192, 0, 24) &&
           !within(198, 18, 15);
  }

  // Whether the endpoint is one port of one machine: not a group, and not link-local, which needs an adapter.
  [[nodiscard]] bool is_unicast() const {
    if (port == 0) return false;
    const auto v4 = ipv4();
    if (!v4) return is_public() || is_loopback() || ip[0] >> 1 == 0xFC >> 1;  // fc00::/7 is private
    return v4->value >> 24 != 0 && v4->value >> 24 < 224 && v4->value >> 16 != 0xA9FE;
  }

  friend bool operator==(const IpEndpoint&, const IpEndpoint&) = default;
};

}  // namespace relan
