#include "games/babo/cli/hosting.h"

#include <sys/stat.h>

#include <csignal>
#include <cstring>

#include "apps/cli/listen.h"
#include "apps/cli/player.h"
#include "apps/launcher/linux/files.h"
#include "games/babo/cli/map_loader.h"
#include "games/babo/rules/rules.h"
#include "games/babo/rules/text.h"

namespace relan::cli {
namespace {

constexpr size_t kMaxScript = 64 * kKiB;
constexpr size_t kMaxLine = 4 * kKiB;

// Nothing unless it is a file that can be read.
std::optional<std::string> read_script(const std::filesystem::path& path) {
  std::error_code error;
  if (!is_regular_file(path, error) || file_size(path, error) > kMaxScript || access(path.c_str(), R_OK) != 0)
    return std::nullopt;
  const std::string text = launcher::read_file(path, kMaxScript);
  if (text.find('\0') != std::string::npos) return std::nullopt;
  return text.substr(text.starts_with("\uFEFF") ? 3 : 0);
}

}  // namespace

BaboHosting::BaboHosting(os::EventLoop& loop, const BaboOptions& options, server::Log& log)
    : options_(options), log_(log), console_(loop, [this](uint32_t) { read_console(); }) {
  const auto say = [&log](const std::string& line) { log.write(line); };
  if (options.netlog) {
    const auto file = std::make_shared<os::Fd>(
        open(options.netlog->c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR));
    if (!*file)
      throw std::runtime_error("cannot write '" + printable(*options.netlog) + "': " + std::strerror(errno) +
                               ". Give --netlog a file in a folder of yours.");
    if (struct stat about{}; fstat(file->get(), &about) == 0 && S_ISREG(about.st_mode))
      fchmod(file->get(), S_IRUSR | S_IWUSR);
    netlog_.emplace([file](ByteView bytes) {
      return write(file->get(), bytes.data(), bytes.size()) == std::ssize(bytes);
    });
  }
  host.emplace(loop, server::BaboHost::Setup{
                         .maps = options.maps ? load_shelf(*options.maps, say) : own_shelf(),
                         .surroundings = [this](const std::string& id) { return surroundings_for(id); },
                         .tap = make_tap(),
                         .log = say,
                         .max_games = options.max_games,
                         .master_port = options.master_port,
                         .takes_rows = options.takes_rows});
  if (const auto& url = options.other_master)
    host->reporter.emplace(link::native_dialer(loop, {.proxy = link::proxy_for(*url)}), *url, say,
                           loop.now());
}

void BaboHosting::start(server::Server& server) {
  host->attach(server);
  if (!options_.has_anything()) return;
  std::optional<uint16_t> port = options_.port;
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
  host->open_master();
  // In the background, a read then fails, and does not stop us. A file cannot be waited for.
  static_cast<void>(std::signal(SIGTTIN, SIG_IGN));
  try {
    console_.set(STDIN_FILENO, POLLIN);
  } catch (const std::system_error&) {
    console_.stop();
  }
}

void BaboHosting::add_game(const std::string& id, const std::string& script, std::optional<uint16_t> port,
                           server::Server& server) {
  const auto say = [&](const std::string& line) { log_.write("babo " + printable(id) + ": " + line); };
  if (!babo::is_plain_name(id) || host->find(id) != nullptr)
    return say("not started. Give its script a name of its own, of letters, digits, '-' and '_'");
  std::list<server::BaboGame> made = host->make_game(id);
  server::BaboGame& game = made.front();
  for (const std::string& command : options_.commands) run_command(game.world, command);
  run_script(game.world, script);
  if (!game.world.is_running()) game.start();
  if (!game.world.is_running())
    return say("not started, since no map suits its mode. A map needs a spawn point, and for CTF both flags");
  const uint16_t wanted = port.value_or(static_cast<uint16_t>(game.world.vars.port));
  try {
    game.world.vars.port = game.port = server.open_door(wanted, "bv2/" + id);
  } catch (const std::system_error& error) {
    say("only at /bv2/" + id + ", and not listed: port " + std::to_string(wanted) + ": " +
        error.code().message() + ". Choose another with --port or sv_port");
  }
  host->add(std::move(made));
}

// "execute NAME" runs NAME.cfg from where the original has it, or from beside the first script.
babo::Surroundings BaboHosting::surroundings_for(const std::string& id) {
  std::vector<std::filesystem::path> folders;
  if (options_.maps) folders.push_back(std::filesystem::path(*options_.maps) / "main" / "LaunchScript");
  if (!options_.scripts.empty())
    folders.push_back(std::filesystem::path(options_.scripts.front()).parent_path());
  return {{},
          [seed = options_.seed] { return seed.value_or(static_cast<uint32_t>(std::time(nullptr))); },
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

server::BaboGame::Tap BaboHosting::make_tap() {
  if (!netlog_) return {};
  return [this](bool is_sent, const babo::Packet& packet) {
    const std::string line =
        (is_sent ? "netlog send type=" : "netlog recv type=") + std::to_string(static_cast<int>(packet.id)) +
        " size=" + std::to_string(packet.payload.size()) + " data=" + to_hex(packet.payload) + "\n";
    if (!netlog_->write(bytes_of(line))) host->other_drops.add(babo::Drop::kNetlogOverflow);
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
  if (!id.empty() && host->find(id) == nullptr)
    log_.write("there is no game '" + printable(id) + "'. 'info' shows them");
  for (server::BaboGame& game : host->games) {
    if (id.empty() || id == game.id) run_command(game.world, line);
  }
}

}  // namespace relan::cli
