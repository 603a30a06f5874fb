// Fuzzes a HeadlessPeer with arbitrary messages and fragments from a peer that has completed the handshake.
#include "support/blur_lan.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::blur_session_fuzz {
namespace {

using blur::MessageId;

constexpr uint8_t kRaw = 0xFF;
constexpr Endpoint kHostile{ipv4(10, 0, 0, 1), blur::kPeerPort};

// A peer that knows the session key, which any machine on the LAN can get from a discovery reply.
class Hostile final : public blur::ProtocolTask {
 public:
  Hostile(const blur::TaskContext& context, const blur::SessionKey& key) : router(context, key) {}

  void handle_datagram(blur::SocketKind /*socket*/, Endpoint from, ByteView datagram, Time now) override {
    router.handle_datagram(from, datagram, now);
  }
  void handle_timeout(Time /*now*/) override {}
  [[nodiscard]] Time next_deadline() const override { return kNever; }
  [[nodiscard]] bool is_done() const override { return false; }

  blur::DtlsRouter router;
};

// The first byte selects the host. Each step after that is a message type, a pause and a length-prefixed
// body.
void body(ByteView input) {
  test::BlurLan lan;
  Reader script(input);
  const bool is_host = script.u8() % 2 == 0;
  auto& hostile = lan.add();
  auto& victim = is_host ? lan.host({.load_seconds = 0, .race_seconds = 1, .start_with = 2}) : lan.add();
  const blur::LanReply game =
      is_host ? lan.reply_of(victim).value() : blur::LanReply{.address = hostile.context.address};
  hostile.task = std::make_unique<Hostile>(hostile.context, game.key);
  blur::DtlsRouter& router = hostile.as<Hostile>().router;
  if (is_host) router.connect(game.address, lan.now);
  if (!is_host) victim.task = std::make_unique<blur::HeadlessPeer>(victim.context, "me", game, lan.now);
  lan.run_for(std::chrono::milliseconds(300));
  while (script.remaining() > 0) {
    const uint8_t type = script.u8();
    const Duration pause = std::chrono::milliseconds(30) * script.u8();
    const ByteView bytes = script.bytes(script.u8());
    Bytes raw;
    LittleWriter(raw).blob(bytes);
    router.send(victim.context.address.id(),
                type == kRaw ? raw : blur::ReliableChannel::unreliable(static_cast<MessageId>(type), bytes));
    lan.run_for(pause);
  }
  check(victim.as<blur::HeadlessPeer>().roster().players.size() <= blur::kMaxPlayers);
  std::ranges::replace(victim.log, '\n', ' ');
  check(is_printable(victim.log));
}

Bytes sample_roster(Random& random) {
  blur::RaceRoster roster{{.phase = static_cast<blur::Phase>(random.one_in(2) ? 0 : random.byte(4)),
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
    const MessageId type =
        random.pick({MessageId::kJoin, MessageId::kRoster, MessageId::kRoster, MessageId::kMigration,
                     MessageId::kProgress, MessageId::kHeartbeat, MessageId::kWhoHosts, MessageId::kRaceFlow,
                     MessageId::kAck, MessageId{kRaw}});
    Bytes bytes{random.byte(6), 0, 0, 0};
    if (type == MessageId::kJoin) bytes = {blur::kMessagesVersion, 'x'};
    if (type == MessageId::kRoster || type == MessageId::kMigration || type == MessageId::kRaceFlow)
      bytes = sample_roster(random);
    if (type == MessageId{kRaw}) {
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
