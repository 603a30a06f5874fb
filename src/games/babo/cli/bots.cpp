#include <filesystem>
#include <fstream>
#include <iostream>
#include <list>

#include "apps/cli/player.h"
#include "apps/launcher/common/error.h"
#include "games/babo/cli/commands.h"
#include "games/babo/rules/master.h"
#include "games/babo/rules/robot.h"
#include "platform/os/random.h"
#include "platform/os/stop_requests.h"

namespace relan::babo {
namespace {

using State = link::Link::State;
using launcher::Error;

constexpr Duration kListPatience = std::chrono::seconds(10);

// Five bytes that stay the same for a user, since servers ban by them. A bot's number is the sixth.
std::string lasting_mac_prefix() {
  const std::string state = cli::environment("XDG_STATE_HOME");
  const std::filesystem::path folder =
      std::filesystem::path(state.empty() ? cli::environment("HOME") + "/.local/state" : state) / "relan";
  std::string version;
  std::string prefix;
  std::ifstream(folder / "babo-mac") >> version >> prefix;
  if (version == "1" && prefix.size() == 14) return prefix;
  prefix = "02";
  for (const uint8_t& byte : os::random_bytes<4>()) prefix += "-" + to_hex({&byte, 1});
  std::error_code ignored;
  create_directories(folder, ignored);
  std::ofstream(folder / "babo-mac") << "1 " << prefix << "\n";
  return prefix;
}

std::string explain(const link::Link& link, const link::Url& url) {
  const auto& failure = link.failure();
  if (failure && failure->kind != link::Failure::Kind::kLost)
    return "cannot reach " + printable(url.authority()) + ": " + failure->detail +
           ". Check the URL, and that the server runs.";
  return printable(url.authority()) +
         " has closed the connection. The game is full or has stopped, or the password is wrong.";
}

// The first game with a free place.
link::Url ask_master(os::EventLoop& loop, const link::Dialer& dialer, const link::Url& url) {
  const auto link = dialer(url);
  std::optional<int> rows_left;
  bool has_asked = false;
  for (const Time end = os::clock_now() + kListPatience; rows_left.value_or(1) > 0 && loop.now() < end;) {
    loop.wait(std::min(link->next_deadline(), end));
    link->handle_timeout(loop.now());
    while (const auto message = link->receive()) {
      const Packet packet = Packet::parse(*message).value_or(Packet());
      if (packet.id == kListCount) rows_left = Fields(packet.payload).word(0);
      const auto row = packet.id == kListRow ? Row::parse(packet.payload) : std::nullopt;
      if (row) rows_left = rows_left.value_or(1) - 1;
      if (!row || row->players >= row->slots) continue;
      std::cout << "the master lists " << printable(row->name) << " on " << printable(row->map) << ", port "
                << row->port << "\n";
      return {.host = parse_ipv4(row->address) ? row->address : url.host, .port = row->port, .target = "/"};
    }
    if (link->state() == State::kClosed) throw Error(explain(*link, url));
    if (link->state() == State::kOpen && !std::exchange(has_asked, true))
      link->send(framed(Message(kListRequest, 5).text(0, 5, kListVersion)));
    link->flush();
  }
  throw Error("the master lists no game with a free place. Start one, or give a game's own URL.");
}

struct RemoteBot {
  RemoteBot(std::unique_ptr<link::Link> dialled, Client::Identity identity, uint32_t seed)
      : link(std::move(dialled)),
        robot(std::move(identity), [this](const Message& message) { send(message); }, seed) {}

  // A server that does not read gets no more.
  void send(const Message& message) const {
    if (link->has_room()) link->send(framed(message));
  }

  void run(bool is_frame, Time now) {
    link->handle_timeout(now);
    while (const auto message = link->receive()) {
      if (const auto packet = Packet::parse(*message)) robot.client.handle(*packet);
    }
    if (is_frame) robot.run_frame();
    link->flush();
  }

  std::unique_ptr<link::Link> link;
  Robot robot;
};

// Gives whether every bot agreed with the server after every match.
bool play(os::EventLoop& loop, std::list<RemoteBot>& bots, const link::Url& url, size_t matches) {
  const os::StopRequests requests(loop);
  const auto checked = [](const RemoteBot& bot) { return bot.robot.client.matches_checked; };
  const auto disagrees = [](const RemoteBot& bot) { return bot.robot.client.disagreements > 0; };
  size_t ended = 0;
  bool all_play = false;
  for (Time next_frame = os::clock_now(); ended < matches && !os::StopRequests::take();) {
    loop.wait(next_frame);
    const bool is_frame = loop.now() >= next_frame;
    if (is_frame) next_frame = std::max(next_frame + Duration(33334), loop.now());
    for (RemoteBot& bot : bots) {
      bot.run(is_frame, loop.now());
      if (bot.link->state() == State::kClosed) throw Error(explain(*bot.link, url));
    }
    if (!all_play &&
        std::ranges::all_of(bots, [](const RemoteBot& bot) { return bot.robot.client.is_in_game(); })) {
      all_play = true;
      std::cout << bots.size() << " bots have the map " << printable(bots.front().robot.client.map->name)
                << "\n"
                << std::flush;
    }
    if (checked(*std::ranges::min_element(bots, {}, checked)) <= ended) continue;
    const Client& first = bots.front().robot.client;
    std::cout << "match " << ++ended << " has ended, in mode " << static_cast<int>(first.mode) << ": blue "
              << first.scores[0] << ", red " << first.scores[1] << ". "
              << std::ranges::count(bots, false, disagrees) << " of " << bots.size()
              << " bots agree with the server's scores" << "\n"
              << std::flush;
  }
  return std::ranges::none_of(bots, disagrees);
}

}  // namespace

int bots_command(const cli::Words& words) {
  cli::Arguments arguments(
      "relan babo bots URL [OPTIONS]",
      "Plays in the Babo Violent game at URL, and after each match checks the scores against the server's.");
  std::optional<std::string> count;
  std::optional<std::string> matches;
  std::optional<std::string> password;
  std::optional<std::string> ca_file;
  bool is_master = false;
  arguments.option("--count", "N", count, "How many bots, up to 32 (default: 1)");
  arguments.option("--matches", "N", matches, "Leave after this many (default: at Ctrl-C)");
  arguments.option("--password", "WORD", password, "The game's");
  arguments.option("--ca", "FILE", ca_file, "For wss://, trust this PEM certificate instead of the system's");
  arguments.flag("--master", is_master,
                 "URL is a master, as port 10207 and /master always are. Join the first game that it lists");
  const auto positional = arguments.parse(words);
  if (!positional) return 0;
  if (positional->size() != 1) throw cli::UsageError("give one URL, such as ws://127.0.0.1:3333");
  link::Url url = cli::parse_relay_url(positional->front());
  const size_t bot_count = count ? cli::parse_count("--count", *count, {1, kSlots}) : 1;
  const size_t match_count = matches ? cli::parse_count("--matches", *matches, {1, SIZE_MAX}) : SIZE_MAX;

  os::EventLoop loop;
  link::NativeOptions options{.proxy = link::proxy_for(url)};
  if (ca_file) options.tls = link::TlsContext::for_client(ca_file);
  const link::Dialer dialer = link::native_dialer(loop, options);
  if (is_master || url.port == kMasterPort || url.target == "/master") url = ask_master(loop, dialer, url);
  const std::string mac = lasting_mac_prefix();
  std::list<RemoteBot> bots;
  for (uint8_t number = 1; bots.size() < bot_count; ++number) {
    bots.emplace_back(dialer(url),
                      Client::Identity{"bot" + std::to_string(number), password.value_or(""),
                                       mac + "-" + to_hex({&number, 1})},
                      number);
  }
  return launcher::status_for(play(loop, bots, url, match_count) ? 0 : 1);
}

}  // namespace relan::babo
