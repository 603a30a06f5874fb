// How a peer tells where it is, and the identifiers that follow from that.
#pragma once

#include "core/bytes/address.h"
#include "core/bytes/little_endian.h"
#include "games/blur/protocol/crypto.h"

namespace relan::blur {

inline constexpr uint16_t kDiscoveryPort = 50001;
inline constexpr uint16_t kPeerPort = 3074;
inline constexpr uint16_t kSparePeerPort = 3075;

// Demonware would take zeros for a real address.
inline constexpr Endpoint kUnset{ipv4(0, 255, 0, 255)};

constexpr bool is_set(Endpoint endpoint) {
  return endpoint.address != kUnset.address && endpoint.address != kAnyAddress;
}

template <size_t Size>
Block<Size> take(LittleReader& reader) {
  return block_of<Size>(reader.bytes(Size));
}

// The address is in network order, and the port is not.
inline Endpoint read_endpoint(LittleReader& reader) {
  return {{Reader(reader.bytes(4)).u32()}, reader.u16()};
}

inline Block<6> encode(Endpoint endpoint) {
  const auto octet = [&](int shift) { return static_cast<uint8_t>(endpoint.address.value >> shift); };
  return {octet(24),
          octet(16),
          octet(8),
          octet(0),
          static_cast<uint8_t>(endpoint.port),
          static_cast<uint8_t>(endpoint.port >> 8)};
}

using PeerId = uint32_t;

// Demonware's bdCommonAddr.
struct CommonAddress {
  static CommonAddress read(LittleReader& reader) {
    return {{read_endpoint(reader), read_endpoint(reader), read_endpoint(reader)},
            read_endpoint(reader),
            reader.u8()};
  }

  void write(LittleWriter& writer) const {
    for (const Endpoint endpoint : local) writer.bytes(encode(endpoint));
    writer.bytes(encode(outside)).u8(nat_type);
  }

  // Two machines whose first adapters have one address are taken for each other.
  [[nodiscard]] PeerId id() const {
    return LittleReader(tiger({encode(is_set(outside) ? outside : local[0])})).u32();
  }

  // Those that are set, each once.
  [[nodiscard]] std::vector<Endpoint> endpoints() const {
    std::vector<Endpoint> all;
    for (const Endpoint endpoint : {local[0], local[1], local[2], outside}) {
      if (is_set(endpoint) && std::ranges::count(all, endpoint) == 0) all.push_back(endpoint);
    }
    return all;
  }

  friend bool operator==(const CommonAddress&, const CommonAddress&) = default;

  std::array<Endpoint, 3> local{kUnset, kUnset, kUnset};
  Endpoint outside = kUnset;
  uint8_t nat_type = 1;  // open
};

inline std::string to_string(const CommonAddress& address) {
  std::string text;
  for (const Endpoint endpoint : address.endpoints())
    text.append(text.empty() ? "" : ", ").append(relan::to_string(endpoint));
  return text.empty() ? "no address" : text;
}

// The host makes it, and tells it to whoever searches.
struct SessionKey {
  using Id = Block<8>;

  Id id{};
  Block<16> secret{};
};

}  // namespace relan::blur
