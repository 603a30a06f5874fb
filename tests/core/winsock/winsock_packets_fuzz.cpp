// Round-trips SAP packets, ICMP messages and socket addresses: whatever parses must encode to the same value.
#include "core/winsock/addresses.h"
#include "core/winsock/icmp.h"
#include "core/winsock/room_network.h"
#include "core/winsock/sap.h"
#include "core/winsock/socket_name.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::winsock_packets_fuzz {
namespace {

using namespace winsock;

// The advertiser either ignores a query or answers with the advertised service.
void check_advertiser(ByteView query) {
  Drops drops;
  RoomNetwork network("alice", false, drops, {});
  sap::Advertiser advertiser(network);
  check(advertiser.add(1, {0x1234, "ARENA", {kAnyAddress, 0x5000}}) == 0);
  const auto asker = network.bind(Protocol::kIpx, {}, {}).value;
  asker->send({kLoopback, sap::kSocket}, query, sap::kPacketType);
  advertiser.run({});
  if (const auto answer = asker->receive()) check(sap::parse_response(answer->data).at(0).name == "ARENA");
  check(!asker->receive());
}

void check_ipv6_name(ByteView input) {
  const auto name = read_name(Family::kIpv6, input);
  if (name.error != 0) return;
  Bytes written(name_size(Family::kIpv6));
  check(write_name(Family::kIpv6, name.value, written));
  check(std::ranges::equal(ByteView(written).subspan(8, 16), input.subspan(8, 16)));
}

void body(ByteView input) {
  check_advertiser(input);
  check_ipv6_name(input);
  for (const sap::Advertisement& service : sap::parse_response(input)) {
    check(service.name.size() <= sap::kMaxNameLength);
    check(sap::parse_response(sap::encode_response(service)) == std::vector{service});
  }
  if (const auto echo = echo_request_body(input))
    check(std::ranges::equal(echo_request_body(echo_request(*echo)).value(), *echo));
  if (const auto echo = echo_reply_body(input)) {
    check(echo->size() >= kEchoIdSize);
    check(std::ranges::equal(echo_reply_body(echo_reply_packet(kLoopback, kLoopback, *echo)).value(), *echo));
  }
  if (const auto address = parse_classic_address(text_of(input)))
    check(parse_classic_address(to_string(*address)) == address);
  for (const Protocol protocol : {Protocol::kUdp, Protocol::kIpx}) {
    const auto endpoint = read_address(protocol, input);
    Bytes written(address_size(protocol));
    check(write_address(protocol, endpoint.value, written) &&
          read_address(protocol, written).value == endpoint.value);
  }
}

Bytes sample(Random& random) {
  switch (random.below(7)) {
    case 0: return sap::encode_query(random.pick<uint16_t>({0x1234, sap::kAnyType}));
    case 1: return sap::encode_response({0x1234, "ARENA", {ipv4(10, 0, 0, 1), 0x5000}});
    case 2: return echo_request(random.bytes(random.between(4, 20)));
    case 3: return echo_reply_packet(kLoopback, kLoopback, random.bytes(random.between(4, 20)));
    case 4: return test::join({test::hex(random.pick({"02 00", "06 00"})), random.bytes(14)});
    case 5:
      return test::join({test::hex("17 00"), random.bytes(6),
                         test::hex(random.pick({"fe 80 00 00 00 00 00 00 00 00 0a ff fe 00 00 02",
                                                "ff 02 00 00 00 00 00 00 00 00 00 00 00 00 00 01",
                                                "00 00 00 00 00 00 00 00 00 00 ff ff 0a 00 00 01"})),
                         random.bytes(4)});
    default: return test::copy(bytes_of(random.pick({"10.0.0.1", "0x7f.1", "017.0.65535", "4294967295 x"})));
  }
}

const Target kTarget("winsock_packets", body, sample);

}  // namespace
}  // namespace relan::fuzz::winsock_packets_fuzz
