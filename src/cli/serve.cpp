#include "cli/babo/commands.h"
#include "cli/commands.h"
#include "cli/listen.h"
#include "cli/serve_options.h"
#include "os/signals.h"
#include "service/log.h"

namespace relan::cli {
namespace {

constexpr Duration kReportInterval = std::chrono::minutes(1);

std::string reload(service::Server& server, const std::optional<ServeOptions::TlsFiles>& files) {
  if (!files) return "SIGHUP: there is no certificate to load again";
  try {
    server.set_tls(link::TlsContext::for_server(files->chain, files->key));
    return "loaded the certificate again";
  } catch (const std::runtime_error& error) {
    return std::string("kept the old certificate: ") + error.what();
  }
}

// The relay, and the games if there are any.
class Services {
 public:
  Services(os::EventLoop& loop, ServeOptions& options, service::Log& log) {
    if (options.babo.has_anything())
      options.server.service = &babo_.emplace(loop, options.babo, log).host.value();
    server = listen(loop, options.server);
  }
  Services(const Services&) = delete;
  Services& operator=(const Services&) = delete;
  // The games' connections count in the server.
  ~Services() { babo_.reset(); }

  void start_games() {
    if (babo_) babo_->start(*server);
  }

  void run_once() {
    server->run_once();
    if (babo_) babo_->host->run_once();
  }

  void shut_down() {
    server->shut_down();
    if (babo_) babo_->host->shut_down();
  }

  [[nodiscard]] Time next_deadline() const {
    return std::min(server->next_deadline(), babo_ ? babo_->host->next_deadline() : kNever);
  }
  [[nodiscard]] bool idle() const { return server->idle() && (!babo_ || babo_->host->is_idle()); }

  [[nodiscard]] std::string summarize_drops() const {
    const service::Server::Totals totals = server->totals();
    return totals.drops.summary() + totals.room_drops.summary() + (babo_ ? babo_->host->drop_summary() : "");
  }

  std::unique_ptr<service::Server> server;

 private:
  std::optional<BaboHosting> babo_;
};

int run_relay(const Words& words, Dialect dialect) {
  auto options = parse_serve_options(words, dialect);
  if (!options) return 0;
  const auto& tls_files = options->tls_files;
  if (tls_files) options->server.tls = link::TlsContext::for_server(tls_files->chain, tls_files->key);
  if (dialect != Dialect::kGasmRelay) options->server.pages = service::play_pages();
  os::raise_file_limit();
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  const os::SignalReader signals(std::array{SIGINT, SIGTERM, SIGHUP});
  service::Log log;
  options->server.observer = [&log](const room::Relay::Change& change) { log.write(change); };

  os::EventLoop loop;
  Services services(loop, *options, log);
  log.write(std::string("listening on ") + (tls_files ? "wss://" : "ws://") +
            services.server->address().to_string() + "/<room> (max " +
            std::to_string(options->server.limits.max_peers) + " peers per room)");
  services.start_games();

  int stop_requests = 0;
  os::Watch signal_watch(loop, [&](uint32_t) {
    while (const auto signal = signals.next()) {
      if (signal->ssi_signo == SIGHUP) {
        log.write(reload(*services.server, tls_files));
      } else if (++stop_requests == 1) {
        services.shut_down();
      }
    }
  });
  signal_watch.set(signals.fd(), POLLIN);

  std::string drops;
  Time next_report = loop.now() + kReportInterval;
  // A second signal does not wait for the goodbyes.
  while (stop_requests == 0 || (stop_requests == 1 && !services.idle())) {
    loop.wait(std::min(services.next_deadline(), next_report));
    services.run_once();
    if (loop.now() < next_report) continue;
    next_report = loop.now() + kReportInterval;
    const std::string earlier = std::exchange(drops, services.summarize_drops());
    if (drops != earlier) log.write("dropped so far:" + drops);
  }
  drops = services.summarize_drops();
  log.write(drops.empty() ? "stopped" : "stopped; dropped:" + drops);
  return 0;
}

}  // namespace

int serve(const Words& words) { return run_relay(words, Dialect::kRelan); }

int babo_serve(const Words& words) { return run_relay(words, Dialect::kBabo); }

int gasm_relay(const Words& words) { return run_relay(words, Dialect::kGasmRelay); }

}  // namespace relan::cli
