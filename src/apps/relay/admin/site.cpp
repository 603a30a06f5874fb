#include "apps/relay/admin/site.h"

#include "apps/relay/admin/sign_in_gate.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::admin {
namespace {

using server::PlainRequest;

constexpr std::array<std::string_view, 4> kProbes{"/healthz", "/readyz", "/version", "/metrics"};
// The path of a room or a game follows.
constexpr std::string_view kLookup = "/healthz/";

std::string plain(const PlainRequest& request, int status, const std::string& text,
                  std::string_view type = "text/plain; charset=utf-8") {
  const std::string_view fields = status == 405 ? "Allow: GET, HEAD\r\n" : "Cache-Control: no-store\r\n";
  return server::response_head(status, type, text.size(), fields) + (request.method == "HEAD" ? "" : text);
}

std::string refuse_clear_text(const PlainRequest& request, const os::SocketAddress& client) {
  std::string text =
      "the admin page and its API are refused over plain HTTP from a public address (" + client.host() +
      "), because anyone on the way could read your token. Use https://: start the server with --tls-cert "
      "and --tls-key, or with --trust-proxy behind a proxy that has TLS. Or connect through a tunnel, such "
      "as 'ssh -L 9000:localhost:9000 SERVER'";
  if (!request.authorization.empty()) text += ". This request carried a token, so replace that token";
  return request.path.starts_with("/admin/api/") ? to_http(refusal(403, text))
                                                 : plain(request, 403, text + "\n");
}

// Returns the Content-Security-Policy. The page connects only to this server and to the OIDC provider.
std::string policy_for(const AuthenticatorOptions& options) {
  const auto issuer = options.oidc ? parse_web_url(options.oidc->issuer) : std::nullopt;
  return "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; base-uri 'none'; "
         "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; "
         "trusted-types 'none'; connect-src 'self'" +
         (issuer ? (issuer->secure ? " https://" : " http://") + issuer->authority() : "");
}

// Returns the store's folder for a server without --data. Returns nothing if the user has no home, or if the
// OS chooses the port, because the next start could not then tell which folder is its own.
std::optional<std::string> default_folder(const os::SocketAddress& address) {
  namespace fs = std::filesystem;
  const auto path_in = [](const char* variable) {
    const char* value = std::getenv(variable);
    return fs::path(value == nullptr ? "" : value);
  };
  fs::path state = path_in("XDG_STATE_HOME");
  if (!state.is_absolute()) state = path_in("HOME") / ".local/state";
  if (!state.is_absolute() || address.port() == 0) return std::nullopt;
  const std::string host = address.is_unspecified() ? "" : address.host() + "-";
  return (state / "relan" / ("serve-" + host + std::to_string(address.port()))).native();
}

// The store makes a missing folder, but would open a database in a read-only one.
void refuse_read_only(const std::string& folder) {
  if (access(folder.c_str(), W_OK) == 0 || errno == ENOENT) return;
  throw AdminStore::Unavailable(folder, {errno, std::generic_category()});
}

}  // namespace

AdminSite::AdminSite(AdminOptions options, const GameModules& games, const os::SocketAddress& address)
    : options_(std::move(options)), games_(games) {
  const bool uses_default = options_.auth.is_on() && !options_.data;
  if (uses_default) options_.data = default_folder(address);
  try {
    if (uses_default && options_.data) refuse_read_only(*options_.data);
    if (options_.has_store()) store_ = std::make_unique<AdminStore>(options_.data, games);
  } catch (const AdminStore::Unavailable& failure) {
    // A folder that the operator did not ask for must not stop the server.
    if (!uses_default) throw;
    folder_failure_ = failure.what();
    options_.data.reset();
    store_ = std::make_unique<AdminStore>(std::nullopt, games);
  }
}

AdminSite::~AdminSite() = default;

void AdminSite::start(os::EventLoop& loop, server::Server& server, server::ServerLog& log) {
  server_ = &server;
  if (!store_) return;
  if (options_.node_name.empty()) {
    std::array<char, 256> host{};
    gethostname(host.data(), host.size() - 1);
    options_.node_name = host.data() + (":" + std::to_string(server.address().port()));
    // Cloned machines and containers often have the same name.
    if (options_.redis) options_.node_name += "-" + to_hex(os::random_bytes<3>());
  }
  options_.node_name = as_utf8(options_.node_name);
  tasks_ = std::make_unique<os::TaskQueue>(loop);
  const ServerContext context{*tasks_, server, games_, log};
  worker_ = std::make_unique<AdminWorker>(context, *store_, options_);
  gate_ = std::make_unique<SignInGate>(context, options_.auth, *worker_, drops_);
  if (!folder_failure_.empty()) log.write(folder_failure_);
  if (options_.auth.is_on())
    log.write(std::string("the admin page is at /admin/") +
              (options_.data ? ", and its data is in " + printable(*options_.data)
                             : ". Without --data, its games and bans end with this process"));
}

bool AdminSite::handles(std::string_view path) const {
  if (path.starts_with(kLookup)) return true;
  return std::ranges::count(kProbes, path) > 0 || path == "/admin" || path.starts_with("/admin/");
}

void AdminSite::handle(PlainRequest request, const os::SocketAddress& client, Reply reply) {
  if (request.path.starts_with(kLookup))
    return reply(answer_lookup(request, client), /*is_authenticated=*/false);
  const bool is_probe = std::ranges::count(kProbes, request.path) > 0;
  if (!is_probe && !options_.auth.is_on())
    return reply(
        plain(request, 404, "the admin page is off. Start the server with --admin-token or --oidc-issuer\n"),
        false);
  if (request.path.starts_with("/admin") && request.is_in_the_clear && client.is_public()) {
    drops_.add(Drop::kInTheClear);
    return reply(refuse_clear_text(request, client), /*is_authenticated=*/false);
  }
  if (request.path.starts_with("/admin/api/"))
    return gate_->handle(std::move(request), client, std::move(reply));
  if (!request.only_reads())
    return reply(plain(request, 405, "that can only be read\n"), /*is_authenticated=*/false);
  reply(is_probe ? answer_probe(request) : answer_page(request), /*is_authenticated=*/false);
}

std::string AdminSite::answer_probe(const PlainRequest& request) const {
  if (request.path == "/healthz") return plain(request, 200, "ok\n");
  if (request.path == "/version") return plain(request, 200, RELAN_VERSION "\n");
  if (request.path == "/readyz")
    return server_->is_draining() ? plain(request, 503, "draining\n") : plain(request, 200, "ready\n");
  return plain(request, 200, metrics(), "text/plain; version=0.0.4; charset=utf-8");
}

std::string AdminSite::answer_lookup(const PlainRequest& request, const os::SocketAddress& peer) const {
  // A proxy names the client of each request that it forwards, and no client may search for rooms.
  if (!server_->is_own_balancer(peer) || !request.forwarded_for.empty())
    return plain(request, 403,
                 "only the load balancer of a relay with --trust-proxy may look up a room. If the balancer "
                 "has a public address, name that address in --trusted-proxies\n");
  const auto age = server_->age_at(request.path.substr(kLookup.size()) + "?" + request.query);
  // haproxy.lua recognises this answer by its text.
  if (!age) return plain(request, 404, "this node has no such room or game\n");
  return plain(request, 200, std::to_string(*age / std::chrono::milliseconds(1)) + "\n");
}

std::string AdminSite::answer_page(const PlainRequest& request) const {
  if (request.path == "/admin") return server::redirect("admin/").head;
  std::vector<server::EmbeddedFile> pages(server::admin_pages().begin(), server::admin_pages().end());
  for (const auto& game : games_) std::ranges::copy(game->pages(), std::back_inserter(pages));
  const auto page = std::ranges::find(pages, request.path, &server::EmbeddedFile::path);
  if (page == pages.end())
    return plain(request, 404, "there is no such page. The admin page is at /admin/\n");
  const server::PageResponse answer = file_response(*page, request, policy_for(options_.auth));
  return answer.head + std::string(text_of(answer.body));
}

}  // namespace relan::admin
