// No op may change another member's players, or make the other members disagree on the session host, or
// displace the session's listing. An op that parses must survive re-encoding.
#include "core/bytes/reader.h"
#include "support/fuzz_target.h"
#include "support/session_peer.h"

namespace relan::fuzz::session_ops_fuzz {
namespace {

using sessions::Op;

const sessions::Dialect& dialect_of(uint8_t choice) {
  return choice % 2 == 0 ? sessions::kDirectPlay : sessions::kActivenet;
}

void body(ByteView input) {
  Reader script(input);
  const sessions::Dialect& dialect = dialect_of(script.u8());
  test::Bus bus;
  test::SessionPeer host(bus, dialect);
  host.session.create({.flags = 4}, "");
  test::SessionPeer guest(bus, dialect);
  bus.settle();
  guest.session.join(host.session.description().instance, "");
  bus.settle();
  host.session.create_player("host", "", {});
  host.session.delivery.is_verbatim = true;
  const auto id = std::get<sessions::Id>(guest.session.create_player("guest", "", {}));
  const sessions::Entry player = *guest.session.players().find(id);
  test::Bus::Member& stranger = bus.add();
  test::SessionPeer onlooker(bus, dialect);
  bus.settle();

  while (script.remaining() > 0) {
    const ByteView payload = script.bytes(script.u8());
    if (const auto decoded = decode(dialect, payload); const auto* op = std::get_if<Op>(&decoded)) {
      const Bytes written = encode(dialect, *op);
      check(encode(dialect, std::get<Op>(decode(dialect, written))) == written);
    }
    stranger.send(room::Class::kOrdered, room::kEveryone, payload);
    bus.settle();
    for (const test::SessionPeer* peer : {&host, &guest}) {
      const sessions::Entry* found = peer->session.players().find(id);
      check(found != nullptr && *found == player && peer->session.host() == 0);
    }
    const sessions::Session::Listing first = onlooker.session.discover().at(0);
    check(first.host == 0 && first.description.instance == host.session.description().instance);
  }
}

Bytes sample(Random& random) {
  Bytes script = random.bytes(1);
  const sessions::Dialect& dialect = dialect_of(script.front());
  append_counted(script, encode(dialect, {Op::Kind::kJoin}));
  for (size_t i = random.below(12); i > 0; --i) {
    const auto some_id = [&] {
      return (random.one_in(3) ? dialect.groups : dialect.players).make(random.byte(3), 1);
    };
    const size_t kinds = &dialect == &sessions::kDirectPlay ? static_cast<size_t>(Op::Kind::kPreview) + 1
                                                            : static_cast<size_t>(Op::Kind::kRegroup);
    append_counted(script,
                   encode(dialect, {.kind = static_cast<Op::Kind>(random.below(kinds)),
                                    .to = random.pick<uint8_t>({0xFF, 0xFF, 0, 1}),
                                    .owner = random.byte(3),
                                    .id = some_id(),
                                    .other = some_id(),
                                    .key = random.byte(2),
                                    .number = random.pick<uint32_t>({0, 2, 64}),
                                    .name = std::string(
                                        random.one_in(3) && &dialect == &sessions::kDirectPlay ? 64 : 1, 'x'),
                                    .data = random.bytes(random.pick<size_t>({2, 32, 48, 64})),
                                    .flags = random.pick<uint32_t>({0, 1, sessions::kDroppable})}));
  }
  return script;
}

const Target kTarget("session_ops", body, sample);

}  // namespace
}  // namespace relan::fuzz::session_ops_fuzz
