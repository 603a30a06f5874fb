#pragma once

#include <future>

#include "apps/relay/admin/admin_worker.h"
#include "apps/relay/admin/authenticator.h"
#include "apps/relay/admin/drops.h"

namespace relan::admin {

// Authenticates API requests on the server's thread, and passes only admins' requests to the AdminWorker, so
// that strangers cannot fill its queue. The provider's keys are fetched on a thread of their own.
class SignInGate : NonCopyable {
 public:
  // Requests that wait for the provider's keys. Further requests are checked against the cached keys.
  static constexpr size_t kMaxWaiting = 256;
  static constexpr size_t kMaxWaitingPerAddress = 16;

  SignInGate(const ServerContext& context, const AuthenticatorOptions& options, AdminWorker& worker,
             Drops& drops)
      : context_(context), oidc_(options.oidc), authenticator_(options), worker_(worker), drops_(drops) {}

  // Handles a request below /admin/api/.
  void handle(server::PlainRequest request, const os::SocketAddress& client,
              server::HttpHandler::Reply reply);

 private:
  struct Request {
    server::PlainRequest http;
    os::SocketAddress client;
    server::HttpHandler::Reply reply;
  };

  void check(Request request, bool may_wait);
  void wait_for_keys(Request request);
  void take_keys(ProviderKeys keys);

  const ServerContext context_;
  const std::optional<OidcOptions> oidc_;
  Authenticator authenticator_;
  AdminWorker& worker_;
  Drops& drops_;
  std::vector<Request> waiting_;  // not empty while a fetch runs
  std::string last_fetch_error_;
  std::future<void> fetch_;  // last, because its destructor waits for the thread
};

}  // namespace relan::admin
