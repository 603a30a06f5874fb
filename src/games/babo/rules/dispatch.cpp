// Validates each client message, applies the per-player flood limit, and calls the message's handler.
#include "games/babo/rules/rules.h"

namespace relan::babo {
namespace {

struct Handler {
  Id id;
  void (*handle)(World&, Player&, FieldReader);
  std::optional<size_t> slot_offset;  // offset of the sender's slot number, if the message has one
  bool needs_password = true;
};

void handle_console(World& world, Player& player, FieldReader fields) {
  if (player.is_admin) run_command(world, fields.text(0, GameMessage::kMaxSize));
}

// The reply's content is not checked.
void handle_checksum_reply(World& /*world*/, Player& player, FieldReader /*fields*/) {
  player.checksum_wait.reset();
}

// `false` marks the messages that are accepted before the client has sent the game's password.
constexpr auto kHandlers = std::to_array<Handler>({
    {Id::kPosition, handle_position, 0},
    {Id::kShoot, handle_shoot, 0},
    {Id::kPong, handle_pong, 0, false},
    {Id::kPlayerInfo, handle_player_info, 0, false},
    {Id::kChecksumReply, handle_checksum_reply, {}, false},
    {Id::kVersionAccepted, handle_version_accepted, 0, false},
    {Id::kSpawnRequest, handle_spawn_request, 0},
    {Id::kPickupRequest, handle_pickup_request, 0},
    {Id::kAdminLogin, handle_admin_login},
    {Id::kBallot, handle_ballot, 1},
    {Id::kMapListRequest, handle_map_list_request, 0},
    {Id::kMapRequest, handle_map_request},
    {Id::kSound, handle_sound},
    {Id::kConsole, handle_console},
    {Id::kChat, handle_chat},
    {Id::kTeam, handle_team_request, 0},
    {Id::kRename, handle_rename, 0},
    {Id::kProjectile, handle_projectile, 0},
    {Id::kSecondary, handle_secondary, 0},
    {Id::kVote, handle_vote, 80},
    {Id::kSkin, handle_skin, 0},
});

constexpr int kLoginCost = 256;  // charged to Player::send_budget, to slow down password guessing

// Exempt from the send budget: these cause no sends, have their own rate limit, or are for admins only.
bool is_unmetered(Id id) {
  return id == Id::kPosition || id == Id::kPong || id == Id::kChecksumReply || id == Id::kShoot ||
         id == Id::kConsole;
}

}  // namespace

void handle_message(World& world, ConnectionId from, const GameMessage& message) {
  const auto* handler = std::ranges::find(kHandlers, message.id(), &Handler::id);
  if (handler == kHandlers.end()) return world.drops.add(Drop::kUnknownMessage);
  if (message.view().size() < size_of(message.id())) return world.drops.add(Drop::kShortMessage);
  Player* sender = world.find(from);
  if (sender == nullptr) return;
  Player& player = *sender;
  const FieldReader fields(message.view());
  if (handler->slot_offset && fields.byte(*handler->slot_offset) != player.slot)
    return world.drops.add(Drop::kOthersSlot);
  if (handler->needs_password && world.lacks_password(player)) return world.drops.add(Drop::kBeforePassword);
  if (is_unmetered(message.id())) return handler->handle(world, player, fields);
  if (player.send_budget <= 0) return world.drops.add(Drop::kFlooding);
  const int slot = player.slot;
  const uint32_t before = world.net.sent_count;
  handler->handle(world, player, fields);
  if (Player* remaining = world.at(slot))
    remaining->send_budget -=
        static_cast<int>(world.net.sent_count - before) + (message.id() == Id::kAdminLogin ? kLoginCost : 0);
}

}  // namespace relan::babo
