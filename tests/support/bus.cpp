#include "support/bus.h"

#include <algorithm>

namespace relan::test {

bool Bus::Member::send(room::Class /*message_class*/, room::Index to, ByteView payload) {
  up_.push_back(
      {Delivery::Kind::kData, bus_.stock_ ? room::kEveryone : to, Bytes(payload.begin(), payload.end())});
  return true;
}

bool Bus::Member::push(size_t count) {
  const bool any = !up_.empty();
  for (; count > 0 && !up_.empty(); --count, up_.pop_front()) {
    const room::Index to = std::exchange(up_.front().peer, index);
    bus_.route(to, up_.front());
  }
  return any;
}

bool Bus::Member::pull(size_t count) {
  const bool any = !down_.empty();
  for (; count > 0 && !down_.empty(); --count, down_.pop_front()) {
    const Delivery& delivery = down_.front();
    if (listener == nullptr) {
      if (delivery.kind == Delivery::Kind::kData) received.push_back(delivery.payload);
    } else if (delivery.kind == Delivery::Kind::kData) {
      listener->handle_data(delivery.peer, delivery.payload);
    } else if (delivery.kind == Delivery::Kind::kJoined) {
      listener->handle_joined(
          {.index = delivery.peer, .extended = !bus_.stock_, .tag = delivery.payload.front()});
    } else {
      listener->handle_left(delivery.peer);
    }
  }
  if (listener != nullptr) listener->handle_timeout();
  return any;
}

Bus::Member& Bus::add(uint8_t tag) {
  const auto index = static_cast<room::Index>(
      std::ranges::find_if(members_, [](const auto& member) { return !member; }) - members_.begin());
  if (index == members_.size()) {
    members_.emplace_back();
    tags_.emplace_back();
  }
  tags_[index] = stock_ ? 0 : tag;
  route(room::kEveryone, {Delivery::Kind::kJoined, index, Bytes{tags_[index]}});
  return *(members_[index] = std::make_unique<Member>(*this, index));
}

void Bus::attach(Member& member, transport::PeerListener& listener) {
  transport::RoomEntered entered{.index = member.index, .extended = !stock_};
  for (const auto& other : members_) {
    if (other && other.get() != &member)
      entered.peers.push_back({entered.peers.size() + 1, {other->index, !stock_, tags_[other->index]}});
  }
  member.listener = &listener;
  listener.handle_room_entered(entered);
}

void Bus::remove(Member& member) {
  const room::Index index = member.index;
  members_[index].reset();
  route(room::kEveryone, {Delivery::Kind::kLeft, index});
}

void Bus::settle() {
  for (bool moved = true; std::exchange(moved, false);) {
    for (const auto& member : members_) moved = (member && member->pull()) || moved;
    for (const auto& member : members_) moved = (member && member->push()) || moved;
  }
}

void Bus::route(room::Index to, const Delivery& delivery) {
  for (const auto& member : members_) {
    if (member && member->index != delivery.peer && (to == room::kEveryone || to == member->index))
      member->down_.push_back(delivery);
  }
}

}  // namespace relan::test
