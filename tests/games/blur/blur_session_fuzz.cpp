// A peer whose partner has shaken hands, and then sends any messages and fragments.
#include "support/blur_lan.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::blur_session_fuzz {
namespace {

using blur::Type;

constexpr uint8_t kRaw = 0xFF;
constexpr Endpoint kHostile{ipv4(10, 0, 0, 1), blur::kPeerPort};

// It has the session's key, as anyone on the LAN can.
class Hostile final : public blur::Agent {
 public:
  Hostile(const blur::Machine& machine, const blur::SessionKey& key)
      : router({machine.address, key, machine.entropy, [&machine](Endpoint to, ByteView datagram) {
                  machine.send(blur::Socket::kPeer, to, datagram);
                }}) {}

  void handle_datagram(blur::Socket /*socket*/, Endpoint from, ByteView datagram, Time now) override {
    router.handle_datagram(from, datagram, now);
  }
  void handle_timeout(Time /*now*/) override {}
  [[nodiscard]] Time next_deadline() const override { return kNever; }
  [[nodiscard]] bool is_done() const override { return false; }

  blur::Router router;
};

// The first byte says who hosts. Then come steps: a type, a pause, and a counted body.
void body(ByteView input) {
  test::BlurLan lan;
  Reader script(input);
  const bool is_host = script.u8() % 2 == 0;
  auto& hostile = lan.add();
  auto& victim = is_host ? lan.host({.load_seconds = 0, .race_seconds = 1, .start_with = 2}) : lan.add();
  const blur::Reply game =
      is_host ? lan.reply_of(victim).value() : blur::Reply{.address = hostile.machine.address};
  hostile.agent = std::make_unique<Hostile>(hostile.machine, game.key);
  blur::Router& router = hostile.as<Hostile>().router;
  if (is_host) router.connect(game.address, lan.now);
  if (!is_host) victim.agent = std::make_unique<blur::Peer>(victim.machine, "me", game, lan.now);
  lan.run_for(std::chrono::milliseconds(300));
  while (script.remaining() > 0) {
    const uint8_t type = script.u8();
    const Duration pause = std::chrono::milliseconds(30) * script.u8();
    const ByteView bytes = script.bytes(script.u8());
    Bytes raw;
    LittleWriter(raw).blob(bytes);
    router.send(victim.machine.address.id(),
                type == kRaw ? raw : blur::ReliableChannel::unreliable(static_cast<Type>(type), bytes));
    lan.run_for(pause);
  }
  check(victim.as<blur::Peer>().roster().players.size() <= blur::kMaxPlayers);
  std::ranges::replace(victim.log, '\n', ' ');
  check(is_printable(victim.log));
}

Bytes sample_roster(Random& random) {
  blur::Roster roster{{.phase = static_cast<blur::Phase>(random.one_in(2) ? 0 : random.byte(4)),
                       .load_seconds = 0,
                       .race_seconds = 1}};
  for (uint8_t i = 0; i < 4; ++i) {
    const Endpoint endpoint{{kHostile.address.value + i}, kHostile.port};
    if (i < 2 || random.one_in(2))
      roster.players.push_back(
          {random.byte(20), random.byte(5), random.one_in(2), {{endpoint, blur::kUnset, blur::kUnset}}, "x"});
  }
  return roster.encode();
}

Bytes sample(Random& random) {
  Bytes script{random.byte()};
  for (size_t i = random.between(1, 8); i > 0; --i) {
    const Type type =
        random.pick({Type::kJoin, Type::kRoster, Type::kRoster, Type::kMigration, Type::kProgress,
                     Type::kHeartbeat, Type::kWhoHosts, Type::kRaceFlow, Type::kAck, Type{kRaw}});
    Bytes bytes{random.byte(6), 0, 0, 0};
    if (type == Type::kJoin) bytes = {blur::kMessagesVersion, 'x'};
    if (type == Type::kRoster || type == Type::kMigration || type == Type::kRaceFlow)
      bytes = sample_roster(random);
    if (type == Type{kRaw}) {
      const Bytes piece =
          blur::Fragment{true, 0, 3, false, random.one_in(2), random.between(4, 8), random.byte(3), bytes}
              .encode();
      bytes.assign(piece.begin() + 2, piece.end());
    }
    script.insert(script.end(), {static_cast<uint8_t>(type), random.pick<uint8_t>({1, 1, 50, 210})});
    append_counted(script, bytes);
  }
  return script;
}

const Target kTarget("blur_session", body, sample);

}  // namespace
}  // namespace relan::fuzz::blur_session_fuzz
