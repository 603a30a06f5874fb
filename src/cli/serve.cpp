#include <algorithm>

#include "cli/commands.h"
#include "cli/listen.h"
#include "os/signals.h"
#include "service/log.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

std::optional<service::ServerOptions> parse_options(const Words& words) {
  Arguments arguments(
      "relan serve [ADDR:PORT] [OPTIONS]",
      "Runs a relay for any number of rooms (default: 0.0.0.0:9000; port 0 picks a free one).");
  std::optional<std::string> peers;
  std::optional<std::string> clients;
  arguments.option("--max-peers", "N", peers, "Members in one room, 1 to 255 (default: 32)");
  arguments.option("--max-clients", "N", clients, "Connections in all (default: 16384)");
  // gasm-relay takes values only as separate words, and scripts may rely on its exit code.
  for (const std::string& word : words) {
    if (word.starts_with("--") && word.find('=') != std::string::npos) {
      throw UsageError("unknown option '" + printable(word) + "'. Put a space before the value");
    }
  }
  const auto addresses = arguments.parse(words);
  if (!addresses) return std::nullopt;

  service::ServerOptions options;
  if (peers) options.limits.max_peers = std::clamp<size_t>(parse_count("--max-peers", *peers), 1, 255);
  if (clients) options.max_clients = std::max<size_t>(parse_count("--max-clients", *clients), 1);
  options.address = parse_listen_address(addresses->empty() ? kDefaultListenAddress : addresses->back());
  return options;
}

}  // namespace

int serve(const Words& words) {
  auto options = parse_options(words);
  if (!options) return 0;
  os::raise_file_limit();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const os::SignalReader signals(std::array{SIGINT, SIGTERM});
  service::Log log;
  options->observer = [&log](const room::Relay::Change& change) { log.write(change); };

  os::EventLoop loop;
  const auto server = listen(loop, *options);
  log.write("listening on ws://" + server->address().to_string() + "/<room> (max " +
            std::to_string(options->limits.max_peers) + " peers per room)");

  int stop_requests = 0;
  os::Watch signal_watch(loop, [&](uint32_t) {
    while (signals.next()) ++stop_requests;
    server->shut_down();
  });
  signal_watch.set(signals.fd(), EPOLLIN);
  // A second signal does not wait for the goodbyes.
  while (stop_requests == 0 || (stop_requests == 1 && !server->idle())) {
    loop.wait(server->next_deadline());
    server->run_once();
  }
  const std::string drops = server->drops().summary() + server->relay().drops().summary();
  log.write(drops.empty() ? "stopped" : "stopped; dropped:" + drops);
  return 0;
}

}  // namespace relan::cli
