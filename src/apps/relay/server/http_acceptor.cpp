#include "apps/relay/server/http_acceptor.h"

#include "apps/relay/server/policy.h"
#include "apps/relay/server/service.h"
#include "core/bytes/text.h"

namespace relan::server {
namespace {

constexpr size_t kHttpBufferSize = 32 * kKiB;

constexpr Refusal kTooLarge{431, "Request Header Fields Too Large", "the request is too long",
                            Drop::kHeaderTooLarge};
constexpr Refusal kNoLength{411, "Length Required", "a request's body needs a Content-Length"};
constexpr Refusal kLargeBody{413, "Content Too Large", "a request's body takes up to 64 KiB"};
constexpr Refusal kNotTls{400, "Bad Request", "it speaks only TLS, so its address starts with wss://"};

}  // namespace

struct HttpAcceptor::Caller {
  Caller(HttpAcceptor& gate, os::Fd socket, const os::SocketAddress& from)
      : arrival{.transport = link::StreamSocket(std::move(socket)),
                .tally = ScopedCounter(gate.common_.connections),
                .client = from},
        watch(gate.loop_, [&gate, this](uint32_t) { gate.on_ready(*this); }),
        deadline(gate.loop_.now() + gate.common_.options.handshake_timeout) {}

  Arrival arrival;
  os::Watch watch;
  std::list<Caller>::iterator place;
  Time deadline;
  std::string request;
  ByteQueue output;
  ByteView body;                         // follows the output, and is not copied all at once
  std::optional<PlainRequest> for_site;  // while its body comes
  std::shared_ptr<Caller*> awaited;      // while the site has the request
  bool answered = false;
  bool is_admin = false;
  bool finished = false;  // we have sent everything, and read only to let the client hear it
};

HttpAcceptor::HttpAcceptor(os::EventLoop& loop, SharedState& common, const os::SocketAddress& address,
                           Handler handler, std::string only_path)
    : loop_(loop),
      common_(common),
      handler_(std::move(handler)),
      only_path_(std::move(only_path)),
      tls_(only_path_.empty() ? common.options.tls : std::nullopt),
      buffer_(kHttpBufferSize),
      listener_(loop, address, drops_,
                [this](os::Fd socket, const os::SocketAddress& peer) { admit(std::move(socket), peer); }) {}

HttpAcceptor::~HttpAcceptor() = default;

void HttpAcceptor::handle_timeout() {
  listener_.handle_timeout(loop_.now());
  while (!callers_.empty() && callers_.front().deadline <= loop_.now()) {
    if (!callers_.front().answered) drops_.add(Drop::kHandshakeTimeout);
    hang_up(callers_.front());
  }
}

Time HttpAcceptor::next_deadline() const {
  return std::min(callers_.empty() ? kNever : callers_.front().deadline, listener_.next_deadline());
}

void HttpAcceptor::close() {
  listener_.close();
  while (!callers_.empty()) forget(callers_.front());
}

void HttpAcceptor::admit(os::Fd socket, const os::SocketAddress& peer) {
  const ServerOptions& options = common_.options;
  const size_t clients = common_.connections + common_.detached;
  const bool full = clients >= options.max_clients;
  // A balancer needs an answer, to try another node.
  const size_t heard = options.trust_proxy ? kMaxSpare : std::min(kSparePerHold * common_.holds, kMaxSpare);
  const size_t spare = heard + (options.site != nullptr ? kSpareForSite : 0);
  const bool no_spare = full && clients - options.max_clients >= spare;
  if (no_spare && spares_.empty()) return drops_.add(Drop::kTooManyClients);
  // Behind a proxy, the client's address is not known until the request is.
  if (const auto drop =
          options.trust_proxy ? std::nullopt : common_.addresses.begin_handshake(peer, loop_.now())) {
    return drops_.add(*drop);
  }
  // Idle callers must not be able to keep the spare places from members.
  if (no_spare) {
    drops_.add(Drop::kTooManyClients);
    forget(*spares_.front());
  }
  Caller& caller = callers_.emplace_back(*this, std::move(socket), peer);
  caller.place = std::prev(callers_.end());
  caller.arrival.only_to_resume = full;
  if (full) spares_.push_back(&caller);
  try {
    caller.watch.set(caller.arrival.transport.fd(), POLLIN);
  } catch (const std::system_error&) {
    drops_.add(Drop::kOutOfFiles);
    forget(caller);
  }
}

void HttpAcceptor::on_ready(Caller& caller) {
  link::StreamSocket& transport = caller.arrival.transport;
  if (tls_ && transport.tls() == nullptr && !caller.answered && !start_tls(caller)) return;
  const link::StreamSocket::Input input = transport.receive(buffer_);
  if (caller.for_site) {
    read_body(caller, input.bytes);
  } else if (!caller.answered && !caller.awaited && !transport.tls_failed() && !input.bytes.empty() &&
             !read_request(caller, input.bytes)) {
    return;
  }
  flush(caller);
  if (!input.ended) return;
  if (transport.tls_failed()) drops_.add(Drop::kTlsFailed);
  hang_up(caller);
}

// Gives false while there is no first byte to go by.
bool HttpAcceptor::start_tls(Caller& caller) {
  link::StreamSocket& transport = caller.arrival.transport;
  uint8_t first = 0;
  if (os::receive(transport.fd(), {&first, 1}, MSG_PEEK) < 0 && os::try_again(os::last_error())) return false;
  if (is_letter(static_cast<char>(first))) {
    refuse(caller, kNotTls);
  } else {
    transport.start_tls(std::make_unique<link::TlsSession>(tls_.value()));
  }
  return true;
}

bool HttpAcceptor::read_request(Caller& caller, ByteView input) {
  const ServerOptions& options = common_.options;
  const size_t earlier = caller.request.size();
  caller.request.append(text_of(input.first(std::min(input.size(), options.max_header - earlier))));
  const size_t size = head_size(caller.request, earlier);
  if (size == 0) {
    if (caller.request.size() == options.max_header) refuse(caller, kTooLarge);
    return true;
  }
  auto parsed = parse_head(std::string_view(caller.request).substr(0, size));
  const ByteView rest = input.subspan(size - earlier);
  if (auto* plain = std::get_if<PlainRequest>(&parsed)) {
    serve(caller, std::move(*plain), rest);
    return true;
  }
  // Its spare place was for the site.
  if (caller.arrival.only_to_resume && common_.holds == 0 && !options.trust_proxy) {
    drops_.add(Drop::kTooManyClients);
    forget(caller);
    return false;
  }
  auto* upgrade = std::get_if<UpgradeRequest>(&parsed);
  // No proxy stands before such a port, so the header would be the client's own.
  if (upgrade != nullptr && !only_path_.empty())
    *upgrade = {only_path_, upgrade->key, upgrade->origin, {}, upgrade->host};
  auto verdict = upgrade != nullptr ? judge(*upgrade, options) : std::get<Refusal>(parsed);
  Arrival& arrival = caller.arrival;
  if (upgrade != nullptr && options.trust_proxy) {
    arrival.client = forwarded_client(upgrade->forwarded_for).value_or(arrival.client);
  }
  if (const auto* refusal = std::get_if<Refusal>(&verdict)) {
    if (upgrade != nullptr && options.trust_proxy) common_.addresses.count(arrival.client, loop_.now());
    refuse(caller, *refusal);
    return true;
  }

  arrival.request = std::get<room::JoinRequest>(std::move(verdict));
  arrival.response = accept_response(std::get<UpgradeRequest>(parsed));
  arrival.input.assign(rest.begin(), rest.end());
  caller.watch.stop();
  Arrival leaving = std::move(arrival);
  forget(caller);
  handler_(std::move(leaving));
  return false;
}

void HttpAcceptor::serve(Caller& caller, PlainRequest request, ByteView rest) {
  if (const HttpHandler* site = common_.options.site;
      site != nullptr && only_path_.empty() && site->answers(request.path)) {
    if (!request.body_size) return refuse(caller, kNoLength);
    if (*request.body_size > HttpHandler::kMaxBody) return refuse(caller, kLargeBody);
    if (request.expects_continue) caller.output.append(bytes_of("HTTP/1.1 100 Continue\r\n\r\n"));
    caller.for_site = std::move(request);
    return read_body(caller, rest);
  }
  const auto result = answer(request, common_.options);
  if (const auto* refusal = std::get_if<Refusal>(&result)) return refuse(caller, *refusal);
  caller.output.append(bytes_of(std::get<Answer>(result).head));
  caller.body = std::get<Answer>(result).body;
  caller.answered = true;
}

void HttpAcceptor::read_body(Caller& caller, ByteView input) {
  PlainRequest& request = caller.for_site.value();
  request.body.append(text_of(input).substr(0, request.body_size.value() - request.body.size()));
  if (request.body.size() < request.body_size) return;
  const auto forwarded = common_.options.trust_proxy ? forwarded_client(request.forwarded_for) : std::nullopt;
  caller.awaited = std::make_shared<Caller*>(&caller);
  const auto reply = [this, weak = std::weak_ptr(caller.awaited)](const std::string& response,
                                                                  bool is_for_admin) {
    const auto waiting = weak.lock();
    if (!waiting) return;
    (*waiting)->output.append(bytes_of(response));
    (*waiting)->answered = true;
    (*waiting)->is_admin = is_for_admin;
    flush(**waiting);
  };
  common_.options.site->handle(std::exchange(caller.for_site, std::nullopt).value(),
                               forwarded.value_or(caller.arrival.client), reply);
}

void HttpAcceptor::refuse(Caller& caller, const Refusal& refusal) {
  drops_.add(refusal.drop);
  caller.output.append(bytes_of(refusal_response(refusal)));
  caller.answered = true;
}

void HttpAcceptor::flush(Caller& caller) {
  link::StreamSocket& transport = caller.arrival.transport;
  if (!caller.body.empty() && caller.output.size() < kHttpBufferSize) {
    const size_t size = std::min(caller.body.size(), kHttpBufferSize - caller.output.size());
    caller.output.append(caller.body.first(size));
    caller.body = caller.body.subspan(size);
  }
  const bool done = transport.send(caller.output) && caller.output.empty() && caller.body.empty();
  caller.watch.set(transport.fd(), done ? POLLIN : POLLIN | POLLOUT);
  if (done && caller.answered && !std::exchange(caller.finished, true)) transport.finish();
}

// A connection that reaches a shard is counted there, where it is known whether it resumes.
void HttpAcceptor::hang_up(Caller& caller) {
  if (!common_.options.trust_proxy && !caller.is_admin)
    common_.addresses.count(caller.arrival.client, loop_.now());
  forget(caller);
}

void HttpAcceptor::forget(Caller& caller) {
  if (!common_.options.trust_proxy) common_.addresses.end_handshake(caller.arrival.client);
  if (caller.arrival.only_to_resume) std::erase(spares_, &caller);
  callers_.erase(caller.place);
}

}  // namespace relan::server
