// The datagrams of PCP (RFC 6887), NAT-PMP (RFC 6886) and SSDP, which finds a UPnP router. Does no I/O.
#pragma once

#include "apps/reach/portmap/lease.h"

namespace relan::portmap {

inline constexpr uint16_t kPcpPort = 5351;  // NAT-PMP has the same port
inline constexpr Endpoint kSsdpGroup{ipv4(239, 255, 255, 250), 1900};

using Nonce = std::array<uint8_t, 12>;
using Request = Writer<60>;

// A request that changes nothing: PCP's ANNOUNCE, or NAT-PMP's request for the external address.
Request encode_probe(Method method, Ipv4 local);

struct MapRequest {
  Ipv4 local;
  Nonce nonce{};
  Port port;
  uint16_t external_port = 0;  // a suggestion
  uint32_t seconds = 0;        // zero removes the mapping
};

Request encode_map(Method method, const MapRequest& request);

struct Answer {
  enum class Result : uint8_t { kSuccess, kNoExternalAddress, kRefused };

  Method method = Method::kPcp;
  Result result = Result::kSuccess;
  std::optional<Port> port;  // the internal port, or nullopt in the answer to a probe
  Nonce nonce{};             // only in PCP
  Endpoint external;         // NAT-PMP gives the address for a probe, and the port for a mapping
  uint32_t seconds = 0;
};

// Returns nullopt also for "unsupported version", because each protocol is probed separately.
std::optional<Answer> parse_answer(ByteView packet);

// An M-SEARCH for version 1 or 2 of InternetGatewayDevice.
std::string encode_search(int version);
// Returns the URL of the device's description, if the packet answers a search and the URL is on `gateway`.
std::optional<std::string> parse_search_answer(std::string_view packet, Ipv4 gateway);
// Whether `url` is a plain HTTP URL whose host is `gateway` in dotted-decimal notation.
bool is_url_on(std::string_view url, Ipv4 gateway);

}  // namespace relan::portmap
