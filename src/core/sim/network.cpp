#include "core/sim/network.h"

#include "core/sim/link.h"

namespace relan::sim {
namespace {

constexpr size_t kWriteSize = 64 * kKiB;  // as in the real server

}  // namespace

SimNetwork::SimNetwork(const Options& options, const Time& clock)
    : options_(options), random_(options.seed), now_(clock) {
  restart_relay();
}

std::unique_ptr<link::Link> SimNetwork::dial(Path& path, const link::Url& url) {
  ++path.dials;
  auto wire = std::make_shared<Wire>(Wire{{path.shape, random_.next()}, {path.shape, random_.next()}});
  if (path.down) return make_link(wire, now_);
  std::erase_if(path.wires, [](const auto& old) { return old.use_count() == 1; });
  path.wires.push_back(wire);
  Connection& connection = connections_.emplace_back(options_.limits.max_message, wire);
  connection.output().append(bytes_of("H"));  // stands for the HTTP response
  const std::string target = options_.stock_relay ? url.target.substr(0, url.target.find('?')) : url.target;
  room::JoinRequest request = room::parse_request(target);
  // A stock relay has no keyed rooms, and takes such a name for any other.
  if (options_.stock_relay && room::key_of_room(request.room)) request.room += "/plain";
  relay_->open(connection, request, now_);
  flush(connection);
  flush_ready();  // the join queued messages for the other members
  return make_link(wire, now_);
}

void SimNetwork::restart_relay() {
  for (const Connection& connection : connections_) connection.wire->cut();
  relay_.emplace(options_.limits, [this] { return random_.next(); });
  connections_.clear();
}

// Like the real server, writes only to connections that poll_ready() returns or that were blocked. A missed
// wake-up therefore shows as a message that never arrives.
void SimNetwork::run() {
  for (Connection& connection : connections_) {
    while (auto chunk = connection.paused() ? std::nullopt : connection.wire->up.read(now_)) {
      relay_->handle_input(connection, *chunk, now_);
    }
    if (connection.wire->up.ended()) {
      disconnect(connection);
    } else if (connection.blocked() && connection.wire->down.has_space()) {
      connection.set_blocked(false);
      flush(connection);
    }
  }
  relay_->handle_timeout(now_);
  flush_ready();
}

void SimNetwork::flush_ready() {
  while (room::RelayConnection* ready = relay_->poll_ready()) flush(static_cast<Connection&>(*ready));
  connections_.remove_if([](const Connection& connection) { return !connection.wire; });
}

void SimNetwork::flush(Connection& connection) {
  if (connection.state() == room::RelayConnection::State::kDead) return disconnect(connection);
  ByteQueue& output = connection.output();
  while (!connection.blocked()) {
    relay_->refill(connection, kWriteSize, now_);
    if (output.empty()) break;
    connection.wire->down.write(output, now_);
    connection.set_blocked(!output.empty());
  }
  if (connection.state() == room::RelayConnection::State::kClosed && output.empty())
    connection.wire->down.close();
}

void SimNetwork::disconnect(Connection& connection) {
  relay_->handle_disconnect(connection, now_);
  connection.wire->down.close();
  connection.wire->up.cut();
  connection.wire.reset();
}

Time SimNetwork::next_deadline() const {
  Time next = relay_->next_deadline();
  for (const Connection& connection : connections_) {
    if (connection.blocked() && connection.wire->down.has_space()) return now_;
    if (!connection.paused()) next = std::min(next, connection.wire->up.next_deadline());
  }
  return next;
}

}  // namespace relan::sim
