#include "apps/relay/server/http_acceptor.h"

#include "apps/relay/server/policy.h"
#include "apps/relay/server/service.h"
#include "core/bytes/text.h"
#include "platform/link/handshake.h"

namespace relan::server {
namespace {

constexpr size_t kHttpBufferSize = 32 * kKiB;

constexpr HttpRefusal kTooLarge{431, "the request is too long", Drop::kHeaderTooLarge};
constexpr HttpRefusal kNoLength{411, "a request's body needs a Content-Length"};
constexpr HttpRefusal kLargeBody{413, "a request's body takes up to 64 KiB"};
constexpr HttpRefusal kNoPages{404, "it serves no pages", Drop::kNoSuchPage};
constexpr HttpRefusal kNotTls{400, link::kOnlyTls};

}  // namespace

struct HttpAcceptor::Client {
  Client(HttpAcceptor& acceptor, os::Fd socket, const os::SocketAddress& from)
      : pending{link::StreamSocket(std::move(socket)), ScopedCounter(acceptor.shared_.connections), from},
        // Behind a proxy, the client's address is unknown until the request arrives.
        is_proxied(acceptor.is_proxy(from)),
        key(is_proxied ? std::nullopt : share_key(from)),
        watch(acceptor.thread_.time_shares, key, [&acceptor, this](uint32_t) { acceptor.on_ready(*this); }),
        deadline(acceptor.loop_.now() + acceptor.shared_.options.handshake_timeout) {}

  void respond(std::string_view response) {
    output.append(bytes_of(response));
    answered = true;
  }

  PendingUpgrade pending;
  bool is_proxied;
  ShareKey key;
  TimeShares::Watch watch;
  std::list<Client>::iterator place;  // in clients_
  Time deadline;
  std::string request;
  ByteQueue output;
  ByteView body;                         // static data, copied to `output` in pieces
  std::optional<PlainRequest> for_site;  // set while the request's body is arriving
  std::shared_ptr<Client*> awaited;      // set once the site has the request; the reply holds a weak_ptr
  bool answered = false;
  bool is_authenticated = false;
  bool finished = false;  // half-closed; still read so that a reset cannot discard the response
};

HttpAcceptor::HttpAcceptor(MainThread& thread, SharedState& shared, const os::SocketAddress& address,
                           Handler handler, std::string only_path)
    : thread_(thread),
      shared_(shared),
      handler_(std::move(handler)),
      only_path_(std::move(only_path)),
      tls_(only_path_.empty() ? shared.options.tls : std::nullopt),
      buffer_(kHttpBufferSize),
      listener_(loop_, address, drops_,
                [this](os::Fd socket, const os::SocketAddress& peer) { admit(std::move(socket), peer); }) {}

HttpAcceptor::~HttpAcceptor() = default;

void HttpAcceptor::handle_timeout() {
  listener_.handle_timeout(loop_.now());
  while (!clients_.empty() && clients_.front().deadline <= loop_.now()) {
    if (!clients_.front().answered) drops_.add(Drop::kHandshakeTimeout);
    close_client(clients_.front());
  }
}

Time HttpAcceptor::next_deadline() const {
  return std::min(clients_.empty() ? kNever : clients_.front().deadline, listener_.next_deadline());
}

void HttpAcceptor::close() {
  listener_.close();
  while (!clients_.empty()) remove(clients_.front());
}

// No proxy is in front of a service's own port, where a client could forge X-Forwarded-For.
bool HttpAcceptor::is_proxy(const os::SocketAddress& peer) const {
  return only_path_.empty() && is_trusted_proxy(peer, shared_.options);
}

void HttpAcceptor::admit(os::Fd socket, os::SocketAddress peer) {
  const auto& client_behind = shared_.options.client_behind;
  if (const auto behind = client_behind ? client_behind(peer.endpoint()) : std::nullopt)
    peer = os::SocketAddress(*behind);
  if (!is_proxy(peer) && shared_.addresses.is_shut_out(peer, loop_.now()))
    return drops_.add(Drop::kTooManyConnects);
  Client& client = clients_.emplace_back(*this, std::move(socket), peer);
  client.place = std::prev(clients_.end());
  claim_place(client, client.key);
  try {
    client.watch.set(client.pending.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    drops_.add(Drop::kOutOfFiles);
    remove(client);
  }
}

void HttpAcceptor::claim_place(Client& client, const ShareKey& address) {
  client.pending.claim.reset();
  client.pending.claim = shared_.unproven.claim(address).claim;
  client.pending.claim->on_revoked(thread_.tasks, [this, &client] {
    drops_.add(Drop::kTooManyHandshakes);
    close_client(client);
  });
}

// Behind a proxy, charges the connection to the address that the proxy has named.
void HttpAcceptor::identify(Client& client, std::string_view forwarded_for) {
  if (!client.is_proxied) return;
  client.pending.address = client_address(client.pending.address, forwarded_for, shared_.options);
  // The proxy's own health checks name no client, and are not limited.
  if (!forwarded_for.empty()) client.key = share_key(client.pending.address);
  claim_place(client, client.key);
}

void HttpAcceptor::on_ready(Client& client) {
  link::StreamSocket& transport = client.pending.transport;
  if (tls_ && transport.tls() == nullptr && !client.answered && !start_tls(client)) return;
  const link::StreamSocket::Input input = transport.receive(buffer_);
  if (client.for_site) {
    read_body(client, input.bytes);
  } else if (!client.answered && !client.awaited && !transport.tls_failed() && !input.bytes.empty() &&
             !read_request(client, input.bytes)) {
    return;
  }
  flush(client);
  if (!input.ended) return;
  if (transport.tls_failed()) drops_.add(Drop::kTlsFailed);
  close_client(client);
}

// Returns false until the first byte has arrived, which tells TLS from plain HTTP.
bool HttpAcceptor::start_tls(Client& client) {
  link::StreamSocket& transport = client.pending.transport;
  uint8_t first = 0;
  if (os::receive(transport.fd(), {&first, 1}, MSG_PEEK) < 0 && os::try_again(os::last_error())) return false;
  if (is_letter(static_cast<char>(first))) {
    refuse(client, kNotTls);
  } else {
    transport.start_tls(std::make_unique<link::TlsSession>(tls_.value()));
  }
  return true;
}

bool HttpAcceptor::read_request(Client& client, ByteView input) {
  const ServerOptions& options = shared_.options;
  const size_t earlier = client.request.size();
  client.request.append(text_of(input.first(std::min(input.size(), options.max_header - earlier))));
  const size_t size = head_size(client.request, earlier);
  if (size == 0) {
    if (client.request.size() == options.max_header) refuse(client, kTooLarge);
    return true;
  }
  auto parsed = parse_head(std::string_view(client.request).substr(0, size));
  const ByteView rest = input.subspan(size - earlier);
  if (auto* plain = std::get_if<PlainRequest>(&parsed)) {
    identify(client, plain->forwarded_for);
    serve(client, std::move(*plain), rest);
    return true;
  }
  auto* upgrade = std::get_if<UpgradeRequest>(&parsed);
  if (upgrade != nullptr && !only_path_.empty()) upgrade->target = only_path_;
  auto result = upgrade != nullptr ? check_policy(*upgrade, options) : std::get<HttpRefusal>(parsed);
  PendingUpgrade& pending = client.pending;
  if (upgrade != nullptr) identify(client, upgrade->forwarded_for);
  if (const auto* refusal = std::get_if<HttpRefusal>(&result)) {
    refuse(client, *refusal);
    return true;
  }

  pending.request = std::get<room::JoinRequest>(std::move(result));
  pending.may_create = may_create_room(std::get<UpgradeRequest>(parsed).target);
  pending.response = accept_response(std::get<UpgradeRequest>(parsed));
  pending.input.assign(rest.begin(), rest.end());
  client.watch.stop();
  pending.claim->disown();
  PendingUpgrade leaving = std::move(pending);
  remove(client);
  handler_(std::move(leaving));
  return false;
}

void HttpAcceptor::serve(Client& client, PlainRequest request, ByteView rest) {
  if (shared_.options.only_room) return refuse(client, kNoPages);
  // Without a proxy, admit() has closed such a connection already.
  if (client.key && shared_.addresses.is_shut_out(client.pending.address, loop_.now()))
    return refuse(client, kTooManyConnects);
  if (const HttpHandler* site = shared_.options.site;
      site != nullptr && only_path_.empty() && site->handles(request.path)) {
    if (!request.body_size) return refuse(client, kNoLength);
    if (*request.body_size > HttpHandler::kMaxBody) return refuse(client, kLargeBody);
    if (request.expects_continue) client.output.append(bytes_of("HTTP/1.1 100 Continue\r\n\r\n"));
    client.for_site = std::move(request);
    return read_body(client, rest);
  }
  const auto result = serve_page(request, shared_.options);
  if (const auto* refusal = std::get_if<HttpRefusal>(&result)) return refuse(client, *refusal);
  client.respond(std::get<PageResponse>(result).head);
  client.body = std::get<PageResponse>(result).body;
}

void HttpAcceptor::read_body(Client& client, ByteView input) {
  PlainRequest& request = client.for_site.value();
  request.body.append(text_of(input).substr(0, request.body_size.value() - request.body.size()));
  if (request.body.size() < request.body_size) return;
  // With several proxies, the first entry of X-Forwarded-Proto is the client's.
  std::string_view schemes = request.forwarded_proto;
  const bool is_forwarded = client.is_proxied && !(schemes.empty() && request.forwarded_for.empty());
  request.is_in_the_clear = is_forwarded ? equals_ignoring_case(trim(take_until(schemes, ',')), "http")
                                         : client.pending.transport.tls() == nullptr;
  client.awaited = std::make_shared<Client*>(&client);
  const auto reply = [this, weak = std::weak_ptr(client.awaited)](const std::string& response,
                                                                  bool is_authenticated) {
    const auto waiting = weak.lock();
    if (!waiting) return;
    (*waiting)->respond(response);
    (*waiting)->is_authenticated = is_authenticated;
    flush(**waiting);
  };
  shared_.options.site->handle(std::exchange(client.for_site, std::nullopt).value(), client.pending.address,
                               reply);
}

void HttpAcceptor::refuse(Client& client, const HttpRefusal& refusal) {
  drops_.add(refusal.drop);
  if (!shared_.options.only_room) return client.respond(refusal_response(refusal));
  client.respond("HTTP/1.1 404 Not Found\r\n" + std::string(link::kBareHeaders) + "\r\n\r\n");
}

void HttpAcceptor::flush(Client& client) {
  link::StreamSocket& transport = client.pending.transport;
  if (!client.body.empty() && client.output.size() < kHttpBufferSize) {
    const size_t size = std::min(client.body.size(), kHttpBufferSize - client.output.size());
    client.output.append(client.body.first(size));
    client.body = client.body.subspan(size);
  }
  const bool done = transport.send(client.output) && client.output.empty() && client.body.empty();
  client.watch.set(transport.fd(), done ? POLLIN : POLLIN | POLLOUT);
  if (done && client.answered && !std::exchange(client.finished, true)) transport.finish();
}

// Counts the connection against its address. Upgrades are counted by the shard, which can exempt a resume.
void HttpAcceptor::close_client(Client& client) {
  if (client.key && !client.is_authenticated) shared_.addresses.count(client.pending.address, loop_.now());
  remove(client);
}

void HttpAcceptor::remove(Client& client) { clients_.erase(client.place); }

}  // namespace relan::server
