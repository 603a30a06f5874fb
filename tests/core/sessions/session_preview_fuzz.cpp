// A host answers PEEK with the input. The asker gets a preview, or counts the answer as malformed.
#include "core/bytes/little_endian.h"
#include "support/fuzz_target.h"
#include "support/session_peer.h"

namespace relan::fuzz::session_preview_fuzz {
namespace {

using sessions::Op;

void body(ByteView input) {
  if (input.size() > sessions::kMaxMessage) return;
  const sessions::Dialect& dialect = sessions::kDirectPlay;
  test::Bus bus;
  test::SessionPeer asker(bus, dialect);
  test::Bus::Member& host = bus.add();
  const auto say = [&](const Op& op) {
    host.send(room::Class::kOrdered, room::kEveryone, encode(dialect, op));
    bus.settle();
  };
  const sessions::Guid instance{1};
  say({.kind = Op::Kind::kSession, .description = {.instance = instance}});
  asker.session.preview(instance);
  bus.settle();
  const uint32_t number = std::get<Op>(decode(dialect, host.received.back())).number;
  say({.kind = Op::Kind::kPreview, .to = 0, .number = number, .data = Bytes(input.begin(), input.end())});
  check(std::holds_alternative<sessions::Preview>(asker.session.preview(instance)) ==
        (asker.session.drops()[sessions::Drop::kMalformed] == 0));
}

Bytes sample(Random& random) {
  Bytes parts;
  for (size_t i = random.below(8); i > 0; --i) {
    const Op part{.kind = random.pick<Op::Kind>({Op::Kind::kPlayer, Op::Kind::kGroup, Op::Kind::kLink}),
                  .id = random.byte(3),
                  .other = random.byte(3),
                  .name = std::string(random.below(70), 'x')};
    LittleWriter(parts).blob(encode(sessions::kDirectPlay, part));
  }
  return parts;
}

const Target kTarget("session_preview", body, sample);

}  // namespace
}  // namespace relan::fuzz::session_preview_fuzz
