// Fuzzes a game with arbitrary messages from three players, one of whom is an admin.
#include "support/babo_fixture.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::babo_messages_fuzz {
namespace {

using babo::Id;

constexpr std::array<uint16_t, 22> kIds{1,   2,   3,   4,   5,   6,   7,   8,   115, 126, 201,
                                        202, 203, 204, 205, 206, 207, 208, 209, 212, 405, 101};

// The first byte configures the game. Each step is a player and frame count, an ID, and a counted payload.
void body(ByteView input) {
  static const babo::MapList kMaps = babo::builtin_maps();
  test::BaboFixture fixture(kMaps);
  Reader script(input);
  const uint8_t setup = script.u8();
  fixture.command(
      "set sv_gameType " + std::to_string(setup % 4) +
      "\nset sv_reflectedDamage true\nset sv_nukeTimer 0.2\nvoteon kickid\ndedicate T-Flags\naddmap T-Pit");
  for (int slot = 0; slot < 3; ++slot) {
    fixture.add_player(slot, slot == 0 ? babo::kBlue : babo::kRed, 1.5F + static_cast<float>(slot),
                       static_cast<babo::WeaponId>((setup / 4 + slot) % 8),
                       static_cast<babo::WeaponId>(babo::kKnives + (setup / 32 + slot) % 4));
  }
  fixture.world.at(0)->is_admin = true;
  while (script.remaining() > 0) {
    const uint8_t choice = script.u8();
    const auto id = static_cast<Id>(kIds[script.u8() % kIds.size()]);
    const ByteView given = script.bytes(script.u8() % babo::GameMessage::kMaxSize);
    fixture.deliver(choice % 4, babo::GameMessage(id, given.size()).copy(0, given));
    // No client sends this ID, so the fuzzer uses it to disconnect and connect players.
    if (id == Id::kNewPlayer && fixture.world.at(choice % 4) != nullptr)
      fixture.world.net.lose(fixture.world.at(choice % 4)->connection);
    if (id == Id::kNewPlayer && (choice & 4) != 0) fixture.world.net.open("192.0.2.2");
    fixture.run(choice / 16);
    for (const auto& sent : fixture.sent)
      check(sent.id == Id::kConsole || sent.payload.size() == size_of(sent.id));
    fixture.sent.clear();
  }
  for (const babo::Player& player : fixture.world.players())
    check(!player.is_alive() || (player.is_on_a_team() && player.weapon));
}

Bytes sample(Random& random) {
  Bytes script{random.byte()};
  for (size_t i = random.between(1, 40); i > 0; --i) {
    const uint8_t slot = random.byte(3);
    const uint8_t kind = random.byte(kIds.size());
    const auto id = static_cast<Id>(kIds[kind]);
    babo::GameMessage message(id, std::max<size_t>(size_of(id), 81));
    message.byte(0, slot)
        .byte(1, random.below(id == Id::kSpawnRequest ? 8 : 14))
        .byte(2, random.between(10, 13))
        .byte(3, random.pick({2, 3, 7}));
    message.words(4, {2, 1.5F, 0.25F}, 100)
        .bytes(10, {random.pick({-1.0F, 1.0F, 10.0F}), 0, 0}, 10)
        .dword(24, slot + 1)
        .byte(80, slot);
    if (id == Id::kConsole || id == Id::kVote) {
      message = babo::GameMessage(id, 81).byte(80, slot).text(
          0, 80,
          random.pick({"kickid 0", "kickid 1", "nukeall", "changemap", "restart", "quit", "moveid 2 -1",
                       "help", "set sv_password x", "set sv_gameType 2", "set sv_gameTimeLimit 0.1",
                       "blueTeamScore 1", "forceplayerspawn 1 900 -4 7 13"}));
    }
    script.insert(script.end(), {static_cast<uint8_t>(random.byte(64) * 4 + slot), kind});
    append_counted(script, message.view());
  }
  return script;
}

const Target kTarget("babo_messages", body, sample);

}  // namespace
}  // namespace relan::fuzz::babo_messages_fuzz
