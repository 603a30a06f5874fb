// Dispatches console commands, and has those for variables, votes and scripts.
#include "core/bytes/spelling.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

// Replies never repeat an unknown word, because the word may contain a password.
Reply set(World& world, std::string_view rest) {
  const std::string_view word = take_word(rest);
  if (word.empty()) return Reply::refusal("set takes a variable and a value. 'help' lists the variables");
  const Variable* variable = find_variable(word);
  if (variable == nullptr)
    return Reply::refusal("there is no such variable. Did you mean " +
                          std::string(nearest_variable(word).name) + "?");
  const std::string name(variable->name);
  Variables changed = world.vars;
  if (const auto why = variable->set(changed, rest)) return Reply::refusal(name + " " + *why);
  if (world.is_port_fixed && changed.port != world.vars.port)
    return Reply::refusal("sv_port cannot change now. Edit the game's port, or its script");
  world.vars = changed;
  if (name == "sv_gameTimeLimit") world.game_time = world.vars.game_time_limit;
  if (name == "sv_serverType") world.is_pro_by_projectile = false;
  if (variable->is_for_clients() && world.is_running()) world.broadcast(message_for(world.vars, *variable));
  if (!variable->is_secret()) return {name + " is now " + variable->format(world.vars)};
  const bool is_empty = (changed.*std::get<std::string Variables::*>(variable->member)).empty();
  return {name + (is_empty ? " is removed" : " is set")};
}

Reply vote_on(World& world, std::string_view rest) {
  const std::string word = to_lower(trim(rest));
  if (const auto why = check_vote_word(word)) return Reply::refusal("voteon " + *why);
  if (std::ranges::count(world.vote_words, word) == 0) {
    if (world.vote_words.size() >= World::kMaxVoteWords)
      return Reply::refusal("voteon takes up to 128 words. 'novote' clears them");
    world.vote_words.push_back(word);
  }
  return {"players may vote on " + word};
}

Reply no_vote(World& world, std::string_view /*rest*/) {
  world.vote_words.clear();
  return {"players may vote on nothing"};
}

Reply execute(World& world, std::string_view rest) {
  const std::string name(take_word(rest));
  if (world.is_in_script) return Reply::refusal("an executed script cannot execute another");
  const auto& read_script = world.environment.read_script;
  const auto script = read_script && is_plain_name(name) ? read_script(name) : std::nullopt;
  if (!script) return Reply::refusal("there is no such script. Give its name without '.cfg'");
  world.is_in_script = true;
  const ScriptResult result = run_script(world, *script);
  world.is_in_script = false;
  const std::string done = name + ".cfg has run";
  if (result.refused == 0) return {done};
  return {done + ", except for " + std::to_string(result.refused) + " of its lines",
          result.unsafe_line.has_value()};
}

Reply help(World& world, std::string_view rest);

const std::vector<ConsoleCommand>& all_commands() {
  static const std::vector<ConsoleCommand> kAll = [] {
    std::vector<ConsoleCommand> all{
        {"help", help}, {"set", set}, {"voteon", vote_on}, {"novote", no_vote}, {"execute", execute}};
    for (const auto group : {map_commands(), player_commands(), report_commands()})
      all.insert(all.end(), group.begin(), group.end());
    return all;
  }();
  return kAll;
}

const ConsoleCommand* find_command(std::string_view word) {
  const auto found = std::ranges::find_if(all_commands(), [&](const ConsoleCommand& command) {
    return equals_ignoring_case(command.name, word);
  });
  return found == all_commands().end() ? nullptr : &*found;
}

// Returns the nearest command, or else `prefix` and the nearest variable.
std::string nearest_word(std::string_view word, std::string_view prefix) {
  std::vector<std::string_view> names;
  for (const ConsoleCommand& command : all_commands()) names.push_back(command.name);
  names.push_back(nearest_variable(word).name);
  const std::string_view nearest = nearest_name(word, names);
  return std::string(is_command(nearest) ? "" : prefix).append(nearest);
}

Reply help(World& world, std::string_view /*rest*/) {
  constexpr size_t kLineWidth = 100;
  std::string line = "commands:";
  for (const ConsoleCommand& command : all_commands()) {
    if (line.size() + command.name.size() >= kLineWidth) print(world, std::exchange(line, " "));
    line.append(" ").append(command.name);
  }
  print(world, line);
  for (const Variable& variable : all_variables())
    print(world, std::string(variable.name) + " " + variable.format(world.vars));
  return {};
}

}  // namespace

bool is_command(std::string_view word) { return find_command(word) != nullptr; }

std::optional<std::string> check_vote_word(std::string_view word) {
  const Variable* variable = find_variable(word);
  if (is_command(word) || (variable != nullptr && variable->is_for_clients())) return std::nullopt;
  std::string why = "takes one command or one sv_ variable";
  if (word.empty() || variable != nullptr) return why;
  return why + ". Did you mean " + nearest_word(word, "") + "?";
}

Reply apply_command(World& world, std::string_view line) {
  const std::string_view word = take_word(line);
  if (word.empty()) return {};
  if (const ConsoleCommand* command = find_command(word)) return command->run(world, line);
  return Reply::refusal("there is no such command. Did you mean '" + nearest_word(word, "set ") +
                        "'? 'help' lists them");
}

Reply run_command(World& world, std::string_view line) {
  Reply reply = apply_command(world, line);
  if (!reply.text.empty()) print(world, reply.text);
  return reply;
}

void print(World& world, const std::string& line) {
  if (world.environment.print) world.environment.print(line);
  const std::string shown = printf_safe(">> " + line).substr(0, GameMessage::kMaxSize - 1);
  for (const Player& player : world.players()) {
    if (player.is_admin)
      world.send(player, GameMessage(Id::kConsole, shown.size() + 1).copy(0, bytes_of(shown)));
  }
}

}  // namespace relan::babo
