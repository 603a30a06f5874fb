#include "apps/ui/launch_plan.h"

#include "apps/cli/machine.h"
#include "apps/ui/desktop.h"
#include "core/bytes/text.h"

namespace relan::ui {
namespace {

using library::Kind;
using library::path_of;
using library::text_of_path;

std::string require_program(const std::string& name, const std::string& complaint) {
  if (auto path = locate_program(name)) return *path;
  throw std::runtime_error(complaint);
}

// Returns the words that start the game's program, which `game.arguments` then follow.
std::vector<std::string> program_words(const library::Game& game) {
  const bool exists = library::is_file(path_of(game.program));
  const std::string missing = game.title + " is missing: there is no program " + game.program +
                              ". Connect its drive, or install the game again.";
  if (game.kind == Kind::kNative) {
    return {require_program(
        game.program,
        exists ? game.program + " may not be run. Allow that in the file's properties." : missing)};
  }
  if (!exists) throw std::runtime_error(missing);
  if (game.kind == Kind::kDos) return {};
  const std::string wine = game.wine.empty() ? "wine" : game.wine;
  return {require_program(
              wine, game.title + " is a Windows game, and needs " + wine + ". Install Wine, and try again."),
          game.program};
}

bool is_dos_name(const std::filesystem::path& part) {
  const std::string stem = text_of_path(part.stem());
  const std::string extension = text_of_path(part.extension());
  const auto is_allowed = [](char c) {
    return is_letter(c) || is_digit(c) ||
           std::string_view("_-~!#$&'()@^{}").find(c) != std::string_view::npos;
  };
  return stem.size() <= 8 && extension.size() <= 4 && std::ranges::all_of(stem, is_allowed) &&
         std::ranges::all_of(extension.substr(extension.empty() ? 0 : 1), is_allowed);
}

// The working folder becomes drive C, so that its path needs no quotes and no code page.
std::string dos_commands(const library::Game& game, const std::string& folder,
                         const std::vector<std::string>& arguments) {
  const std::filesystem::path inside =
      path_of(game.program).lexically_relative(path_of(folder).lexically_normal());
  if (inside.empty() || *inside.begin() == "..")
    throw std::runtime_error(
        game.title + " is outside its working folder, which is drive C: in DOSBox. Change the folder.");
  std::string commands = "mount c .\nc:\n";
  for (auto part = inside.begin(); part != inside.end(); ++part) {
    if (!is_dos_name(*part))
      throw std::runtime_error("DOS cannot open " + text_of_path(*part) +
                               ". Give it a name of at most 8 letters and digits.");
    const bool is_batch = equals_ignoring_case(text_of_path(part->extension()), ".bat");
    commands += std::next(part) != inside.end() ? "cd " + text_of_path(*part) + "\n"
                                                : (is_batch ? "call " : "") + text_of_path(*part);
  }
  for (const std::string& argument : arguments) commands += " " + argument;
  return commands + "\n";
}

std::string dosbox_program(const std::string& chosen) {
  if (!chosen.empty())
    return require_program(chosen, "there is no DOSBox at " + chosen + ". Correct the path in Settings.");
  if (auto path = find_dosbox()) return *path;
  throw std::runtime_error(
      "DOS games need DOSBox. Install DOSBox, or give its path in Settings, and try again.");
}

// Returns the words that start the server `name`: in the game's Flatpak, beside the game, or from the PATH.
std::vector<std::string> server_words(const Catalog::Entry& entry, const ProcessSpec& client,
                                      std::string_view name) {
  const std::string& app = entry.profile.value().flatpak;
  if (equals_ignoring_case(app, entry.program))
    return {client.words.front(), "run", "--command=" + text_of_path(path_of(name).filename()), app};
  const bool uses_wine = entry.game.kind == Kind::kWindows;
  std::filesystem::path beside = path_of(client.words.at(uses_wine ? 1 : 0)).parent_path() / path_of(name);
  if (uses_wine) {
    if (!library::is_file(beside.replace_extension(".exe"))) return {};
    return {client.words.front(), text_of_path(beside)};
  }
  for (const std::filesystem::path& place : {beside, beside.filename()}) {
    if (const auto path = locate_program(text_of_path(place))) return {*path};
  }
  return {};
}

// A profile may give several names for the server, with '|' between them.
void add_server(LaunchPlan& plan, const Catalog::Entry& entry, const Match& match) {
  const Profile& profile = entry.profile.value();
  const std::vector<std::string> command = expand(profile.server, match);
  std::vector<std::string> words;
  for (std::string_view names = command.front(); words.empty() && !names.empty();)
    words = server_words(entry, plan.game, take_until(names, '|'));
  if (words.empty()) {
    plan.role = players::Role::kPlain;
    plan.note = "relan did not find the game's server, " + command.front() +
                ". Host from the game's own menu, or install that program.";
    return;
  }
  words.insert(words.end(), command.begin() + 1, command.end());
  plan.server = {std::move(words), plan.game.folder, plan.game.environment};
  plan.server_port = profile.server_port;
}

// GOG's DOS games do.
bool brings_own_dosbox(const Catalog::Entry& entry) {
  return entry.program.starts_with("dosbox") ||
         (!entry.game.folder.empty() && library::is_folder(path_of(entry.game.folder) / "dosbox"));
}

}  // namespace

LaunchPlan plan_launch(const Catalog::Entry& entry, const Match& match, const std::string& dosbox) {
  const library::Game& game = entry.game;
  const Profile profile = match.role == players::Role::kPlain ? Profile() : entry.profile.value_or(Profile());
  const bool hosts = match.role == players::Role::kHost;
  LaunchPlan plan{.role = entry.profile ? match.role : players::Role::kPlain};
  plan.game.words = program_words(game);
  plan.game.environment = game.environment;
  // Old games look for their files in the working folder.
  const bool needs_own_folder = game.kind != Kind::kNative || kIsWindows;
  plan.game.folder = game.folder.empty() && needs_own_folder
                         ? text_of_path(path_of(game.program).parent_path())
                         : game.folder;
  if (!plan.game.folder.empty() && !library::is_folder(path_of(plan.game.folder)))
    throw std::runtime_error("the working folder of " + game.title + " is missing: " + plan.game.folder +
                             ". Edit the game.");
  plan.note = hosts ? profile.host_note : profile.join_note;
  if (hosts && !profile.server.empty()) add_server(plan, entry, match);
  std::vector<std::string> arguments = game.arguments;
  if (plan.role != players::Role::kPlain)
    std::ranges::move(expand(hosts ? profile.host : profile.join, match), std::back_inserter(arguments));
  if (game.kind == Kind::kDos) {
    plan.dos_commands =
        to_lower(game.program).ends_with(".conf") ? "" : dos_commands(game, plan.game.folder, arguments);
    plan.dosbox_options = game.dosbox_options;
    plan.game.words = {dosbox_program(dosbox)};
    return plan;
  }
  if (brings_own_dosbox(entry))
    plan.note =
        "This game brings its own DOSBox, which relan does not set up. For IPX, choose Add a game, and pick "
        "the DOS program itself.";
  std::ranges::move(arguments, std::back_inserter(plan.game.words));
  if (game.needs_terminal && !kIsWindows) {
    plan.terminal = find_terminal();
    if (plan.terminal.empty())
      throw std::runtime_error(game.title +
                               " runs in a terminal, and relan found none. Install xterm or Konsole.");
  }
  return plan;
}

// DOSBox runs the commands of its settings files in their order, and takes each setting from the last.
void set_up_dosbox(LaunchPlan& plan, uint16_t port, const std::filesystem::path& files) {
  std::vector<std::string>& words = plan.game.words;
  const auto add_settings = [&](const char* suffix, const std::string& text) {
    const std::filesystem::path file = std::filesystem::path(files) += suffix;
    cli::replace_private_file(file, text);
    words.insert(words.end(), {"-conf", text_of_path(file)});
  };
  words.emplace_back("-userconf");
  add_settings("-connect.conf", "[autoexec]\nipxnet connect 127.0.0.1 " + std::to_string(port) + "\n");
  words.insert(words.end(), plan.dosbox_options.begin(), plan.dosbox_options.end());
  add_settings("-start.conf", "[ipx]\nipx=true\n[autoexec]\n" + plan.dos_commands.value() + "exit\n");
}

}  // namespace relan::ui
