#include "apps/reach/portmap/messages.h"

namespace relan::portmap {
namespace {

constexpr uint8_t kNatPmpVersion = 0;
constexpr uint8_t kPcpVersion = 2;
constexpr uint8_t kAnswerBit = 0x80;
constexpr uint8_t kProbeOpcode = 0;
constexpr uint8_t kPcpMap = 1;
constexpr uint8_t kNatPmpMapUdp = 1;
constexpr uint8_t kNatPmpMapTcp = 2;
constexpr uint16_t kUnsupportedVersion = 1;
constexpr uint16_t kNatPmpNetworkFailure = 3;
constexpr size_t kMaxUrl = 256;

Request pcp_header(uint8_t opcode, uint32_t seconds, Ipv4 local) {
  return Request().u8(kPcpVersion).u8(opcode).u16(0).u32(seconds).bytes(IpEndpoint::of({local}).ip);
}

std::optional<Answer> parse_pcp(uint8_t opcode, Reader& reader) {
  reader.skip(1);
  const uint8_t result = reader.u8();
  Answer answer{.method = Method::kPcp, .seconds = reader.u32()};
  if (result != 0) answer.result = Answer::Result::kRefused;
  reader.skip(16);  // the epoch, and reserved bytes
  if (opcode == kPcpMap) {
    answer.nonce = reader.array<12>();
    const auto protocol = static_cast<Protocol>(reader.u8());
    if (protocol != Protocol::kTcp && protocol != Protocol::kUdp) return std::nullopt;
    reader.skip(3);
    answer.port = Port{protocol, reader.u16()};
    answer.external.port = reader.u16();
    answer.external.address = IpEndpoint{reader.array<16>()}.ipv4().value_or(kAnyAddress);
  }
  if (!reader.ok() || opcode > kPcpMap || result == kUnsupportedVersion) return std::nullopt;
  return answer;
}

std::optional<Answer> parse_nat_pmp(uint8_t opcode, Reader& reader) {
  const uint16_t result = reader.u16();
  Answer answer{.method = Method::kNatPmp};
  if (result != 0) answer.result = Answer::Result::kRefused;
  if (result == kNatPmpNetworkFailure) answer.result = Answer::Result::kNoExternalAddress;
  reader.skip(4);  // the epoch
  if (opcode == kProbeOpcode) {
    if (result == 0) answer.external.address = {reader.u32()};
  } else {
    answer.port = Port{opcode == kNatPmpMapTcp ? Protocol::kTcp : Protocol::kUdp, reader.u16()};
    answer.external.port = reader.u16();
    answer.seconds = reader.u32();
  }
  if (!reader.ok() || opcode > kNatPmpMapTcp || result == kUnsupportedVersion) return std::nullopt;
  return answer;
}

}  // namespace

Request encode_probe(Method method, Ipv4 local) {
  if (method == Method::kPcp) return pcp_header(kProbeOpcode, 0, local);
  return Request().u8(kNatPmpVersion).u8(kProbeOpcode);
}

Request encode_map(Method method, const MapRequest& request) {
  if (method == Method::kPcp) {
    Request out = pcp_header(kPcpMap, request.seconds, request.local);
    out.bytes(request.nonce).u8(static_cast<uint8_t>(request.port.protocol)).u8(0).u16(0);
    return out.u16(request.port.number).u16(request.external_port).bytes(IpEndpoint::of({}).ip);
  }
  Request out;
  out.u8(kNatPmpVersion).u8(request.port.protocol == Protocol::kTcp ? kNatPmpMapTcp : kNatPmpMapUdp).u16(0);
  return out.u16(request.port.number).u16(request.external_port).u32(request.seconds);
}

std::optional<Answer> parse_answer(ByteView packet) {
  Reader reader(packet);
  const uint8_t version = reader.u8();
  // The opcode of a request gets its top bit set here, and is then unknown to both parsers.
  const auto opcode = static_cast<uint8_t>(reader.u8() ^ kAnswerBit);
  if (version == kPcpVersion) return parse_pcp(opcode, reader);
  if (version == kNatPmpVersion) return parse_nat_pmp(opcode, reader);
  return std::nullopt;
}

std::string encode_search(int version) {
  return "M-SEARCH * HTTP/1.1\r\nHOST: " + to_string(kSsdpGroup) +
         "\r\nMAN: \"ssdp:discover\"\r\nMX: 1\r\nST: urn:schemas-upnp-org:device:InternetGatewayDevice:" +
         std::to_string(version) + "\r\n\r\n";
}

std::optional<std::string> parse_search_answer(std::string_view packet, Ipv4 gateway) {
  if (!take_until(packet, '\n').starts_with("HTTP/1.")) return std::nullopt;
  std::string_view location;
  bool is_router = false;
  while (!packet.empty()) {
    std::string_view value = take_until(packet, '\n');
    const std::string_view header = take_until(value, ':');
    if (equals_ignoring_case(header, "location")) location = trim(value);
    if (equals_ignoring_case(header, "st")) is_router = value.find(":InternetGatewayDevice:") != value.npos;
  }
  if (!is_router || !is_url_on(location, gateway)) return std::nullopt;
  return std::string(location);
}

bool is_url_on(std::string_view url, Ipv4 gateway) {
  const std::string start = "http://" + to_string(gateway);
  if (url.size() > kMaxUrl || !url.starts_with(start)) return false;
  if (!std::ranges::all_of(url, [](char c) { return c > ' ' && c <= '~'; })) return false;
  url.remove_prefix(start.size());
  if (url.find('/') == url.npos) return false;
  const std::string_view port = take_until(url, '/');
  return port.empty() || (port[0] == ':' && parse_decimal(port.substr(1), UINT16_MAX));
}

}  // namespace relan::portmap
