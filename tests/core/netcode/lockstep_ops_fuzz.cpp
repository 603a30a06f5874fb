// Messages from another member must not change a player's own inputs. The same bytes also go to a member that
// is still searching for the match, and to a SumoMatch.
#include "core/bytes/reader.h"
#include "core/netcode/sumo.h"
#include "support/fuzz_target.h"
#include "support/match_peer.h"

namespace relan::fuzz::lockstep_ops_fuzz {
namespace {

void body(ByteView input) {
  test::Bus bus;
  const netcode::Lockstep::Options options{
      {.max_players = 4, .start_with = 1, .delay = 1, .hash_interval = 2}};
  test::MatchPeer player(bus, options);
  bus.settle();
  test::Bus::Member& stranger = bus.add(0x20);
  test::Bus lobby;
  lobby.add(0x20);
  test::MatchPeer seeker(lobby, options);
  netcode::SumoMatch sumo(lobby.add(), "");
  sumo.handle_room_entered({.index = 1, .peers = {{1, {0}}}});
  lobby.settle();

  for (Reader script(input); script.remaining() > 0;) {
    const ByteView payload = script.bytes(script.u8());
    const netcode::PlayerSpan before = player.match.log().spans.front();
    stranger.send(room::Class::kOrdered, room::kEveryone, payload);
    bus.settle();
    check(player.match.log().spans.front() == before && player.match.failure().empty());
    seeker.match.handle_data(0, payload);
    sumo.handle_data(0, payload);
    for (test::MatchPeer* peer : {&player, &seeker}) peer->tick();
    check(is_printable(seeker.match.failure()));
  }
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.below(12); i > 0; --i) {
    append_counted(
        script,
        test::hex(random.pick(
            {"20 01 00 00 00 01 01 00 00", "24 01 00 00 00 01 00 78", "26 00 00 00 00 07 00 00 00",
             "26 01 00 00 00 07 00 00 00", "27 00 00 00 00 01 02 03 04", "28 01 00 00 00 02",
             "29 01 00 00 00 00", "2a 01 01 00 00 00 00", "2b 00 00 01 00 00 00 02 00 00 00",
             "2b 02 02 01 00 00 00 00 00 00 00", "2c 01 05 00 0a 00", "2d 01 00 79", "2e 00", "2e 01",
             "25 01 01 00 00 00 01 00 00 00 00", "01 04 00 00 00 11 00", "02 01 00 00 00 b8 01 75 9b"})));
  }
  return script;
}

const Target kTarget("lockstep_ops", body, sample);

}  // namespace
}  // namespace relan::fuzz::lockstep_ops_fuzz
