// Votes and admin logins, the two ways in which players can run console commands.
#include "games/babo/rules/digest.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

// Of the players whose calls are ignored, the one who has waited longest gets the next turn.
void wait_for_turn(World& world, const Player& player) {
  const Player* holder = world.vote_turn ? world.find(world.vote_turn->holder) : nullptr;
  if (holder == nullptr || player.last_vote_turn < holder->last_vote_turn)
    world.vote_turn = VoteTurn{player.connection};
}

void run_vote_turn(World& world) {
  Player* holder = world.find(world.vote_turn->holder);
  world.vote_turn->remaining -= kDt;
  if (holder != nullptr) holder->last_vote_turn = world.frame;
  if (holder == nullptr || world.vote_turn->remaining <= 0) world.vote_turn.reset();
}

}  // namespace

void handle_vote(World& world, Player& player, FieldReader fields) {
  const std::string text = printf_safe(fields.text(0, 80));
  std::string_view rest = text;
  std::string word = to_lower(take_word(rest));
  if (const std::string variable = to_lower(take_word(rest)); word == "set" && variable.starts_with("sv_"))
    word = variable;
  if (std::ranges::count(world.vote_words, word) == 0) return;
  if (world.vote) return wait_for_turn(world, player);
  if (world.vote_turn && world.vote_turn->holder != player.connection) return;
  world.vote_turn.reset();
  player.last_vote_turn = world.frame;
  Vote& vote = world.vote.emplace(Vote{text, player.name});
  for (const Player& voter : world.players()) {
    if (voter.is_on_a_team()) vote.undecided.push_back(voter.connection);
  }
  vote.voters = static_cast<int>(vote.undecided.size());
  world.broadcast(GameMessage(Id::kVote).text(0, 80, text).byte(80, player.slot));
}

void handle_ballot(World& world, Player& player, FieldReader fields) {
  if (!world.vars.enable_vote || !world.vote || std::erase(world.vote->undecided, player.connection) == 0)
    return;
  ++(fields.byte(0) != 0 ? world.vote->yes : world.vote->no);
  world.broadcast(GameMessage(Id::kVoteCount).byte(0, world.vote->yes).byte(1, world.vote->no));
}

void run_vote(World& world) {
  if (!world.vote && world.vote_turn) run_vote_turn(world);
  if (!world.vote) return;
  Vote& vote = *world.vote;
  vote.remaining -= kDt;
  if (vote.remaining > 0 && std::max(vote.yes, vote.no) <= vote.voters / 2 && !vote.undecided.empty()) return;
  const bool has_passed = vote.yes > vote.voters / 2 && !vote.has_lost_target;
  const std::string text = std::move(vote.text);
  world.vote.reset();
  world.broadcast(GameMessage(Id::kVoteResult).byte(0, has_passed));
  if (has_passed) run_command(world, text);
}

bool is_vote_against(const World& world, const Player& player) {
  if (!world.vote) return false;
  std::string_view rest = world.vote->text;
  const std::string command = to_lower(take_word(rest));
  const bool by_name = (command == "kick" || command == "ban") && is_same_name(rest, player.name);
  const bool by_slot = (command == "kickid" || command == "banid") && take_number<int>(rest) == player.slot;
  return by_name || by_slot;
}

void handle_admin_login(World& world, Player& player, FieldReader fields) {
  const Variables& vars = world.vars;
  if (vars.admin_user.empty() || vars.admin_pass.empty()) return;
  const std::string_view user = fields.text(0, 33);
  const std::string_view password = fields.text(33, 33);
  if (user.empty() || password.empty()) player.is_admin = false;
  const bool knows_user = matches_md5(user, vars.admin_user);
  if (!matches_md5(password, vars.admin_pass) || !knows_user) return;
  player.is_admin = true;
  world.send(player, GameMessage(Id::kAdminAccepted));
  print(world, player.name + " is an admin");
}

}  // namespace relan::babo
