#include "apps/launcher/linux/tcp_bridge.h"

#include "apps/launcher/linux/network.h"
#include "platform/os/socket.h"

namespace relan::launcher {

using StreamState = lan::Streams::State;

void TcpBridge::handle_syn(const packet::Ip& ip, const packet::Syn& syn) {
  const PendingSyn pending{syn, Bytes(ip.quote.begin(), ip.quote.end())};
  if (const auto peer = lan::index_of(ip.destination)) {
    const auto known = by_key_.find({*peer, syn.destination_port, syn.source_port, /*spx=*/false, syn.ipv6});
    if (known != by_key_.end()) {
      Connection& connection = connections_.at(known->second);
      if (!connection.forwarder) {
        connection.pending = pending;
        return;
      }
      // The kernel handles a retransmitted SYN or a simultaneous open. But if the game has closed its end,
      // the SYN starts a new connection between the same ports.
      if (!connection.forwarder->game_has_ended()) return;
      remove(known->second);
    }
  }
  const Endpoint to{ip.destination, syn.destination_port};
  const auto stream = syn.ipv6 ? ip_.connect(syn.source_port, to, loop_.now())
                               : stack_.connect(syn.source_port, to, loop_.now());
  if (const auto* id = std::get_if<lan::StreamId>(&stream)) {
    add(*id).pending = pending;
  } else if (std::get<lan::Streams::Error>(stream) == lan::Streams::Error::kUnreachable) {
    send_unreachable(packet::Unreachable::kHost, ip.quote);
  } else {
    output_.send(packet::tcp_reset(address_, ip.destination, syn).view());
  }
}

void TcpBridge::handle_incoming(lan::StreamId id) {
  const Key key = stack_.streams().key(id);
  // SPX is IPX's stream protocol, which a Linux game cannot accept.
  if (key.spx) return stack_.streams().close(id, loop_.now());
  // If the new stream replaces one between the same ports, forward the old one's last data and remove it.
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) run(earlier->second);
  if (const auto earlier = by_key_.find(key); earlier != by_key_.end()) remove(earlier->second);
  add(id);
  handle_changed(id);
}

void TcpBridge::handle_changed(lan::StreamId id) {
  const auto found = connections_.find(id);
  if (found != connections_.end() && !std::exchange(found->second.scheduled, true)) run_queue_.push_back(id);
}

void TcpBridge::remove_all() {
  while (!connections_.empty()) remove(connections_.begin()->first);
}

// TCP ignores an ICMP error that arrives while connect() still holds the socket's lock, and the first copy
// can arrive that early. So the error is sent three more times.
void TcpBridge::send_unreachable(packet::Unreachable code, ByteView quote) {
  constexpr size_t kMaxRetransmits = 1024;
  const packet::Head frame = packet::unreachable(address_, code, quote);
  output_.send(frame.view());
  for (const int milliseconds : {2, 20, 200}) {
    if (retransmits_.size() < kMaxRetransmits)
      retransmits_.emplace(loop_.now() + std::chrono::milliseconds(milliseconds), frame);
  }
}

Time TcpBridge::next_deadline() const {
  if (!run_queue_.empty()) return {};  // a time in the past: do not wait
  return std::min(deadline_, retransmits_.empty() ? kNever : retransmits_.begin()->first);
}

void TcpBridge::run_once() {
  if (loop_.now() >= deadline_) {
    deadline_ = kNever;
    for (const auto& [id, connection] : connections_) {
      if (connection.forwarder && connection.forwarder->next_deadline() != kNever) handle_changed(id);
    }
  }
  // Connections with more to do are queued again, and run in the next iteration.
  for (size_t turns = run_queue_.size(); turns > 0; --turns) {
    const lan::StreamId id = run_queue_.front();
    run_queue_.pop_front();
    if (const auto found = connections_.find(id); found != connections_.end()) {
      found->second.scheduled = false;
      run(id);
    }
  }
  while (!retransmits_.empty() && retransmits_.begin()->first <= loop_.now())
    output_.send(retransmits_.extract(retransmits_.begin()).mapped().view());
}

std::optional<Time> TcpBridge::last_progress() const {
  std::optional<Time> latest;
  for (const auto& [id, connection] : connections_) {
    if (connection.forwarder && connection.forwarder->may_hold_game_data())
      latest = std::max(latest.value_or(Time()), connection.forwarder->last_progress());
  }
  return latest;
}

TcpBridge::Connection& TcpBridge::add(lan::StreamId id) {
  const Key key = stack_.streams().key(id);
  by_key_[key] = id;
  return connections_[id] = {.key = key};
}

void TcpBridge::run(lan::StreamId id) {
  Connection& connection = connections_.at(id);
  if (!connection.forwarder) {
    if (!open(id, connection)) remove(id);
    return;
  }
  const StreamForwarder::Result result = connection.forwarder->run(buffer_, loop_.now());
  deadline_ = std::min(deadline_, connection.forwarder->next_deadline());
  if (result == StreamForwarder::Result::kMoreToDo) handle_changed(id);
  if (result == StreamForwarder::Result::kDone) remove(id);
}

bool TcpBridge::open(lan::StreamId id, Connection& connection) {
  lan::Streams& streams = stack_.streams();
  const StreamState state = streams.state(id);
  if (state == StreamState::kConnecting) return true;
  // The peer may have accepted, written and closed within one loop iteration.
  const bool has_input = !streams.unread(id).empty() || streams.peer_finished(id);
  if (state == StreamState::kIncoming || state == StreamState::kOpen || has_input) {
    if (os::Fd socket = connect_to_game(connection.key)) {
      connection.forwarder = std::make_unique<StreamForwarder>(loop_, streams, id, std::move(socket),
                                                               [this, id] { handle_changed(id); });
      connection.pending.reset();
      return true;
    }
    drops_.add(Drop::kNoSocket);
  }
  if (connection.pending && state == StreamState::kTimedOut) {
    send_unreachable(packet::Unreachable::kHost, connection.pending->quote);
  } else if (connection.pending) {
    output_.send(
        packet::tcp_reset(address_, lan::address_of(connection.key.peer), connection.pending->syn).view());
  }
  return false;
}

os::Fd TcpBridge::connect_to_game(Key key) {
  // A peer's port 0 cannot be imitated, because bind() would pick any port.
  os::Fd socket = key.remote_port == 0 ? os::Fd() : game_.open_tcp_socket(key.ipv6);
  const os::SocketAddress from =
      NamespaceNetwork::socket_address({lan::address_of(key.peer), key.remote_port}, key.ipv6);
  const os::SocketAddress to = NamespaceNetwork::socket_address({stack_.address(), key.local_port}, key.ipv6);
  const bool started = socket && os::bind_to(socket.get(), from) == 0 &&
                       (os::connect_to(socket.get(), to) == 0 || errno == EINPROGRESS);
  return started ? std::move(socket) : os::Fd();
}

void TcpBridge::remove(lan::StreamId id) {
  by_key_.erase(connections_.at(id).key);
  connections_.erase(id);
  stack_.streams().close(id, loop_.now());
}

}  // namespace relan::launcher
