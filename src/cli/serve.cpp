#include "cli/commands.h"
#include "cli/listen.h"
#include "cli/serve_options.h"
#include "os/signals.h"
#include "service/log.h"

namespace relan::cli {
namespace {

constexpr Duration kReportInterval = std::chrono::minutes(1);

std::string summarize_drops(service::Server& server) {
  const service::Server::Totals totals = server.totals();
  return totals.drops.summary() + totals.room_drops.summary();
}

std::string reload(service::Server& server, const std::optional<ServeOptions::TlsFiles>& files) {
  if (!files) return "SIGHUP: there is no certificate to load again";
  try {
    server.set_tls(link::TlsContext::for_server(files->chain, files->key));
    return "loaded the certificate again";
  } catch (const std::runtime_error& error) {
    return std::string("kept the old certificate: ") + error.what();
  }
}

int run_relay(const Words& words, Dialect dialect) {
  auto options = parse_serve_options(words, dialect);
  if (!options) return 0;
  const auto& tls_files = options->tls_files;
  if (tls_files) options->server.tls = link::TlsContext::for_server(tls_files->chain, tls_files->key);
  if (dialect == Dialect::kRelan) options->server.pages = service::play_pages();
  os::raise_file_limit();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const os::SignalReader signals(std::array{SIGINT, SIGTERM, SIGHUP});
  service::Log log;
  options->server.observer = [&log](const room::Relay::Change& change) { log.write(change); };

  os::EventLoop loop;
  const auto server = listen(loop, options->server);
  log.write(std::string("listening on ") + (tls_files ? "wss://" : "ws://") + server->address().to_string() +
            "/<room> (max " + std::to_string(options->server.limits.max_peers) + " peers per room)");

  int stop_requests = 0;
  os::Watch signal_watch(loop, [&](uint32_t) {
    while (const auto signal = signals.next()) {
      if (signal->ssi_signo == SIGHUP) {
        log.write(reload(*server, tls_files));
      } else if (++stop_requests == 1) {
        server->shut_down();
      }
    }
  });
  signal_watch.set(signals.fd(), POLLIN);

  std::string drops;
  Time next_report = loop.now() + kReportInterval;
  // A second signal does not wait for the goodbyes.
  while (stop_requests == 0 || (stop_requests == 1 && !server->idle())) {
    loop.wait(std::min(server->next_deadline(), next_report));
    server->run_once();
    if (loop.now() < next_report) continue;
    next_report = loop.now() + kReportInterval;
    const std::string earlier = std::exchange(drops, summarize_drops(*server));
    if (drops != earlier) log.write("dropped so far:" + drops);
  }
  drops = summarize_drops(*server);
  log.write(drops.empty() ? "stopped" : "stopped; dropped:" + drops);
  return 0;
}

}  // namespace

int serve(const Words& words) { return run_relay(words, Dialect::kRelan); }

int gasm_relay(const Words& words) { return run_relay(words, Dialect::kGasmRelay); }

}  // namespace relan::cli
