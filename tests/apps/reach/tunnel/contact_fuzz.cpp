// A decoded contact must fit the board again, and name no private address except as its LAN address.
#include "apps/reach/tunnel/contact.h"

#include "apps/reach/dht/board.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::contact_fuzz {
namespace {

void body(ByteView input) {
  const auto contact = tunnel::Contact::decode(input);
  if (!contact) return;
  for (const auto& address : {contact->varying, contact->mapped, contact->ipv6, contact->tcp})
    check(!address || (address->is_public() && address->is_unicast()));
  check(std::ranges::all_of(contact->fixed, &IpEndpoint::is_public));
  check(!contact->lan || !contact->lan->is_loopback());
  const Bytes encoded = contact->encode();
  check(encoded.size() <= dht::Board::kMaxPayload && tunnel::Contact::decode(encoded) == contact);
}

Bytes sample(Random& random) {
  const auto any = [&] {
    return IpEndpoint::of(
        {ipv4(random.pick<uint8_t>({10, 11, 127, 224}), 1, 2, random.byte()), random.byte()});
  };
  return tunnel::Contact{{any(), any()}, any(), any(), IpEndpoint{{0x2A, 1}, 1}, any(), any(), random.next()}
      .encode();
}

const Target kTarget("contact", body, sample);

}  // namespace
}  // namespace relan::fuzz::contact_fuzz
