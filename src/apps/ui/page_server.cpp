#include "apps/ui/page_server.h"

#include "apps/ui/embedded.h"
#include "core/crypto/crypto.h"
#include "platform/os/random.h"
#include "platform/os/socket_table.h"

namespace relan::ui {
namespace {

using server::Drop;
using server::HttpRefusal;

constexpr HttpRefusal kWrongHost{403, "use the address that 'relan ui' has printed", Drop::kWrongOrigin};
constexpr HttpRefusal kWrongOrigin{403, "only relan's own page may ask this", Drop::kWrongOrigin};
constexpr HttpRefusal kWrongSecret{403, "this address is out of date. Start relan again", Drop::kWrongToken};
constexpr HttpRefusal kWrongUser{403, "this window belongs to another user", Drop::kWrongToken};
constexpr HttpRefusal kTooManyPages{503, "too many windows are open. Close one", Drop::kTooManyClients};
constexpr HttpRefusal kQuitting{503, "relan is quitting", Drop::kDraining};
constexpr HttpRefusal kNoFile{404, "there is no such file", Drop::kNoSuchPage};
constexpr HttpRefusal kLongHead{431, "the request is too long", Drop::kHeaderTooLarge};

constexpr std::string_view kSocketPath = "/socket?";
constexpr std::string_view kOfferPath = "/offer";
constexpr std::string_view kPagePolicy =
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri "
    "'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types "
    "'none'";
// An icon may be an SVG file with a script.
constexpr std::string_view kIconFields =
    "Cache-Control: private, max-age=86400\r\nCross-Origin-Resource-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox\r\n";

bool is_same_secret(std::string_view given, std::string_view secret) {
  return given.size() == secret.size() && crypto::equal(bytes_of(given), bytes_of(secret));
}

}  // namespace

PageServer::PageServer(os::EventLoop& loop)
    : loop_(loop),
      secret_(to_hex(os::random_bytes<16>())),
      icon_secret_(to_hex(os::random_bytes<16>())),
      listener_(loop, os::SocketAddress(Endpoint{kLoopback}), drops_,
                std::bind_front(&PageServer::admit, this)) {}

void PageServer::admit(os::Fd socket, const os::SocketAddress& peer) {
  // The check of the user finds a socket by its port, which another address of loopback can have too.
  if (peer.ipv4() != kLoopback) return drops_.add(Drop::kWrongOrigin);
  if (clients_.size() >= kMaxClients) {
    drops_.add(Drop::kTooManyHandshakes);
    clients_.erase(std::ranges::find(clients_, PageId{0}, &Client::page));
  }
  Client& client = clients_.emplace_back(std::move(socket), peer.port(), loop_.now() + kRequestTimeout);
  client.watch.emplace(loop_, [this, &client](uint32_t) {
    read(client);
    flush(client);
  });
  client.watch->set(client.socket.get(), POLLIN);
}

void PageServer::read(Client& client) {
  std::array<uint8_t, 16 * kKiB> buffer{};
  const ssize_t size = os::receive(client.socket.get(), buffer);
  if (size == 0 || (size < 0 && !os::try_again(os::last_error()))) client.is_closed = true;
  if (size <= 0 || client.is_answered || client.is_closed) return;
  const MutableBytes input = MutableBytes(buffer).first(static_cast<size_t>(size));
  if (client.page != 0) return read_frames(client, input);
  const size_t searched = client.head.size();
  client.head.append(text_of(input));
  const size_t end = server::head_size(client.head, searched);
  if (end > 0 || client.head.size() > kMaxHead) answer(client, std::string_view(client.head).substr(0, end));
}

void PageServer::read_frames(Client& client, MutableBytes input) {
  using websocket::Opcode;
  while (const auto message = client.decoder.next(input)) {
    if (message->opcode == Opcode::kText) handlers_.message(client.page, text_of(message->payload));
    if (message->opcode == Opcode::kPing) append_frame(client.output, Opcode::kPong, message->payload);
    if (message->opcode == Opcode::kClose) client.is_closed = true;
  }
  if (client.decoder.error() == websocket::CloseCode::kNone) return;
  drops_.add(Drop::kBadRequest);
  client.is_closed = true;
}

void PageServer::answer(Client& client, std::string_view head) {
  const auto request = head.empty() || head.size() > kMaxHead ? kLongHead : server::parse_head(head);
  std::optional<HttpRefusal> refusal;
  if (const auto* upgrade = std::get_if<server::UpgradeRequest>(&request)) {
    refusal = open_page(client, *upgrade);
  } else if (const auto* plain = std::get_if<server::PlainRequest>(&request)) {
    refusal = serve(client, *plain);
  } else {
    refusal = std::get<HttpRefusal>(request);
  }
  client.is_answered = client.page == 0;
  if (!refusal) return;
  drops_.add(refusal->drop);
  client.output.append(bytes_of(server::refusal_response(*refusal)));
}

// A site whose name resolves to 127.0.0.1 sends that name as Host.
std::optional<HttpRefusal> PageServer::check_names(const std::string& host,
                                                   const std::optional<std::string>& origin) const {
  if (host != authority()) return kWrongHost;
  if (origin && *origin != "http://" + authority()) return kWrongOrigin;
  return std::nullopt;
}

// On Linux, other users can read the secret in the browser's command line.
std::optional<HttpRefusal> PageServer::check_secret(const Client& client, std::string_view secret) const {
  if (!is_same_secret(secret, secret_)) return kWrongSecret;
  if (!os::is_own_users_socket(os::Protocol::kTcp, listener_.address().port(), client.port))
    return kWrongUser;
  return std::nullopt;
}

std::optional<HttpRefusal> PageServer::open_page(Client& client, const server::UpgradeRequest& request) {
  if (auto refusal = check_names(request.host, request.origin.value_or(""))) return refusal;
  if (!request.target.starts_with(kSocketPath)) return kNoFile;
  if (auto refusal = check_secret(client, std::string_view(request.target).substr(kSocketPath.size())))
    return refusal;
  if (clients_.size() - static_cast<size_t>(std::ranges::count(clients_, PageId{0}, &Client::page)) >=
      kMaxPages)
    return kTooManyPages;
  client.output.append(bytes_of(server::accept_response(request)));
  client.deadline = kNever;
  client.page = ++last_page_;
  handlers_.opened(client.page);
  return std::nullopt;
}

std::optional<HttpRefusal> PageServer::serve(Client& client, const server::PlainRequest& request) {
  if (auto refusal = check_names(request.host, request.origin)) return refusal;
  if (request.method == "POST" && request.path == kOfferPath) {
    if (auto refusal = check_secret(client, request.authorization)) return refusal;
    Bytes invite(request.query.size() / 2);
    if (!parse_hex(request.query, invite)) return kNoFile;
    if (!handlers_.offered(std::string(text_of(invite)))) return kQuitting;
    client.output.append(bytes_of(server::response_head(204, "", 0)));
    return std::nullopt;
  }
  if (request.method != "GET" || !request.path.starts_with('/')) return kNoFile;
  if (const std::string icons = icon_path(); is_same_secret(request.path.substr(0, icons.size()), icons)) {
    const auto icon = handlers_.icon(request.path.substr(icons.size()));
    client.output.append(bytes_of(
        icon ? server::response_head(200, icon->media_type, icon->bytes.size(), kIconFields) + icon->bytes
             : server::response_head(204, "", 0, kIconFields)));
    return std::nullopt;
  }
  const server::EmbeddedFile* file = server::find_file(server::window_files(), request.path);
  if (file == nullptr) return kNoFile;
  const server::PageResponse response = server::file_response(*file, request, kPagePolicy);
  client.output.append({bytes_of(response.head), response.body});
  return std::nullopt;
}

// The frames are binary, because a browser closes the connection for text that is not UTF-8, as a path may
// be.
void PageServer::send(PageId page, std::string_view message) {
  const auto client = std::ranges::find(clients_, page, &Client::page);
  if (client == clients_.end() || client->is_closed) return;
  append_frame(client->output, websocket::Opcode::kBinary, bytes_of(message));
  flush(*client);
}

void PageServer::flush(Client& client) {
  if (client.is_closed) return client.watch.value().stop();
  os::Send send{client.socket.get(), client.output.view()};
  if (!client.output.empty()) os::send_one(send);
  client.output.consume(send.sent);
  client.output.trim();
  if (client.output.size() > kMaxQueued) drops_.add(Drop::kBadRequest);
  client.is_closed = client.output.empty() ? client.is_answered : client.output.size() > kMaxQueued;
  client.watch.value().set(client.socket.get(), client.output.empty() ? POLLIN : POLLIN | POLLOUT);
}

void PageServer::run(Time now) {
  listener_.handle_timeout(now);
  for (auto client = clients_.begin(); client != clients_.end();) {
    if (now >= client->deadline) drops_.add(Drop::kHandshakeTimeout);
    if (!client->is_closed && now < client->deadline) {
      ++client;
      continue;
    }
    const PageId page = client->page;
    client = clients_.erase(client);
    if (page != 0) handlers_.closed(page);
  }
}

Time PageServer::next_deadline() const {
  Time next = listener_.next_deadline();
  for (const Client& client : clients_) next = std::min(next, client.is_closed ? Time() : client.deadline);
  return next;
}

bool offer_invite(const std::string& url, const std::string& invite) {
  std::string_view secret = url;
  std::string_view start = take_until(secret, '#');
  start.remove_prefix(start.rfind(':') + 1);
  const auto port = parse_decimal(take_until(start, '/'), UINT16_MAX);
  if (!port) return false;
  const os::SocketAddress address(Endpoint{kLoopback, static_cast<uint16_t>(*port)});
  std::string request = "POST " + std::string(kOfferPath) + "?" + to_hex(bytes_of(invite)) +
                        " HTTP/1.1\r\nHost: " + address.to_string() +
                        "\r\nAuthorization: " + std::string(secret) + "\r\n\r\n";
  const os::Fd socket = os::tcp_socket(AF_INET);
  os::connect_to(socket.get(), address);
  os::EventLoop loop;
  os::Watch watch(loop, [](uint32_t) {});
  std::array<uint8_t, 64> reply{};
  for (const Time end = loop.now() + std::chrono::seconds(3); loop.now() < end;) {
    watch.set(socket.get(), request.empty() ? POLLIN : POLLOUT);
    loop.wait(end);
    if (os::take_error(socket.get()) != 0) return false;
    os::Send send{socket.get(), bytes_of(request)};
    if (!request.empty()) os::send_one(send);
    request.erase(0, send.sent);
    if (os::receive(socket.get(), reply) >= 0) return text_of(reply).starts_with("HTTP/1.1 204");
  }
  return false;
}

}  // namespace relan::ui
