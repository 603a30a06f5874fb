// Joining and leaving: admission, the handshake, sending the game state to a newcomer, and map downloads.
#include <utility>

#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

constexpr size_t kChunk = 250;  // bytes of map file per message
// A download goes to the back of the queue after this many bytes, which is more than any original map has.
constexpr size_t kDownloadTurn = 64 * kChunk;

// Returns the player who must leave a full game for a client from `newcomer`, or null.
Player* choose_slot_to_free(World& world, const ShareKey& newcomer) {
  const auto slots = static_cast<size_t>(world.vars.max_player);
  const auto choose = [&](size_t guaranteed, const auto& is_candidate) -> Player* {
    std::vector<Player*> players;
    for (Player& player : world.players()) {
      if (player.slot < world.vars.max_player && is_candidate(player)) players.push_back(&player);
    }
    const auto chosen = choose_displaced(
        players, {.total = slots, .guaranteed = guaranteed}, newcomer,
        [&](const Player* player) { return world.net.key_of(player->connection); },
        [](const Player* player) { return std::pair(!player->is_on_a_team(), player->connection); });
    return chosen == players.end() ? nullptr : *chosen;
  };
  if (Player* stranger = choose(1, [](const Player& player) { return !player.knows_password; }))
    return stranger;
  // The newcomer has not given the password yet, and so has no claim against those who have.
  if (!world.vars.password.empty()) return nullptr;
  const auto anyone = [](const Player&) { return true; };
  Player* spectator = choose(slots / 2, anyone);
  return spectator != nullptr && !spectator->is_on_a_team() ? spectator : choose(kPlayersPerAddress, anyone);
}

void admit(World& world, const BaboNet::Event& event) {
  if (std::ranges::count(world.bans, event.address, &AddressBan::address) > 0)
    return world.net.close(event.connection);
  int slot = 0;
  while (world.at(slot) != nullptr) ++slot;
  if (slot >= world.vars.max_player) {
    Player* displaced = choose_slot_to_free(world, world.net.key_of(event.connection));
    if (displaced == nullptr) return world.net.close(event.connection);
    slot = displaced->slot;
    world.drops.add(Drop::kOverShare);
    if (is_vote_against(world, *displaced)) world.broadcast(GameMessage(Id::kVoteResult));
    remove_player(world, *displaced, "makes way for a player from another address");
  }
  Player& player =
      world.slots[static_cast<size_t>(slot)].emplace(Player{slot, event.connection, event.address});
  player.last_vote_turn = world.frame;
  world.broadcast(GameMessage(Id::kNewPlayer).byte(0, slot).dword(4, player.connection));
  world.send(player, GameMessage(Id::kServerVersion).dword(0, kVersion));
}

void cancel_download(World& world, const Player& player) {
  std::erase_if(world.transfers, [&](const Transfer& transfer) { return transfer.to == player.connection; });
}

GameMessage state_of(const Player& player) {
  const Stats& stats = player.stats;
  GameMessage state(Id::kPlayerState);
  state.byte(0, player.slot).text(1, 32, player.name).byte(33, player.team).byte(34, player.status);
  state.word(36, stats.kills).word(38, stats.deaths).word(40, stats.score).word(42, stats.returns);
  state.word(44, stats.flag_attempts).real(48, player.life).real(52, stats.damage_dealt);
  state.byte(56, player.is_alive() ? player.weapon->id : kSmg).text(57, 16, player.address);
  state.dword(76, player.connection).text(80, 7, player.skin);
  // The original game stores each byte as a float fraction of 255, so the conversion is reproduced.
  for (size_t i = 0; i < player.decals.size(); ++i)
    state.byte(87 + i, truncated(static_cast<float>(player.decals[i]) / 255 * 255));
  return state;
}

void send_state(World& world, const Player& to) {
  GameMessage info(Id::kServerInfo);
  info.text(4, 16, world.map->name).byte(20, world.mode);
  info.word(22, world.scores[kBlue]).word(24, world.scores[kRed]);
  world.send(to, info.word(26, world.wins[kBlue]).word(28, world.wins[kRed]));
  world.send(to, GameMessage(Id::kRoundState).byte(0, world.round));
  for (const Variable& variable : dumped_variables()) world.send(to, message_for(world.vars, variable));
  world.nuke_interval = world.vars.nuke_reload;
  for (const Player& other : world.players()) {
    if (other.slot != to.slot) world.send(to, state_of(other));
  }
  for (const Projectile& projectile : world.projectiles) world.send(to, snapshot_of(projectile));
  if (world.mode != Mode::kCaptureTheFlag) return;
  const auto& [blue, red] = world.flags;
  GameMessage flags(Id::kFlags);
  world.send(to,
             flags.byte(0, blue.state).byte(1, red.state).reals(4, blue.position).reals(16, red.position));
}

}  // namespace

void handle_event(World& world, const BaboNet::Event& event) {
  if (!event.is_lost) return admit(world, event);
  Player* player = world.find(event.connection);
  if (player == nullptr) return;
  if (is_vote_against(world, *player)) world.broadcast(GameMessage(Id::kVoteResult));
  remove_player(world, *player, "has left");
}

void remove_player(World& world, Player& player, std::string_view why) {
  const int slot = player.slot;
  world.net.close(player.connection);
  drop_flag(world, player, /*silently=*/false);
  for (Projectile& projectile : world.projectiles) {
    if (projectile.kind == Projectile::kRocket && projectile.owner == slot) projectile.is_orphan = true;
    if (projectile.cause == player.connection) projectile.cause = 0;
  }
  cancel_download(world, player);
  // As in the original game, the vote keeps running. It must not hit the next player in this slot.
  if (is_vote_against(world, player)) world.vote->has_lost_target = true;
  print(world, player.name + " " + std::string(why));
  world.slots[static_cast<size_t>(slot)].reset();
  world.broadcast(GameMessage(Id::kPlayerLeft).byte(0, slot));
}

// The player's account name, password digest and MAC address are not forwarded to other clients.
void handle_player_info(World& world, Player& player, FieldReader fields) {
  player.name = printf_safe(fields.text(17, 32));
  player.mac = fields.text(102, 20);
  if (world.environment.is_banned_mac && world.environment.is_banned_mac(player.mac))
    return remove_player(world, player, "is banned");
  GameMessage info(Id::kPlayerInfo);
  world.broadcast(info.byte(0, player.slot).text(1, 16, player.address).text(17, 32, player.name));
  GameMessage challenge(Id::kChecksumChallenge);
  for (size_t at = 0; at < 8; at += 2) challenge.word(at, world.random.next() + 10);
  world.send(player, challenge);
  player.checksum_wait = player.checksum_wait.value_or(0);
}

void handle_version_accepted(World& world, Player& player, FieldReader fields) {
  if (!world.vars.password.empty() && !equals_ignoring_case(fields.text(1, 16), world.vars.password))
    return remove_player(world, player, "gave a wrong password");
  if (!std::exchange(player.knows_password, true))
    print(world, player.name + " has joined, in slot " + std::to_string(player.slot));
  send_state(world, player);
}

GameMessage message_for(const Variables& values, const Variable& variable) {
  const std::string line = "set " + std::string(variable.name) + " " + variable.format(values);
  return GameMessage(Id::kVariable).text(0, 80, printf_safe(line));
}

void handle_map_request(World& world, Player& player, FieldReader fields) {
  cancel_download(world, player);
  world.transfers.push_back({player.connection, find_map(world.environment.maps, fields.text(0, 16))});
}

void handle_map_list_request(World& world, Player& player, FieldReader fields) {
  MapList rotated;  // sent unless byte 1 asks for all maps
  for (const Rotation::Entry& entry : world.rotation.entries) rotated.push_back(entry.map);
  for (const auto& map : fields.byte(1) != 0 ? world.environment.maps : rotated)
    world.send(player, GameMessage(Id::kMapName).text(0, 16, map->name));
}

void send_map_chunks(World& world) {
  const int budget = truncated(std::min(world.vars.max_upload_rate * 1024 / 30, 1e9F));
  std::vector<Transfer> requeued;
  auto transfer = world.transfers.begin();
  for (int counted = 0; transfer != world.transfers.end() && counted <= budget; counted += int{kChunk}) {
    const ByteView chunk =
        FieldReader(transfer->map ? ByteView(transfer->map->file) : ByteView()).view(transfer->sent, kChunk);
    world.net.send(transfer->to,
                   GameMessage(Id::kMapChunk).word(0, static_cast<int>(chunk.size())).copy(2, chunk));
    transfer->sent += chunk.size();
    const bool ends_turn = !chunk.empty() && transfer->sent % kDownloadTurn == 0;
    if (ends_turn) requeued.push_back(*transfer);
    transfer = chunk.empty() || ends_turn ? world.transfers.erase(transfer) : std::next(transfer);
  }
  world.transfers.insert(world.transfers.end(), requeued.begin(), requeued.end());
}

}  // namespace relan::babo
