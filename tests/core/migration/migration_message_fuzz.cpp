// A parsed message must encode to one that parses the same. Any message, from the host or from a guest, must
// leave the room's members running.
#include "support/fuzz_target.h"
#include "support/sim_party.h"

namespace relan::fuzz::migration_message_fuzz {
namespace {

void deliver(ByteView payload, uint8_t choice) {
  test::SimParty party;
  test::SimParty::Player& host = party.host(party.add_computer("ann", /*has_udp=*/false));
  test::SimParty::Player& guest = party.join(party.add_computer("bob", false), host.computer.state.invite);
  const auto message_class = (choice & 1) != 0 ? room::Class::kOrdered : room::Class::kDatagram;
  ((choice & 2) != 0 ? host : guest)
      .transport()
      .send(message_class, room::kEveryone, payload, {}, party.room.now());
  party.room.run_for(std::chrono::seconds(1));
  check(host.transport().in_room() && host.moves().is_host());
}

void body(ByteView input) {
  const auto message = migration::parse(input);
  if (!message) return;
  check(migration::parse(migration::encode(*message)) == message);
  // The simulation takes a thousand times as long as parsing.
  if (input.back() % 16 == 0) deliver(input, input.back() / 16);
}

Bytes sample(Random& random) {
  const migration::RelayInfo relay{random.below(1000) + 1, {IpEndpoint::of({ipv4(11, 1, 0, 2), 9000})}};
  const migration::Profile profile{random.next(), true, true, random.next(), relay, {{{}, "friday"}}};
  Bytes bytes = migration::encode(random.pick<migration::Message>(
      {migration::Greeting{1, random.below(2), profile}, migration::Rewind{random.below(3)},
       migration::Receipt{{random.below(3), random.next()}}, migration::Redirect{relay},
       migration::Redirect{relay, test::SimInternet::invite().to_string(), {0, 1}}, migration::Removal{}}));
  bytes.push_back(random.byte());
  return bytes;
}

const Target kTarget("migration_message", body, sample);

}  // namespace
}  // namespace relan::fuzz::migration_message_fuzz
