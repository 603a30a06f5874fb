#include "games/babo/rules/net.h"

namespace relan::babo {

Connection Net::open(std::string address) {
  if (std::distance(peers_.upper_bound(last_admitted_), peers_.end()) >= ptrdiff_t{kMaxWaiting}) {
    drops_.add(Drop::kTooManyWaiting);
    return 0;
  }
  peers_[++last_opened_].address = std::move(address);
  return last_opened_;
}

// No field of any message lies beyond a Message's size.
bool Net::deliver(Connection from, Id id, ByteView payload) {
  const auto found = peers_.find(from);
  if (found == peers_.end()) return true;
  if (found->second.inbox.size() >= kMaxInbox) {
    drops_.add(Drop::kInputOverflow);
    lose(from);
    return false;
  }
  payload = payload.first(std::min(payload.size(), Message::kMaxSize));
  found->second.inbox.emplace_back(id, payload.size()).copy(0, payload);
  return true;
}

void Net::lose(Connection connection) {
  if (peers_.erase(connection) > 0 && is_admitted(connection)) lost_.push_back(connection);
}

std::optional<Net::Event> Net::poll() {
  clock_ += kDt;
  if (!lost_.empty()) {
    const Connection connection = lost_.front();
    lost_.pop_front();
    return Event{connection, true};
  }
  if (clock_ < 0.5F) return std::nullopt;
  clock_ = 0;
  const auto oldest = peers_.upper_bound(last_admitted_);
  if (oldest == peers_.end()) return std::nullopt;
  last_admitted_ = oldest->first;
  outlet_.admit(last_admitted_);
  return Event{last_admitted_, false, oldest->second.address};
}

std::optional<Net::Received> Net::receive() {
  for (auto next = peers_.lower_bound(draining_); next != peers_.end() && is_admitted(next->first); ++next) {
    std::deque<Message>& inbox = next->second.inbox;
    if (inbox.empty()) continue;
    draining_ = next->first;
    const Received received{draining_, inbox.front()};
    inbox.pop_front();
    return received;
  }
  draining_ = 0;
  return std::nullopt;
}

void Net::send(Connection to, const Message& message) {
  ++sent_count;
  if (to == kEveryone || (is_admitted(to) && peers_.contains(to)))
    outlet_.send(to, {message.id(), channel_of(message.id()), message.view()});
}

void Net::close(Connection connection) {
  if (peers_.erase(connection) > 0) outlet_.close(connection);
}

void Net::close_all() {
  while (!peers_.empty()) close(peers_.begin()->first);
}

}  // namespace relan::babo
