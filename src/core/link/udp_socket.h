#pragma once

#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"

namespace relan::link {

// wasm has no UDP. Code that only a UDP path needs is guarded with this constant, so that the linker omits
// it.
#ifdef __wasm__
inline constexpr bool kHasUdp = false;
#else
inline constexpr bool kHasUdp = true;
#endif

// A member's UDP socket, on one port, for both IPv4 and IPv6. No call blocks.
class UdpSocket : NonCopyable {
 public:
  struct Packet {
    IpEndpoint from;
    ByteView data;  // valid until the next receive()
  };

  virtual ~UdpSocket() = default;

  // Returns the next packet. Returns nullopt at intervals even under a flood, so that the caller's loop runs.
  virtual std::optional<Packet> receive() = 0;
  // Returns false if the system refused the packet, for example for lack of a route or of buffer space.
  virtual bool send(const IpEndpoint& to, ByteView packet) = 0;
  // The machine's current addresses, each with the socket's port. Excludes loopback and link-local addresses.
  virtual std::vector<IpEndpoint> local_addresses() = 0;
  // A guess at the socket's public address, for a member whose relay cannot see that address. Valid after
  // local_addresses().
  [[nodiscard]] virtual std::optional<IpEndpoint> likely_public_address() const { return std::nullopt; }

  // When to call receive(), for a socket that does not wake the event loop by itself.
  [[nodiscard]] virtual Time next_deadline() const { return kNever; }
};

}  // namespace relan::link
