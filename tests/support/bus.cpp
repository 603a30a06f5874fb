#include "support/bus.h"

#include <algorithm>

namespace relan::test {

bool Bus::Seat::send(room::Class /*message_class*/, room::Index to, ByteView payload) {
  up_.push_back(
      {News::Kind::kData, bus_.stock_ ? room::kEveryone : to, Bytes(payload.begin(), payload.end())});
  return true;
}

bool Bus::Seat::push(size_t count) {
  const bool any = !up_.empty();
  for (; count > 0 && !up_.empty(); --count, up_.pop_front()) {
    const room::Index to = std::exchange(up_.front().peer, index);
    bus_.spread(to, up_.front());
  }
  return any;
}

bool Bus::Seat::pull(size_t count) {
  const bool any = !down_.empty();
  for (; count > 0 && !down_.empty(); --count, down_.pop_front()) {
    const News& news = down_.front();
    if (tenant == nullptr) {
      if (news.kind == News::Kind::kData) heard.push_back(news.payload);
    } else if (news.kind == News::Kind::kData) {
      tenant->handle_data(news.peer, news.payload);
    } else if (news.kind == News::Kind::kJoined) {
      tenant->handle_joined({.index = news.peer, .extended = !bus_.stock_, .tag = news.payload.front()});
    } else {
      tenant->handle_left(news.peer);
    }
  }
  if (tenant != nullptr) tenant->handle_timeout();
  return any;
}

Bus::Seat& Bus::add(uint8_t tag) {
  const auto index = static_cast<room::Index>(
      std::ranges::find_if(seats_, [](const auto& seat) { return !seat; }) - seats_.begin());
  if (index == seats_.size()) {
    seats_.emplace_back();
    tags_.emplace_back();
  }
  tags_[index] = stock_ ? 0 : tag;
  spread(room::kEveryone, {News::Kind::kJoined, index, Bytes{tags_[index]}});
  return *(seats_[index] = std::make_unique<Seat>(*this, index));
}

void Bus::arrive(Seat& seat, transport::PeerListener& tenant) {
  transport::RoomEntered entered{.index = seat.index, .extended = !stock_};
  for (const auto& other : seats_) {
    if (other && other.get() != &seat)
      entered.peers.push_back({entered.peers.size() + 1, {other->index, !stock_, tags_[other->index]}});
  }
  seat.tenant = &tenant;
  tenant.handle_room_entered(entered);
}

void Bus::remove(Seat& seat) {
  const room::Index index = seat.index;
  seats_[index].reset();
  spread(room::kEveryone, {News::Kind::kLeft, index});
}

void Bus::settle() {
  for (bool moved = true; std::exchange(moved, false);) {
    for (const auto& seat : seats_) moved = (seat && seat->pull()) || moved;
    for (const auto& seat : seats_) moved = (seat && seat->push()) || moved;
  }
}

void Bus::spread(room::Index to, const News& news) {
  for (const auto& seat : seats_) {
    if (seat && seat->index != news.peer && (to == room::kEveryone || to == seat->index))
      seat->down_.push_back(news);
  }
}

}  // namespace relan::test
