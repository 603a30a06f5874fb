#include "cli/babo/hosting.h"

#include <csignal>
#include <cstring>

#include "cli/babo/shelf.h"
#include "cli/listen.h"
#include "cli/player.h"
#include "games/babo/rules.h"
#include "games/babo/text.h"
#include "launch/files.h"

namespace relan::cli {
namespace {

constexpr size_t kMaxScript = 64 * kKiB;
constexpr size_t kMaxLine = 4 * kKiB;

uint16_t parse_port(const std::string& option, const std::string& text) {
  return static_cast<uint16_t>(parse_count(option, text, {0, UINT16_MAX}));
}

// Nothing unless it is a file that can be read.
std::optional<std::string> read_script(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) > kMaxScript || access(path.c_str(), R_OK) != 0)
    return std::nullopt;
  const std::string text = launch::read_file(path, kMaxScript);
  if (text.find('\0') != std::string::npos) return std::nullopt;
  return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
}

// Every map takes its turn, and the first that suits the mode begins.
void start_with_any_map(babo::World& world) {
  const babo::Shelf& maps = world.around.maps;
  auto print = std::exchange(world.around.print, {});
  const bool has_rotation = !world.rotation.entries.empty();
  for (size_t i = 0; !world.is_running() && i < (has_rotation ? world.rotation.entries.size() : maps.size());
       ++i)
    start_game(world, has_rotation ? world.rotation.entries[i].map : maps[i]);
  for (const auto& map : maps) {
    if (!has_rotation && !map->spawns.empty()) run_command(world, "addmap " + map->name);
  }
  world.around.print = std::move(print);
}

}  // namespace

void BaboOptions::declare(Arguments& arguments) {
  arguments.collect("--babo", "SCRIPT", scripts,
                    "Run a Babo Violent game that these console commands set up; may be repeated");
  arguments.collect("--command", "LINE", commands,
                    "A console command for every game, before its script; may be repeated");
  arguments.option("--maps", "DIR", maps, "The folder of .bvm files (default: relan's own maps)");
  arguments.option("--port", "PORT", port,
                   "The first game's port, in place of sv_port. The others follow; 0 picks free ones");
  arguments.option("--master-port", "PORT", master_port,
                   "The master's port (default: 10207; 0 picks a free one; or 'none')");
  arguments.flag("--master-register", takes_rows, "Let other servers list their games on this master");
  arguments.option("--report-to", "URL", other_master, "List the games on that master too");
  arguments.option("--netlog", "FILE", netlog, "Write every packet of the games there");
  arguments.option("--seed", "N", seed, "Seed each map's random numbers with this, and not the clock");
}

BaboHosting::BaboHosting(os::EventLoop& loop, const BaboOptions& options, service::Log& log)
    : loop_(loop), options_(options), log_(log), console_(loop, [this](uint32_t) { read_console(); }) {
  if (options.scripts.size() > service::BaboHost::kMaxGames) throw UsageError("--babo takes up to 64 games");
  maps_ = options.maps ? load_shelf(*options.maps, [&](const std::string& line) { log.write(line); })
                       : own_shelf();
  if (options.seed) seed_ = static_cast<uint32_t>(parse_count("--seed", *options.seed, {0, UINT32_MAX}));
  if (options.netlog) {
    const auto file = std::make_shared<os::Fd>(
        open(options.netlog->c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!*file)
      throw std::runtime_error("cannot write '" + printable(*options.netlog) + "': " + std::strerror(errno) +
                               ". Give --netlog a file in a folder of yours.");
    netlog_.emplace([file](ByteView bytes) {
      return write(file->get(), bytes.data(), bytes.size()) == std::ssize(bytes);
    });
  }
  host.emplace(loop, options.takes_rows);
  if (!options.other_master) return;
  const link::Url url = parse_relay_url(*options.other_master);
  host->reporter.emplace(
      link::native_dialer(loop, {.proxy = link::proxy_for(url)}), url,
      [&log](const std::string& line) { log.write(line); }, loop.now());
}

void BaboHosting::start(service::Server& server) {
  std::optional<uint16_t> port =
      options_.port ? std::optional(parse_port("--port", *options_.port)) : std::nullopt;
  if (options_.scripts.empty() && options_.is_asked_for) add_game("main", "", port, server);
  for (const std::filesystem::path path : options_.scripts) {
    const auto script = read_script(path);
    if (script) add_game(path.stem(), *script, port, server);
    if (!script)
      log_.write("cannot read the script '" + printable(path.native()) +
                 "'. Give a text file of up to 64 KiB, not in UTF-16");
    if (port.value_or(0) != 0) ++*port;
  }
  if (host->games.empty() && !options_.takes_rows)
    throw std::runtime_error("no game could be started. The lines above say why.");
  if (options_.master_port != "none") {
    const uint16_t wanted =
        options_.master_port ? parse_port("--master-port", *options_.master_port) : babo::kMasterPort;
    try {
      log_.write("the master is at /master, and on port " +
                 std::to_string(server.open_door(wanted, "master")));
    } catch (const std::system_error& error) {
      log_.write("the master is only at /master: port " + std::to_string(wanted) + ": " +
                 error.code().message() + ". Choose another with --master-port");
    }
  }
  // In the background, a read then fails, and does not stop us. A file cannot be waited for.
  static_cast<void>(std::signal(SIGTTIN, SIG_IGN));
  try {
    console_.set(STDIN_FILENO, POLLIN);
  } catch (const std::system_error&) {
    console_.stop();
  }
}

void BaboHosting::add_game(const std::string& id, const std::string& script, std::optional<uint16_t> port,
                           service::Server& server) {
  const auto say = [&](const std::string& line) { log_.write("babo " + printable(id) + ": " + line); };
  if (!babo::is_plain_name(id) || std::ranges::count(host->games, id, &service::BaboGame::id) > 0)
    return say("not started. Give its script a name of its own, of letters, digits, '-' and '_'");
  service::BaboGame& game = host->games.emplace_back(id, surroundings_for(id), make_tap(), loop_.now());
  for (const std::string& command : options_.commands) run_command(game.world, command);
  run_script(game.world, script);
  if (!game.world.is_running()) start_with_any_map(game.world);
  if (!game.world.is_running()) {
    host->games.pop_back();
    return say("not started, since no map suits its mode. A map needs a spawn point, and for CTF both flags");
  }
  const uint16_t wanted = port.value_or(static_cast<uint16_t>(game.world.vars.port));
  try {
    game.world.vars.port = game.port = server.open_door(wanted, "bv2/" + id);
    say("playing " + game.world.map->name + " at /bv2/" + id + ", and on port " + std::to_string(game.port));
  } catch (const std::system_error& error) {
    say("only at /bv2/" + id + ", and not listed: port " + std::to_string(wanted) + ": " +
        error.code().message() + ". Choose another with --port or sv_port");
  }
}

// "execute NAME" runs NAME.cfg from where the original has it, or from beside the first script.
babo::Surroundings BaboHosting::surroundings_for(const std::string& id) {
  std::vector<std::filesystem::path> folders;
  if (options_.maps) folders.push_back(std::filesystem::path(*options_.maps) / "main" / "LaunchScript");
  if (!options_.scripts.empty())
    folders.push_back(std::filesystem::path(options_.scripts.front()).parent_path());
  return {maps_, [seed = seed_] { return seed.value_or(static_cast<uint32_t>(std::time(nullptr))); },
          [this, id](const std::string& line) {
            log_.write("babo " + id + ": " + printable(babo::without_colours(line), 600));
          },
          [folders](const std::string& name) {
            std::optional<std::string> script;
            for (const auto& folder : folders)
              script = script ? script : read_script(folder / (name + ".cfg"));
            return script;
          }};
}

service::BaboGame::Tap BaboHosting::make_tap() {
  if (!netlog_) return {};
  return [this](bool is_sent, const babo::Packet& packet) {
    const std::string line = std::string("netlog ") + (is_sent ? "send" : "recv") +
                             " type=" + std::to_string(static_cast<int>(packet.id)) +
                             " size=" + std::to_string(packet.payload.size()) +
                             " data=" + to_hex(packet.payload) + "\n";
    if (!netlog_->write(bytes_of(line))) host->games.front().world.drops.add(babo::Drop::kNetlogOverflow);
  };
}

void BaboHosting::read_console() {
  std::array<char, kMaxLine> buffer{};
  const ssize_t size = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (size <= 0) return console_.stop();
  for (const char letter : std::span(buffer).first(static_cast<size_t>(size))) {
    if (letter == '\n') run_line(trim(std::exchange(typed_, {})));
    if (letter != '\n' && typed_.size() < kMaxLine) typed_ += letter;
  }
}

void BaboHosting::run_line(std::string_view line) {
  const std::string_view id = line.starts_with('@') ? babo::take_word(line).substr(1) : "";
  if (!id.empty() && std::ranges::count(host->games, id, &service::BaboGame::id) == 0)
    log_.write("there is no game '" + printable(id) + "'. 'info' shows them");
  for (service::BaboGame& game : host->games) {
    if (id.empty() || id == game.id) run_command(game.world, line);
  }
}

}  // namespace relan::cli
