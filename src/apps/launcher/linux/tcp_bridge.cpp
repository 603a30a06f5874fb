#include "apps/launcher/linux/tcp_bridge.h"

#include "platform/os/socket.h"

namespace relan::launcher {

using StreamState = lan::Streams::State;

TcpBridge::TcpBridge(os::EventLoop& loop, lan::LanStack& station, Rejecter& rejecter, Drops& drops,
                     SocketSource sockets)
    : loop_(loop), station_(station), rejecter_(rejecter), drops_(drops), sockets_(std::move(sockets)) {}

void TcpBridge::handle_syn(const packet::Ip& ip, const packet::Syn& syn) {
  const Time now = loop_.now();
  const Attempt attempt{syn, Bytes(ip.quote.begin(), ip.quote.end())};
  if (const auto peer = lan::index_of(ip.destination)) {
    const auto known = by_key_.find({*peer, syn.destination_port, syn.source_port});
    if (known != by_key_.end()) {
      Connection& connection = connections_.at(known->second);
      if (!connection.pump) {
        connection.attempt = attempt;
        return;
      }
      // The game repeats itself, or both ends connect at once, and the kernel sees to that. Or else
      // the game has ended a connection between these ports, and wants another.
      if (!connection.pump->game_has_ended()) return;
      remove(known->second);
    }
  }
  const auto stream = station_.connect(syn.source_port, {ip.destination, syn.destination_port}, now);
  if (const auto* id = std::get_if<lan::StreamId>(&stream)) {
    add(*id).attempt = attempt;
  } else if (std::get<lan::Streams::Error>(stream) == lan::Streams::Error::kUnreachable) {
    rejecter_.unreachable_to_tcp(packet::Unreachable::kHost, ip.quote, now);
  } else {
    rejecter_.refuse(ip.destination, syn);
  }
}

void TcpBridge::handle_incoming(lan::StreamId id) {
  const Key key = station_.streams().key(id);
  if (key.spx) return station_.streams().close(id, loop_.now());
  // The station has let go of an earlier stream between these ports. It gets one last turn.
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) run(earlier->second);
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) remove(earlier->second);
  add(id);
  handle_changed(id);
}

void TcpBridge::handle_changed(lan::StreamId id) {
  const auto found = connections_.find(id);
  if (found != connections_.end() && !std::exchange(found->second.awake, true)) awake_.push_back(id);
}

void TcpBridge::remove_all() {
  while (!connections_.empty()) remove(connections_.begin()->first);
}

void TcpBridge::run_once() {
  if (loop_.now() >= deadline_) {
    deadline_ = kNever;
    for (const auto& [id, connection] : connections_) {
      if (connection.pump && connection.pump->next_deadline() != kNever) handle_changed(id);
    }
  }
  // Those with more to do queue up again, for the next round.
  for (size_t turns = awake_.size(); turns > 0; --turns) {
    const lan::StreamId id = awake_.front();
    awake_.pop_front();
    if (const auto found = connections_.find(id); found != connections_.end()) {
      found->second.awake = false;
      run(id);
    }
  }
}

std::optional<Time> TcpBridge::last_progress() const {
  std::optional<Time> latest;
  for (const auto& [id, connection] : connections_) {
    if (connection.pump && connection.pump->awaits_game()) {
      latest = std::max(latest.value_or(Time()), connection.pump->last_progress());
    }
  }
  return latest;
}

TcpBridge::Connection& TcpBridge::add(lan::StreamId id) {
  const Key key = station_.streams().key(id);
  by_key_[key] = id;
  return connections_[id] = {.key = key};
}

void TcpBridge::run(lan::StreamId id) {
  Connection& connection = connections_.at(id);
  if (!connection.pump) {
    if (!open(id, connection)) remove(id);
    return;
  }
  const Pump::Result result = connection.pump->run(buffer_, loop_.now());
  deadline_ = std::min(deadline_, connection.pump->next_deadline());
  if (result == Pump::Result::kMoreToDo) handle_changed(id);
  if (result == Pump::Result::kDone) remove(id);
}

bool TcpBridge::open(lan::StreamId id, Connection& connection) {
  lan::Streams& streams = station_.streams();
  const StreamState state = streams.state(id);
  if (state == StreamState::kConnecting) return true;
  // The peer may have accepted, written and gone within one round.
  const bool has_said_something = !streams.unread(id).empty() || streams.peer_finished(id);
  if (state == StreamState::kIncoming || state == StreamState::kOpen || has_said_something) {
    if (os::Fd socket = connect_to_game(connection.key)) {
      connection.pump =
          std::make_unique<Pump>(loop_, streams, id, std::move(socket), [this, id] { handle_changed(id); });
      connection.attempt.reset();
      return true;
    }
    drops_.add(Drop::kNoSocket);
  }
  if (connection.attempt && state == StreamState::kTimedOut) {
    rejecter_.unreachable_to_tcp(packet::Unreachable::kHost, connection.attempt->quote, loop_.now());
  } else if (connection.attempt) {
    rejecter_.refuse(lan::address_of(connection.key.peer), connection.attempt->syn);
  }
  return false;
}

os::Fd TcpBridge::connect_to_game(Key key) {
  // To bind(), port 0 means any port.
  os::Fd socket = key.remote_port == 0 ? os::Fd() : sockets_();
  const os::SocketAddress from(Endpoint{lan::address_of(key.peer), key.remote_port});
  const os::SocketAddress to(Endpoint{station_.address(), key.local_port});
  const bool started = socket && bind(socket.get(), from.get(), from.size()) == 0 &&
                       (connect(socket.get(), to.get(), to.size()) == 0 || errno == EINPROGRESS);
  if (!started) socket.reset();
  return socket;
}

void TcpBridge::remove(lan::StreamId id) {
  by_key_.erase(connections_.at(id).key);
  connections_.erase(id);
  station_.streams().close(id, loop_.now());
}

}  // namespace relan::launcher
