// Messages from a non-racer must not change the rows that the racers take. The same bytes also go to a host
// and a guest whose race has not started.
#include "core/bytes/reader.h"
#include "core/netcode/exchange.h"
#include "support/bus.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::exchange_ops_fuzz {
namespace {

using netcode::Exchange;

struct Racer {
  Racer(test::Bus& bus, uint8_t number, uint8_t count) : member(bus.add()), race(member, number, count) {
    bus.attach(member, race);
  }

  void drive() {
    for (int half = 0; half < 2; ++half) race.give({.throttle = 40});
  }

  test::Bus::Member& member;
  Exchange race;
};

void body(ByteView input) {
  test::Bus bus;
  Racer host(bus, 0, 2);
  Racer guest(bus, 1, 2);
  for (Racer* racer : {&host, &guest}) racer->drive();
  bus.settle();
  test::Bus::Member& stranger = bus.add();
  test::Bus lobby;
  Racer waiting_host(lobby, 0, 2);
  Racer waiting_guest(lobby, 1, 2);

  for (Reader script(input); script.remaining() > 0;) {
    const ByteView payload = script.bytes(script.u8());
    stranger.send(room::Class::kOrdered, room::kEveryone, payload);
    bus.now += Exchange::kRowInterval;
    bus.settle();
    for (Racer* racer : {&host, &guest}) {
      auto tick = racer->race.take();
      check(tick.has_value());
      for (; tick; tick = racer->race.take()) check(tick->racing == 3 && tick->controls[1].throttle == 40);
      racer->drive();
    }
    for (Racer* racer : {&waiting_host, &waiting_guest}) {
      racer->race.handle_data(2, payload);
      racer->drive();
      racer->race.handle_timeout();
      if (const auto tick = racer->race.take())
        check(tick->controls[1].command <= RELAN_CONTROLS_MAX_COMMAND);
    }
  }
}

Bytes sample(Random& random) {
  Bytes script;
  for (size_t i = random.below(12); i > 0; --i) {
    const Bytes row = test::join({test::hex("32 00 00 00 00 03"), Bytes(24, 0x11)});
    append_counted(script,
                   random.below(3) == 0
                       ? row
                       : test::hex(random.pick({"30 01 00 00 00 00 11 db 22", "30 00 00 00 00 00 00 00 00",
                                                "31 02 01 ff ff ff ff ff ff"})));
  }
  return script;
}

const Target kTarget("exchange_ops", body, sample);

}  // namespace
}  // namespace relan::fuzz::exchange_ops_fuzz
