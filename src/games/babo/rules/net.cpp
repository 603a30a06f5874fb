#include "games/babo/rules/net.h"

namespace relan::babo {

ConnectionId BaboNet::open(std::string address, const ShareKey& key) {
  if (waiting_.size() >= kMaxWaiting) {
    drops_.add(Drop::kTooManyWaiting);
    const auto displaced = choose_displaced(
        waiting_, {.total = kMaxWaiting}, key, [&](ConnectionId one) { return key_of(one); },
        std::identity());
    if (displaced == waiting_.end()) return 0;
    close(*displaced);
  }
  uint64_t round = round_;
  for (const ConnectionId one : waiting_) {
    if (key && key_of(one) == key) round = connections_.at(one).round + 1;
  }
  connections_[++last_opened_] = {std::move(address), key, round};
  waiting_.push_back(last_opened_);
  return last_opened_;
}

ShareKey BaboNet::key_of(ConnectionId connection) const {
  const auto found = connections_.find(connection);
  return found == connections_.end() ? std::nullopt : found->second.key;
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
  if (connections_.erase(connection) > 0 && std::erase(waiting_, connection) == 0)
    lost_.push_back(connection);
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
  if (waiting_.empty()) return std::nullopt;
  const ConnectionId next =
      std::ranges::min(waiting_, {}, [&](ConnectionId one) { return connections_.at(one).round; });
  std::erase(waiting_, next);
  round_ = connections_.at(next).round;
  transport_.admit(next);
  return Event{next, false, connections_.at(next).address};
}

std::optional<BaboNet::Received> BaboNet::receive() {
  for (auto next = connections_.lower_bound(draining_); next != connections_.end(); ++next) {
    std::deque<GameMessage>& inbox = next->second.inbox;
    if (inbox.empty() || !is_admitted(next->first)) continue;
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
  std::erase(waiting_, connection);
  if (connections_.erase(connection) > 0) transport_.close(connection);
}

void BaboNet::close_all() {
  while (!connections_.empty()) close(connections_.begin()->first);
}

}  // namespace relan::babo
