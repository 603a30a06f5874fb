// "relan babo bots": connects computer-controlled players to a Babo Violent server.
#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>

#include "apps/cli/player.h"
#include "apps/launcher/common/error.h"
#include "games/babo/cli/commands.h"
#include "games/babo/rules/bot_client.h"
#include "games/babo/rules/master.h"
#include "platform/os/random.h"
#include "platform/os/stop_requests.h"

namespace relan::babo {
namespace {

using State = link::Link::State;
using launcher::CommandError;

constexpr Duration kListTimeout = std::chrono::seconds(10);

// Returns the first five bytes of the bots' MAC address. A file keeps them, because servers ban by MAC.
std::string persistent_mac_prefix() {
  const std::string state = cli::environment("XDG_STATE_HOME");
  const std::filesystem::path folder =
      std::filesystem::path(state.empty() ? cli::environment("HOME") + "/.local/state" : state) / "relan";
  std::string version;
  std::string prefix;
  std::ifstream(folder / "babo-mac") >> version >> prefix;
  if (version == "1" && prefix.size() == 14) return prefix;
  prefix = "02";  // a locally administered address
  for (const uint8_t& byte : os::random_bytes<4>()) prefix += "-" + to_hex({&byte, 1});
  std::error_code ignored;
  create_directories(folder, ignored);
  std::ofstream(folder / "babo-mac") << "1 " << prefix << "\n";
  return prefix;
}

std::string explain(const link::Link& link, const link::Url& url) {
  const auto& failure = link.failure();
  if (failure && failure->kind != link::Failure::Kind::kLost)
    return "cannot reach " + printable(url.authority()) + ": " + failure->detail + ". " +
           (failure->advice.empty() ? "Check the URL, and that the server runs." : failure->advice);
  return printable(url.authority()) +
         " has closed the connection. The game is full or has stopped, or the password is wrong.";
}

// Asks the master server at `url` for its game list. Returns the URL of the first game with a free slot.
link::Url query_master(os::EventLoop& loop, const link::Dialer& dialer, const link::Url& url) {
  const auto link = dialer(url);
  std::optional<int> rows_left;
  bool has_asked = false;
  for (const Time end = os::clock_now() + kListTimeout; rows_left.value_or(1) > 0 && loop.now() < end;) {
    loop.wait(std::min(link->next_deadline(), end));
    link->handle_timeout(loop.now());
    while (const auto message = link->receive()) {
      const NetFrame packet = NetFrame::parse(*message).value_or(NetFrame());
      if (packet.id == kListCount) rows_left = FieldReader(packet.payload).word(0);
      const auto row = packet.id == kListRow ? ServerRow::parse(packet.payload) : std::nullopt;
      if (row) rows_left = rows_left.value_or(1) - 1;
      if (!row || row->players >= row->slots) continue;
      std::cout << "the master lists " << printable(row->name) << " on " << printable(row->map) << ", port "
                << row->port << "\n";
      return {.host = parse_ipv4(row->address) ? row->address : url.host, .port = row->port, .target = "/"};
    }
    if (link->state() == State::kClosed) throw CommandError(explain(*link, url));
    if (link->state() == State::kOpen && !std::exchange(has_asked, true))
      link->send(framed(GameMessage(kListRequest, 5).text(0, 5, kListVersion)));
    link->flush();
  }
  throw CommandError("the master lists no game with a free place. Start one, or give a game's own URL.");
}

struct RemoteBot {
  RemoteBot(std::unique_ptr<link::Link> dialled, GameClient::Identity identity, uint32_t seed)
      : link(std::move(dialled)),
        player(std::move(identity), [this](const GameMessage& message) { send(message); }, seed) {}

  // Drops the message if the server is not reading.
  void send(const GameMessage& message) const {
    if (link->has_space()) link->send(framed(message));
  }

  void run(bool is_frame, Time now) {
    link->handle_timeout(now);
    while (const auto message = link->receive()) {
      if (const auto packet = NetFrame::parse(*message)) player.client.handle(*packet);
    }
    if (is_frame) player.run_frame();
    link->flush();
  }

  std::unique_ptr<link::Link> link;
  BotClient player;
};

// Returns whether every bot's scores matched the server's after every match.
bool play(os::EventLoop& loop, std::list<RemoteBot>& bots, const link::Url& url, size_t matches) {
  const os::StopRequests requests(loop);
  const auto checked = [](const RemoteBot& bot) { return bot.player.client.matches_checked; };
  const auto is_in_game = [](const RemoteBot& bot) { return bot.player.client.is_in_game(); };
  const GameClient& first = bots.front().player.client;
  const auto disagrees = [](const RemoteBot& bot) { return bot.player.client.disagreements > 0; };
  size_t ended = 0;
  bool all_play = false;
  for (Time next_frame = os::clock_now(); ended < matches && !os::StopRequests::take();) {
    loop.wait(next_frame);
    const bool is_frame = loop.now() >= next_frame;
    if (is_frame) next_frame = std::max(next_frame + Duration(33334), loop.now());  // 30 frames a second
    for (RemoteBot& bot : bots) {
      bot.run(is_frame, loop.now());
      if (bot.link->state() == State::kClosed) throw CommandError(explain(*bot.link, url));
    }
    if (!all_play && std::ranges::all_of(bots, is_in_game)) {
      all_play = true;
      std::cout << bots.size() << " bots have the map " << printable(first.map->name) << "\n" << std::flush;
    }
    if (checked(*std::ranges::min_element(bots, {}, checked)) <= ended) continue;
    std::cout << "match " << ++ended << " has ended, in mode " << static_cast<int>(first.mode) << ": blue "
              << first.scores[0] << ", red " << first.scores[1] << ". "
              << std::ranges::count(bots, false, disagrees) << " of " << bots.size()
              << " bots agree with the server's scores\n"
              << std::flush;
  }
  return std::ranges::none_of(bots, disagrees);
}

}  // namespace

int bots_command(const cli::Words& words) {
  cli::Arguments arguments(
      "relan babo bots URL [OPTIONS]",
      "Connects computer-controlled players to the Babo Violent game at URL. After each match, it checks "
      "the\n"
      "scores that the bots counted against the server's, and it exits with 1 if any differed.");
  arguments.example("relan babo bots ws://127.0.0.1:3333 --count 4", "Add four bots to a local game.");
  std::optional<std::string> count;
  std::optional<std::string> matches;
  std::optional<std::string> password;
  std::optional<std::string> ca_file;
  bool is_master = false;
  arguments.option("--count", "N", count, "Number of bots, up to 32 (default: 1)");
  arguments.option("--matches", "N", matches, "Leave after N matches (default: play until Ctrl-C)");
  arguments.option("--password", "WORD", password, "The game's password");
  arguments.option("--ca", "FILE", ca_file, "For wss://, trust this PEM certificate instead of the system's");
  arguments.flag("--master", is_master,
                 "URL is a game list: join its first open game (implied by port 10207 or /master)");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  if (positional->size() != 1) throw cli::UsageError("give one URL, such as ws://127.0.0.1:3333");
  if (password && password->size() > kMaxPassword) throw cli::UsageError("--password takes up to 15 bytes");
  link::Url url = cli::parse_relay_url(positional->front());
  const size_t bot_count = count ? cli::parse_count("--count", *count, {1, kSlots}) : 1;
  const size_t match_count = matches ? cli::parse_count("--matches", *matches, {1, SIZE_MAX}) : SIZE_MAX;

  os::EventLoop loop;
  link::NativeOptions options{.proxy = link::proxy_for(url)};
  if (ca_file) options.tls = link::TlsContext::for_client(ca_file);
  const link::Dialer dialer = link::native_dialer(loop, options);
  if (is_master || url.port == kMasterPort || url.target == "/master") url = query_master(loop, dialer, url);
  const std::string mac = persistent_mac_prefix();
  std::list<RemoteBot> bots;
  for (uint8_t number = 1; bots.size() < bot_count; ++number) {
    bots.emplace_back(dialer(url),
                      GameClient::Identity{"bot" + std::to_string(number), password.value_or(""),
                                           mac + "-" + to_hex({&number, 1})},
                      number);
  }
  return launcher::exit_status_for(play(loop, bots, url, match_count) ? 0 : 1);
}

}  // namespace relan::babo
