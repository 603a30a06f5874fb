#include "support/loopback.h"

#include <netinet/tcp.h>

#include "platform/link/native_link.h"

namespace relan::test {
namespace {

constexpr Duration kRunTimeout = std::chrono::seconds(30);

void record(NativeMember& member, const room::Event& event) {
  if (const auto* data = std::get_if<room::Data>(&event)) {
    member.payloads.push_back(copy(data->payload));
  } else if (const auto* joined = std::get_if<room::Joined>(&event)) {
    member.news.push_back("joined " + std::to_string(joined->member.index));
  } else if (const auto* left = std::get_if<room::Left>(&event)) {
    member.news.push_back("left " + std::to_string(left->index));
  } else if (const auto* presence = std::get_if<room::Presence>(&event)) {
    member.news.push_back((presence->away ? "away " : "back ") + std::to_string(presence->index));
  } else {
    member.news.emplace_back(std::holds_alternative<room::Welcomed>(event) ? "seated" : "unseated");
  }
}

}  // namespace

os::SocketAddress any_loopback_port() { return os::SocketAddress(Endpoint{ipv4(127, 0, 0, 1), 0}); }

RawSocket::RawSocket(os::EventLoop& loop, os::Fd socket)
    : socket_(std::move(socket)), watch_(loop, [this](uint32_t) {
        std::array<char, 16 * kKiB> buffer{};
        const ssize_t size = recv(socket_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
        if (size > 0) {
          received.append(buffer.data(), static_cast<size_t>(size));
        } else if (size == 0 || !os::try_again(errno)) {
          ended = true;
          watch_.stop();
        }
      }) {
  os::set_option(socket_.get(), IPPROTO_TCP, TCP_NODELAY, 1);
  watch_.set(socket_.get(), POLLIN);
}

void RawSocket::send(ByteView bytes) {
  const ssize_t sent = os::check(::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL), "send");
  require(static_cast<size_t>(sent) == bytes.size());
}

void RawSocket::close() {
  watch_.stop();
  socket_.reset();
}

Bytes RawSocket::body() const {
  return has_head() ? copy(bytes_of(received).subspan(received.find("\r\n\r\n") + 4)) : Bytes();
}

void NativeMember::send(room::Class message_class, room::Index to, ByteView payload) {
  require(membership.client().send(message_class, to, {}, payload, os::clock_now()));
}

void Loopback::serve(server::ServerOptions options) {
  server_ = std::make_unique<server::Server>(loop_, std::move(options));
  address_ = server_->address();
}

void Loopback::listen() {
  listener_ = std::make_unique<server::TcpListener>(
      loop_, any_loopback_port(), listener_drops_,
      [this](os::Fd socket, const os::SocketAddress&) { accepted_.emplace_back(loop_, std::move(socket)); });
  address_ = listener_->address();
}

link::Url Loopback::url(std::string target) const {
  return {.host = address_.host(), .port = address_.port(), .target = std::move(target)};
}

RawSocket& Loopback::connect() {
  os::Fd socket(os::check(::socket(address_.family(), SOCK_STREAM | SOCK_CLOEXEC, 0), "make a socket"));
  os::check(::connect(socket.get(), address_.get(), address_.size()), "connect");
  return connected_.emplace_back(loop_, std::move(socket));
}

NativeMember& Loopback::dial(const link::Url& url, const transport::ConnectionOptions& options) {
  return members_.emplace_back(link::native_dialer(loop_), url, options);
}

NativeMember& Loopback::join(std::string target) {
  NativeMember& member = dial(url(std::move(target)));
  require(run_until([&] { return member.membership.state() != transport::RoomConnection::State::kJoining; }));
  return member;
}

bool Loopback::run_until(const std::function<bool()>& condition) {
  const Time end = os::clock_now() + kRunTimeout;
  for (loop_.wait({}); loop_.now() < end;) {
    const Time next = run_once();
    if (condition()) return true;
    loop_.wait(std::min(next, end));
  }
  return false;
}

Time Loopback::run_once() {
  const Time now = loop_.now();
  Time next = kNever;
  if (server_) {
    server_->run_once();
    next = server_->next_deadline();
  }
  for (NativeMember& member : members_) {
    while (const auto event = member.membership.poll_event(now)) record(member, *event);
    member.membership.flush(now);
    next = std::min(next, member.membership.next_deadline());
  }
  return next;
}

std::string upgrade_text(std::string_view target) {
  return std::string("GET ").append(target).append(
      " HTTP/1.1\r\nHost: relay.test\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
      "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ==\r\nSec-WebSocket-Version: 13\r\n\r\n");
}

}  // namespace relan::test
