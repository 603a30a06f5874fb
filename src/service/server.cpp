#include "service/server.h"

#include "os/random.h"

namespace relan::service {
namespace {

constexpr size_t kReadSize = 128 * kKiB;
constexpr size_t kWriteSize = 64 * kKiB;

constexpr Refusal kTooLarge{431, "Request Header Fields Too Large", "the request is too long"};
constexpr Refusal kReserved{404, "Not Found", "that path is reserved and cannot be a room"};
constexpr Refusal kOtherRoom{404, "Not Found",
                             "it has no such room, so the invite is mistyped or from an earlier game"};

}  // namespace

struct Server::Connection : room::Port {
  Connection(Server& server, os::Fd accepted)
      : Port(server.options_.limits.max_message),
        socket(std::move(accepted)),
        watch(server.loop_, [&server, this](uint32_t events) { server.on_ready(*this, events); }),
        deadline(server.loop_.now() + server.options_.handshake_timeout) {}

  os::Fd socket;
  bool upgraded = false;
  bool finished = false;  // we have sent everything, and read only to let the client hear it
  os::Watch watch;
  Connections::iterator place;
  Time deadline;  // of the handshake
  std::string request;
};

Server::Server(os::EventLoop& loop, ServerOptions options)
    : loop_(loop),
      options_(std::move(options)),
      relay_(options_.limits, os::random_number, options_.observer),
      buffer_(kReadSize),
      listener_(loop, options_.address, drops_,
                [this](os::Fd socket, const os::SocketAddress&) { admit(std::move(socket)); }) {}

Server::~Server() = default;

void Server::run_once() {
  const Time now = loop_.now();
  listener_.handle_timeout(now);
  while (!handshaking_.empty() && handshaking_.front().deadline <= now) {
    if (!handshaking_.front().finished) drops_.add(Drop::kHandshakeTimeout);
    destroy(handshaking_.front());
  }
  relay_.handle_timeout(now);
  while (room::Port* port = relay_.poll_port()) flush(static_cast<Connection&>(*port));
}

Time Server::next_deadline() const {
  const Time handshake = handshaking_.empty() ? kNever : handshaking_.front().deadline;
  return std::min({handshake, relay_.next_deadline(), listener_.next_deadline()});
}

void Server::shut_down() {
  listener_.close();
  while (!handshaking_.empty()) destroy(handshaking_.front());
  relay_.close_all(loop_.now());
  run_once();
}

void Server::admit(os::Fd socket) {
  if (handshaking_.size() + upgraded_.size() >= options_.max_clients) {
    return drops_.add(Drop::kTooManyClients);
  }
  Connection& connection = handshaking_.emplace_back(*this, std::move(socket));
  connection.place = std::prev(handshaking_.end());
  try {
    connection.watch.set(connection.socket.get(), EPOLLIN);
  } catch (const std::system_error&) {
    drops_.add(Drop::kOutOfFiles);
    destroy(connection);
  }
}

void Server::on_ready(Connection& connection, uint32_t events) {
  if ((events & ~uint32_t{EPOLLOUT}) != 0) {
    const ssize_t size = recv(connection.socket.get(), buffer_.data(), buffer_.size(), 0);
    if (size == 0 || (size < 0 && !os::try_again(errno))) return destroy(connection);
    if (size > 0 && !connection.finished) {
      const MutableBytes input(buffer_.data(), static_cast<size_t>(size));
      if (connection.upgraded) {
        relay_.handle_input(connection, input, loop_.now());
      } else {
        read_request(connection, input);
      }
    }
  }
  if ((events & EPOLLOUT) != 0) {
    connection.set_blocked(false);
    flush(connection);
  }
}

void Server::read_request(Connection& connection, MutableBytes input) {
  const size_t earlier = connection.request.size();
  connection.request.append(text_of(input.first(std::min(input.size(), options_.max_header - earlier))));
  const size_t size = head_size(connection.request);
  if (size == 0) {
    if (connection.request.size() == options_.max_header) {
      refuse(connection, kTooLarge, Drop::kHeaderTooLarge);
    }
    return;
  }
  const auto parsed = parse_upgrade(std::string_view(connection.request).substr(0, size));
  std::string().swap(connection.request);
  if (const auto* refusal = std::get_if<Refusal>(&parsed)) {
    return refuse(connection, *refusal, Drop::kBadRequest);
  }

  const auto& upgrade = std::get<UpgradeRequest>(parsed);
  const room::Request request = room::parse_request(upgrade.target);
  if (room::is_reserved(request.room)) return refuse(connection, kReserved, Drop::kNoSuchRoom);
  if (options_.only_room && request.room != *options_.only_room) {
    return refuse(connection, kOtherRoom, Drop::kNoSuchRoom);
  }

  connection.upgraded = true;
  upgraded_.splice(upgraded_.end(), handshaking_, connection.place);
  connection.output().append(bytes_of(accept_response(upgrade)));
  relay_.open(connection, request, loop_.now());
  relay_.handle_input(connection, input.subspan(size - earlier), loop_.now());
}

void Server::refuse(Connection& connection, const Refusal& refusal, Drop reason) {
  drops_.add(reason);
  // A new socket has room for all of it.
  const std::string response = refusal_response(refusal);
  send(connection.socket.get(), response.data(), response.size(), MSG_NOSIGNAL);
  shutdown(connection.socket.get(), SHUT_WR);
  connection.finished = true;
}

void Server::flush(Connection& connection) {
  if (connection.state() == room::Port::State::kDead) return destroy(connection);
  ByteQueue& output = connection.output();
  const int fd = connection.socket.get();
  while (!connection.blocked()) {
    relay_.refill(connection, kWriteSize, loop_.now());
    if (output.empty()) break;
    const ssize_t sent = send(fd, output.view().data(), output.size(), MSG_NOSIGNAL);
    // A failure is left for the next read to find, after whatever the client sent before it.
    if (sent > 0) output.consume(static_cast<size_t>(sent));
    connection.set_blocked(!output.empty());
  }
  connection.watch.set(fd, connection.blocked() ? EPOLLIN | EPOLLOUT : EPOLLIN);
  // Closing outright with input unread would reset the connection, and could lose our last frames.
  if (connection.state() == room::Port::State::kClosed && output.empty() &&
      !std::exchange(connection.finished, true)) {
    shutdown(fd, SHUT_WR);
  }
}

void Server::destroy(Connection& connection) {
  relay_.handle_disconnect(connection, loop_.now());
  (connection.upgraded ? upgraded_ : handshaking_).erase(connection.place);
}

}  // namespace relan::service
