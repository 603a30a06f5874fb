// No answers from a router may produce a mapping that is not public, a URL on another machine, or an attempt
// that never ends.
#include "apps/reach/portmap/pcp_client.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::portmap_fuzz {
namespace {

constexpr Ipv4 kGateway = ipv4(192, 168, 1, 1);
constexpr uint16_t kPort = 9000;

// The input is a list of counted packets. An empty packet stands for a timeout.
void body(ByteView input) {
  portmap::PcpClient client(ipv4(192, 168, 1, 2), {{portmap::Protocol::kTcp, kPort}}, {}, [](ByteView) {});
  Time now;
  for (Reader script(input); script.remaining() > 0;) {
    const ByteView packet = script.bytes(script.u8());
    if (const auto url = portmap::parse_search_answer(text_of(packet), kGateway)) {
      check(is_printable_ascii(*url));
      check(url->starts_with("http://192.168.1.1:") || url->starts_with("http://192.168.1.1/"));
    }
    if (!client.is_busy()) client.map(now);
    if (packet.empty()) client.handle_timeout(now = client.next_deadline());
    client.handle_packet(packet, now);
    const portmap::Status& status = client.outcome().status;
    check(status.tcp.has_value() == (status.state == portmap::State::kMapped));
    check(!status.tcp || (status.tcp->is_public() && status.tcp->is_unicast()));
  }
  for (int timeouts = 0; client.is_busy(); ++timeouts) {
    check(timeouts < 10);
    client.handle_timeout(client.next_deadline());
  }
}

Bytes sample(Random& random) {
  Bytes script;
  append_counted(script,
                 bytes_of("HTTP/1.1 200 OK\r\nST: urn:schemas-upnp-org:device:InternetGatewayDevice:1\r\n"
                          "LOCATION: http://192.168.1.1:5000/rootDesc.xml\r\n\r\n"));
  for (size_t i = random.below(12); i > 0; --i) {
    const uint8_t result = random.one_in(4) ? random.byte(9) : 0;
    const uint32_t seconds = random.pick({0U, 1200U});
    const Ipv4 address = random.pick({ipv4(203, 0, 113, 7), ipv4(100, 64, 0, 2)});
    const bool is_probe = random.one_in(2);
    portmap::Request out;
    if (random.one_in(2)) {
      out.u8(2).u8(is_probe ? 0x80 : 0x81).u16(result).u32(seconds).u64(0).u64(0);
      if (!is_probe) out.u64(0).u32(0).u32(6 << 24).u16(kPort).u16(kPort).bytes(IpEndpoint::of({address}).ip);
    } else if (is_probe) {
      out.u16(0x80).u16(result).u32(0).u32(address.value);
    } else {
      out.u16(0x82).u16(result).u32(0).u16(kPort).u16(kPort).u32(seconds);
    }
    append_counted(script, random.one_in(8) ? ByteView() : out.view());
  }
  return script;
}

const Target kTarget("portmap", body, sample);

}  // namespace
}  // namespace relan::fuzz::portmap_fuzz
