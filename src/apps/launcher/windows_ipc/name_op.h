// The calls for names, adapters and ping that relan's DLL forwards from a game to relan.exe.
#pragma once

#include "apps/launcher/windows_ipc/mailbox.h"

namespace relan::windows {

// The comments list what `args` holds. By default, that is the integer arguments of the matching librelan
// function.
enum class NameOp : uint8_t {
  kHostName,
  kHostByName,  // this and the next three return a LookupResult
  kHostByAddress,
  kHostByIpv6,   // the 16 bytes of the address are in `name`
  kAddressInfo,  // flags, family, type, has node. The node is in `data` and the service in `name`
  kAdapter,      // returns the local address in network order, or zero
  kNeighbours,   // returns the other members' addresses in `data`, in network order
  kEcho,         // ping: address, timeout. Returns the replier's address and the RTT in `args`
};

constexpr Service service_of(NameOp /*op*/) { return Service::kName; }

// Result of a name lookup.
struct LookupResult {
  static constexpr size_t kMaxAddresses = 16;  // a name's further addresses are left out

  std::array<char, 256> name;
  std::array<uint32_t, kMaxAddresses> addresses;  // network order, like `port`
  uint16_t count;                                 // of addresses
  uint16_t port;
};

}  // namespace relan::windows
