#include "apps/relay/admin/admin_worker.h"

#include "apps/relay/admin/fetch.h"

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

constexpr Duration kMaintenanceInterval = std::chrono::seconds(1);
constexpr std::string_view kPrefix = "/admin/api/";
constexpr std::string_view kUnauthenticatedRoute = "config";

ApiResponse refusal(int status, std::string_view text) {
  return {status, json::object{{"error", as_utf8(text)}}};
}

std::string to_http(const ApiResponse& response) {
  const std::string body = response.body.is_null() ? "" : to_text(response.body) + "\n";
  std::string fields = "Cache-Control: no-store\r\n";
  if (response.status == 401) fields += "WWW-Authenticate: Bearer\r\n";
  if (response.status == 429) fields += "Retry-After: 60\r\n";
  return server::response_head(response.status, "application/json", body.size(), fields) + body;
}

}  // namespace

AdminWorker::AdminWorker(const ServerContext& context, AdminStore& store, const AdminOptions& options)
    : context_(context),
      store_(store),
      authenticator_(options.auth, fetch_json),
      bans_(context_, store),
      cluster_(options.redis ? std::make_optional<Cluster>(*options.redis, options.node_name, context.log)
                             : std::nullopt),
      rooms_(context_, store, cluster_ ? &*cluster_ : nullptr, options.node_name) {
  for (const auto& game : context_.games)
    std::ranges::move(game->start_admin(context_, store), std::back_inserter(routes_));
  thread_ = std::thread([this] { run(); });
}

AdminWorker::~AdminWorker() {
  is_stopping_ = true;
  context_.tasks.close();
  tasks_.close();
  tasks_.post([] {});  // never runs: posting only wakes the thread, so that it sees is_stopping_
  thread_.join();
  for (const auto& game : context_.games) attempt([&] { game->save(); });
}

void AdminWorker::handle(server::PlainRequest request, const os::SocketAddress& client,
                         const server::HttpHandler::Reply& reply) {
  if (waiting_ >= kMaxWaiting)
    return reply(to_http(refusal(503, "too many requests wait. Try again")), /*is_authenticated=*/false);
  ++waiting_;
  tasks_.post([this, own = std::move(request), client, reply] {
    if (is_stopping_) return;
    const ApiResponse response = answer(own, client);
    const bool is_authenticated =
        response.status < 300 && own.path.substr(kPrefix.size()) != kUnauthenticatedRoute;
    context_.tasks.post([this, reply, text = to_http(response), is_authenticated] {
      --waiting_;
      reply(text, is_authenticated);
    });
  });
}

void AdminWorker::run() {
  for (Time next = loop_.now(); !is_stopping_; loop_.wait(next)) {
    if (loop_.now() < next) continue;
    run_maintenance();
    next = os::clock_now() + kMaintenanceInterval;
  }
}

void AdminWorker::run_maintenance() {
  attempt([&] { rooms_.take_sample(); });
  for (const auto& game : context_.games) attempt([&] { game->save(); });
  if (!cluster_) return;
  attempt([&] {
    for (const json::object& order : cluster_->exchange(bans_, rooms_.node_report())) rooms_.execute(order);
  });
}

void AdminWorker::attempt(const std::function<void()>& task) {
  try {
    task();
  } catch (const std::future_error&) {
    return;  // the server has stopped
  } catch (const std::exception& error) {
    log_once(error.what());
  }
}

void AdminWorker::log_once(const std::string& text) {
  if (std::exchange(last_error_, text) != text) context_.log.write(printable(text, 600));
}

ApiResponse AdminWorker::answer(const server::PlainRequest& request, const os::SocketAddress& client) {
  const std::string_view path = std::string_view(request.path).substr(kPrefix.size());
  try {
    if (path == kUnauthenticatedRoute && request.method == "GET") return {200, authenticator_.config()};
    const std::string who = authenticator_.identify(request.authorization, client, os::clock_now());
    ApiCall call{context_, store_, bans_, rooms_, request, who};
    return route(routes_, path, call);
  } catch (const ApiError& failure) {
    if (failure.status >= 500) log_once(std::string("admin: ") + failure.what());
    if (failure.status == 401 && !request.authorization.empty())
      context_.log.write("admin, from " + client.host() + ": " + printable(failure.what(), 600));
    return refusal(failure.status, failure.what());
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
}

}  // namespace relan::admin
