#include "games/babo/rules/net.h"

namespace relan::babo {

ConnectionId BaboNet::open(std::string address) {
  if (std::distance(connections_.upper_bound(last_admitted_), connections_.end()) >= ptrdiff_t{kMaxWaiting}) {
    drops_.add(Drop::kTooManyWaiting);
    return 0;
  }
  connections_[++last_opened_].address = std::move(address);
  return last_opened_;
}

// Truncating to GameMessage::kMaxSize loses no fixed field. Only a long console line can be cut.
bool BaboNet::deliver(ConnectionId from, Id id, ByteView payload) {
  const auto found = connections_.find(from);
  if (found == connections_.end()) return true;
  if (found->second.inbox.size() >= kMaxInbox) {
    drops_.add(Drop::kInputOverflow);
    lose(from);
    return false;
  }
  payload = payload.first(std::min(payload.size(), GameMessage::kMaxSize));
  found->second.inbox.emplace_back(id, payload.size()).copy(0, payload);
  return true;
}

void BaboNet::lose(ConnectionId connection) {
  if (connections_.erase(connection) > 0 && is_admitted(connection)) lost_.push_back(connection);
}

std::optional<BaboNet::Event> BaboNet::poll() {
  clock_ += kDt;
  if (!lost_.empty()) {
    const ConnectionId connection = lost_.front();
    lost_.pop_front();
    return Event{connection, true};
  }
  if (clock_ < 0.5F) return std::nullopt;
  clock_ = 0;
  const auto oldest = connections_.upper_bound(last_admitted_);
  if (oldest == connections_.end()) return std::nullopt;
  last_admitted_ = oldest->first;
  transport_.admit(last_admitted_);
  return Event{last_admitted_, false, oldest->second.address};
}

std::optional<BaboNet::Received> BaboNet::receive() {
  for (auto next = connections_.lower_bound(draining_);
       next != connections_.end() && is_admitted(next->first); ++next) {
    std::deque<GameMessage>& inbox = next->second.inbox;
    if (inbox.empty()) continue;
    draining_ = next->first;
    const Received received{draining_, inbox.front()};
    inbox.pop_front();
    return received;
  }
  draining_ = 0;
  return std::nullopt;
}

void BaboNet::send(ConnectionId to, const GameMessage& message) {
  ++sent_count;
  if (to == kEveryone || (is_admitted(to) && connections_.contains(to)))
    transport_.send(to, {message.id(), channel_of(message.id()), message.view()});
}

void BaboNet::close(ConnectionId connection) {
  if (connections_.erase(connection) > 0) transport_.close(connection);
}

void BaboNet::close_all() {
  while (!connections_.empty()) close(connections_.begin()->first);
}

}  // namespace relan::babo
