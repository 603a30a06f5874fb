#include "apps/relay/admin/admin_worker.h"

#include "core/bytes/text.h"

namespace relan::admin {
namespace {

constexpr Duration kMaintenanceInterval = std::chrono::seconds(1);
constexpr std::string_view kPrefix = "/admin/api/";

}  // namespace

AdminWorker::AdminWorker(const ServerContext& context, AdminStore& store, const AdminOptions& options)
    : context_(context),
      store_(store),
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
  store_.retry();
  if (const std::string lost = store_.unstored(); !lost.empty())
    context_.log.write("admin: " + lost + ". The server is stopping, so they are lost");
}

void AdminWorker::handle(server::PlainRequest request, const std::string& who,
                         const server::HttpHandler::Reply& reply) {
  ++waiting_;
  tasks_.post([this, own = std::move(request), who, reply] {
    if (is_stopping_) return;
    context_.tasks.post([this, reply, text = to_http(answer(own, who))] {
      --waiting_;
      reply(text, /*is_authenticated=*/true);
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
  retry_store();
  if (cluster_)
    attempt([&] { rooms_.dismissals().exchange(cluster_->exchange(bans_, rooms_.node_report())); });
}

void AdminWorker::retry_store() {
  store_.retry();
  const std::string unstored = store_.unstored();
  if (std::exchange(has_unstored_, !unstored.empty()) != !unstored.empty())
    context_.log.write("admin: " + (has_unstored_ ? unstored : "all changes are stored again"));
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

ApiResponse AdminWorker::answer(const server::PlainRequest& request, const std::string& who) {
  const std::string_view path = std::string_view(request.path).substr(kPrefix.size());
  try {
    ApiCall call{context_, store_, bans_, rooms_, request, who};
    return route(routes_, path, call);
  } catch (const ApiError& failure) {
    if (failure.status >= 500) log_once(std::string("admin: ") + failure.what());
    return refusal(failure.status, failure.what());
  } catch (const std::exception& error) {
    return refusal(500, error.what());
  }
}

}  // namespace relan::admin
