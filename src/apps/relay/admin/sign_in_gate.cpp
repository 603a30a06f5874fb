#include "apps/relay/admin/sign_in_gate.h"

#include "apps/relay/admin/fetch.h"
#include "core/bytes/text.h"

namespace relan::admin {

void SignInGate::handle(server::PlainRequest request, const os::SocketAddress& client,
                        server::HttpHandler::Reply reply) {
  if (request.path == "/admin/api/config" && request.method == "GET")
    return reply(to_http({200, authenticator_.config()}), /*is_authenticated=*/false);
  const auto from_same_address = static_cast<size_t>(std::ranges::count(
      waiting_, network_of(client), [](const Request& other) { return network_of(other.client); }));
  check({std::move(request), client, std::move(reply)},
        /*may_wait=*/waiting_.size() < kMaxWaiting && from_same_address < kMaxWaitingPerAddress);
}

void SignInGate::check(Request request, bool may_wait) {
  const std::string& authorization = request.http.authorization;
  std::optional<std::string> who;
  try {
    who = authenticator_.identify(authorization, request.client, os::clock_now(), may_wait);
  } catch (const ApiError& failure) {
    drops_.add(Drop::kSignInFailed);
    if (failure.status == 401 && equals_ignoring_case(authorization.substr(0, 7), "bearer "))
      context_.log.write("admin, from " + request.client.host() + ": " + printable(failure.what(), 600));
    return request.reply(to_http(refusal(failure.status, failure.what())), /*is_authenticated=*/false);
  } catch (const std::exception& error) {
    return request.reply(to_http(refusal(500, error.what())), /*is_authenticated=*/false);
  }
  if (!who) return wait_for_keys(std::move(request));
  if (worker_.is_full()) {
    drops_.add(Drop::kTooManyRequests);
    return request.reply(to_http(refusal(503, "too many requests wait. Try again")),
                         /*is_authenticated=*/true);
  }
  worker_.handle(std::move(request.http), *who, request.reply);
}

void SignInGate::wait_for_keys(Request request) {
  waiting_.push_back(std::move(request));
  if (waiting_.size() > 1) return;
  const auto fetch = [this] {
    context_.tasks.post(
        [this, keys = ProviderKeys::download(*oidc_, fetch_json)]() mutable { take_keys(std::move(keys)); });
  };
  try {
    fetch_ = std::async(std::launch::async, fetch);
  } catch (const std::system_error& error) {
    take_keys({.error = std::string("no thread can be started: ") + error.what()});
  }
}

void SignInGate::take_keys(ProviderKeys keys) {
  if (std::exchange(last_fetch_error_, keys.error) != keys.error && !keys.error.empty())
    context_.log.write("admin: cannot get the provider's keys: " + printable(keys.error, 600));
  authenticator_.take_keys(std::move(keys), os::clock_now());
  for (Request& request : std::exchange(waiting_, {})) check(std::move(request), /*may_wait=*/false);
}

}  // namespace relan::admin
