// The commands that run the server: "relan serve" and "gasm-relay".
#include <malloc.h>

#include "apps/cli/linux/serve_options.h"
#include "apps/cli/listen.h"
#include "apps/relay/admin/site.h"
#include "platform/os/signals.h"

namespace relan::cli {
namespace {

constexpr Duration kReportInterval = std::chrono::minutes(1);
// While draining (waiting for matches to end before exit), poll this often: no event marks the end.
constexpr Duration kDrainCheck = std::chrono::milliseconds(50);
// Behind a load balancer, drain at least this long, so that the balancer sees /readyz fail first.
constexpr Duration kMinDrainBehindProxy = std::chrono::seconds(2);

// Starts, runs and shuts down the relay, the games and the admin site.
class ServerProcess : NonCopyable {
 public:
  ServerProcess(os::EventLoop& loop, ServeOptions& options, server::ServerLog& log)
      : loop_(loop), options_(options), log_(log), games_(std::move(options.games)) {
    if (options.server.reserves_paths)
      options.server.site = &site_.emplace(options.admin, games_, options.server.address);
    for (const auto& game : games_) {
      if (auto* service = game->open(loop, log, options.admin.has_store()))
        options.server.services.push_back(service);
    }
    server_ = listen(loop, options.server);
    if (const auto& udp = options.server.udp.address; udp && server_->udp_error() != 0)
      throw cannot_listen(*udp, server_->udp_error(), "UDP ");
  }

  void start() {
    log_.write(std::string("listening on ") + (options_.tls_chain ? "wss://" : "ws://") +
               server_->address().to_string() + "/<room> (max " +
               std::to_string(options_.server.limits.max_peers) + " peers per room)");
    log_udp_port();
    for (const auto& game : games_) game->start(*server_);
    if (site_) site_->start(loop_, *server_, log_);
  }

  void run_once() {
    server_->run_once();
    if (stage_ == Stage::kDraining && (loop_.now() >= grace_ends_ || !must_keep_draining())) shut_down();
  }

  // SIGHUP reloads the certificate. SIGTERM starts draining. Each further SIGTERM or SIGINT skips a stage.
  void handle_signal(uint32_t signal) {
    if (signal == SIGHUP) return log_.write(reload());
    if (stage_ >= Stage::kClosing) {
      stage_ = Stage::kStopped;
    } else if (stage_ == Stage::kServing && signal == SIGTERM && options_.grace > Duration() &&
               (has_matches() || options_.server.trust_proxy)) {
      stage_ = Stage::kDraining;
      grace_ends_ = loop_.now() + options_.grace;
      if (options_.server.trust_proxy) min_drain_ends_ = loop_.now() + kMinDrainBehindProxy;
      server_->drain();
      log_.write("draining: matches have " + std::to_string(options_.grace / std::chrono::seconds(1)) +
                 " s to end. Another signal ends them now");
    } else {
      shut_down();
    }
  }

  [[nodiscard]] Time next_deadline() const {
    return std::min(server_->next_deadline(),
                    stage_ == Stage::kDraining ? loop_.now() + kDrainCheck : kNever);
  }

  [[nodiscard]] bool has_stopped() const {
    return stage_ == Stage::kStopped || (stage_ == Stage::kClosing && server_->idle());
  }

  [[nodiscard]] std::string summarize_drops() const {
    const server::RelayTotals totals = server_->totals();
    std::string text = totals.drops.summary() + totals.room_drops.summary();
    for (const auto& drop : totals_of(games_).drops) {
      if (drop.count > 0) text.append(" ").append(drop.reason).append("=").append(std::to_string(drop.count));
    }
    totals.udp.drops.for_each([&](std::string_view reason, uint64_t count) {
      if (count == 0) return;
      text.append(reason.starts_with("udp_") ? " " : " udp_")
          .append(reason)
          .append("=")
          .append(std::to_string(count));
    });
    return text;
  }

 private:
  enum class Stage : uint8_t { kServing, kDraining, kClosing, kStopped };

  void log_udp_port() {
    if (const auto address = server_->udp_address()) {
      const auto& advertised = options_.server.udp.advertised;
      log_.write("encrypted rooms also use UDP " + address->to_string() +
                 (advertised ? ", advertised as " + os::SocketAddress(*advertised).to_string() : ""));
    } else if (server_->udp_error() != 0) {
      log_.write("warning: cannot use UDP " + server_->address().to_string() + ": " +
                 os::describe(server_->udp_error()) +
                 ". Players behind routers get no direct paths, and their games go over TCP, which lags when "
                 "packets are lost. Free that port, or choose another with --udp ADDR:PORT");
    }
  }

  bool has_matches() { return server_->has_rooms() || totals_of(games_).players > 0; }
  bool must_keep_draining() { return loop_.now() < min_drain_ends_ || has_matches(); }

  void shut_down() {
    stage_ = Stage::kClosing;
    server_->drain();
    server_->shut_down();
  }

  std::string reload() {
    if (!options_.tls_chain) return "SIGHUP: there is no certificate to load again";
    try {
      server_->set_tls(link::TlsContext::for_server(*options_.tls_chain, *options_.tls_key));
      return "loaded the certificate again";
    } catch (const std::runtime_error& error) {
      return std::string("kept the old certificate: ") + error.what();
    }
  }

  os::EventLoop& loop_;
  const ServeOptions& options_;
  server::ServerLog& log_;
  std::unique_ptr<server::Server> server_;
  admin::GameModules games_;  // destroyed before the server, whose counters their connections refer to
  std::optional<admin::AdminSite> site_;  // destroyed first: its thread uses the games and the server
  Stage stage_ = Stage::kServing;
  Time grace_ends_;
  Time min_drain_ends_;
};

int run_relay(const Words& words, const ServeCommand& command, ServeOptions options) {
  if (!parse_serve_options(words, command, options)) return 0;
  if (options.tls_chain)
    options.server.tls = link::TlsContext::for_server(*options.tls_chain, *options.tls_key);
  if (!options.is_gasm_relay) options.server.pages = server::visitor_pages();
  options.server.has_admin_page = options.admin.auth.is_on();
  // A fixed threshold keeps large queues in their own mappings, which grow without a copy and go back to the
  // system.
  mallopt(M_MMAP_THRESHOLD, 128 * kKiB);
  options.server.max_files = os::raise_file_limit();
  // Ignored, so that the write that would raise either signal fails with an error instead.
  for (const int signal : {SIGPIPE, SIGXFSZ}) static_cast<void>(std::signal(signal, SIG_IGN));
  const os::SignalReader signals(std::array{SIGINT, SIGTERM, SIGHUP});
  server::ServerLog log(options.log_format);
  options.server.observer = [&log](const room::Relay::Change& change) { log.write(change); };

  os::EventLoop loop;
  ServerProcess services(loop, options, log);
  services.start();
  os::Watch signal_watch(loop, [&](uint32_t) {
    while (const auto signal = signals.next()) services.handle_signal(signal->ssi_signo);
  });
  signal_watch.set(signals.fd(), POLLIN);

  std::string drops;
  Time next_report = loop.now() + kReportInterval;
  while (!services.has_stopped()) {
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

int serve(const Words& words, const std::vector<GameFactory>& games, const ServeCommand& command) {
  ServeOptions options;
  for (const GameFactory make_game : games) options.games.push_back(make_game());
  return run_relay(words, command, std::move(options));
}

int gasm_relay(const Words& words) { return run_relay(words, {"gasm-relay"}, {.is_gasm_relay = true}); }

}  // namespace relan::cli
