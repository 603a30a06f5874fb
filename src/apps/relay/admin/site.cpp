#include "apps/relay/admin/site.h"

#include <fmt/core.h>

#include "apps/relay/admin/admin_worker.h"

namespace relan::admin {
namespace {

using server::PlainRequest;

constexpr std::array<std::string_view, 4> kProbes{"/healthz", "/readyz", "/version", "/metrics"};

std::string plain(const PlainRequest& request, int status, const std::string& text,
                  std::string_view type = "text/plain; charset=utf-8") {
  const std::string_view fields = status == 405 ? "Allow: GET, HEAD\r\n" : "Cache-Control: no-store\r\n";
  return server::response_head(status, type, text.size(), fields) + (request.method == "HEAD" ? "" : text);
}

// Returns the Content-Security-Policy. The page connects only to this server and to the OIDC provider.
std::string policy_for(const AuthenticatorOptions& options) {
  const auto issuer = options.oidc ? parse_web_url(options.oidc->issuer) : std::nullopt;
  return "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; "
         "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
         "trusted-types 'none'; connect-src 'self'" +
         (issuer ? (issuer->secure ? " https://" : " http://") + issuer->authority() : "");
}

// Builds Prometheus's text format.
class Exposition {
 public:
  void begin(std::string_view name, std::string_view type, std::string_view help) {
    name_ = name;
    text += fmt::format("# HELP relan_{0} {1}.\n# TYPE relan_{0} {2}\n", name, help, type);
  }

  template <typename Value>
  void add(std::string_view suffix, Value value) {
    text += fmt::format("relan_{}{} {}\n", name_, suffix, value);
  }

  void single(std::string_view name, std::string_view help, uint64_t value) {
    begin(name, name.ends_with("_total") ? "counter" : "gauge", help);
    add("", value);
  }

  void histogram(std::string_view name, std::string_view help, const Histogram& times) {
    const auto seconds = [](int64_t microseconds) { return static_cast<double>(microseconds) / 1e6; };
    begin(name, "histogram", help);
    uint64_t count = 0;
    for (size_t i = 0; i < Histogram::kBounds.size(); ++i)
      add(fmt::format(R"(_bucket{{le="{}"}})", seconds(Histogram::kBounds[i])), count += times.buckets[i]);
    add(R"(_bucket{le="+Inf"})", times.count);
    add("_sum", seconds(times.sum.count()));
    add("_count", times.count);
  }

  std::string text;

 private:
  std::string_view name_;
};

}  // namespace

AdminSite::AdminSite(AdminOptions options, const GameModules& games)
    : options_(std::move(options)), games_(games) {
  if (options_.has_store()) store_ = std::make_unique<AdminStore>(options_.data, games);
}

AdminSite::~AdminSite() = default;

void AdminSite::start(os::EventLoop& loop, server::Server& server, server::ServerLog& log) {
  server_ = &server;
  if (!store_) return;
  if (options_.node_name.empty()) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    options_.node_name = host.data() + (":" + std::to_string(server.address().port()));
  }
  options_.node_name = as_utf8(options_.node_name);
  tasks_ = std::make_unique<os::TaskQueue>(loop);
  worker_ = std::make_unique<AdminWorker>(ServerContext{*tasks_, server, games_, log}, *store_, options_);
  if (options_.auth.is_on())
    log.write(std::string("the admin page is at /admin/") +
              (options_.data ? "" : ". Without --data, its games and bans end with this process"));
}

bool AdminSite::handles(std::string_view path) const {
  return std::ranges::count(kProbes, path) > 0 || path == "/admin" || path.starts_with("/admin/") ||
         (path == "/" && options_.auth.is_on());
}

void AdminSite::handle(PlainRequest request, const os::SocketAddress& client, Reply reply) {
  const bool is_probe = std::ranges::count(kProbes, request.path) > 0;
  if (!is_probe && !options_.auth.is_on())
    return reply(
        plain(request, 404, "the admin page is off. Start the server with --admin-token or --oidc-issuer\n"),
        false);
  if (request.path.starts_with("/admin/api/")) return worker_->handle(std::move(request), client, reply);
  if (!request.only_reads()) return reply(plain(request, 405, "that can only be read\n"), false);
  reply(is_probe ? answer_probe(request) : answer_page(request), false);
}

std::string AdminSite::answer_probe(const PlainRequest& request) const {
  if (request.path == "/healthz") return plain(request, 200, "ok\n");
  if (request.path == "/version") return plain(request, 200, RELAN_VERSION "\n");
  if (request.path == "/readyz")
    return server_->is_draining() ? plain(request, 503, "draining\n") : plain(request, 200, "ready\n");
  return plain(request, 200, metrics(), "text/plain; version=0.0.4; charset=utf-8");
}

std::string AdminSite::answer_page(const PlainRequest& request) const {
  if (request.path == "/" || request.path == "/admin") return server::redirect("admin/").head;
  std::vector<server::Page> pages(server::admin_pages().begin(), server::admin_pages().end());
  for (const auto& game : games_) std::ranges::copy(game->pages(), std::back_inserter(pages));
  const auto page = std::ranges::find(pages, request.path, &server::Page::path);
  if (page == pages.end())
    return plain(request, 404, "there is no such page. The admin page is at /admin/\n");
  const server::PageResponse answer = file_response(*page, request, policy_for(options_.auth));
  return answer.head + std::string(text_of(answer.body));
}

std::string AdminSite::metrics() const {
  const server::RelayTotals totals = server_->totals();
  const GameTotals games = totals_of(games_);
  Exposition out;
  out.begin("build_info", "gauge", "The version");
  out.add(R"({version=")" RELAN_VERSION R"("})", 1);
  out.single("draining", "1 after SIGTERM", server_->is_draining() ? 1 : 0);
  out.single("connections", "Open connections of every kind", totals.connections);
  out.single("rooms", "Rooms", totals.rooms);
  out.single("peers", "Members of rooms, those who are away included", totals.members);
  out.single("received_bytes_total", "Bytes from members of rooms", totals.received);
  out.single("sent_bytes_total", "Bytes to members of rooms", totals.sent);
  out.single("resumes_total", "Seats taken back on a new connection", totals.resumes);
  out.histogram("turn_seconds", "From a wake-up of the relay until it has sent all that came of it",
                totals.turn_time);
  out.histogram("queue_delay_seconds", "The wait of messages that could not be sent at once",
                totals.queue_delay);
  out.single("games", games.titles + "games", games.games);
  out.single("players", "Their players", games.players);
  out.histogram("frame_seconds", "The work of one game's frame", games.frame_time);
  out.begin("drops_total", "counter", "Connections, members and messages that were refused or let go");
  const auto drop = [&](std::string_view part, std::string_view reason, uint64_t count) {
    out.add(fmt::format(R"({{part="{}",reason="{}"}})", part, reason), count);
  };
  totals.drops.for_each(std::bind_front(drop, "gate"));
  totals.room_drops.for_each(std::bind_front(drop, "room"));
  for (const auto& [part, reason, count] : games.drops) drop(part, reason, count);
  return std::move(out.text);
}

}  // namespace relan::admin
