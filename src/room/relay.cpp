// Taking and leaving seats.
#include "room/relay.h"

#include <algorithm>

namespace relan::room {

Relay::Relay(const RelayLimits& limits, Random random, Observer observer)
    : limits_(limits), random_(std::move(random)), observer_(std::move(observer)) {
  require(limits.max_peers >= 1 && limits.max_peers <= kMaxMembers);
}

void Relay::open(Port& port, const Request& request, Time now) {
  require(port.state_ == Port::State::kNew);
  port.state_ = Port::State::kOpen;
  port.since_ = now;

  auto found = rooms_.find(request.room);
  if (found == rooms_.end()) {
    auto made = std::make_unique<Room>(Room{.name = request.room, .epoch = random_()});
    const std::string_view key = made->name;
    found = rooms_.emplace(key, std::move(made)).first;
  }
  Room& room = *found->second;
  if (room.seats.size() >= limits_.max_peers) {
    const auto full = static_cast<uint8_t>(Type::kFull);
    send_control(port, ws::Opcode::kBinary, {&full, 1});
    close(port, ws::CloseCode::kNone, Drop::kRoomFull, now);
    return;
  }

  Index index = 0;
  while (index < room.seats.size() && room.seats[index]->member.index == index) ++index;
  const Member member{.index = index, .extended = request.extended, .tag = request.tag};
  port.seat_ = room.seats
                   .insert(room.seats.begin() + index,
                           std::make_unique<Seat>(Seat{.member = member, .port = &port, .room = &room}))
                   ->get();
  ++member_count_;
  if (observer_) observer_({.room = room.name, .index = index, .joined = true});
  welcome(*port.seat_, now);
  remove_overflowed(now);
}

void Relay::welcome(Seat& seat, Time now) {
  const Room& room = *seat.room;
  Welcome welcome{.index = seat.member.index, .count = static_cast<uint8_t>(room.seats.size())};
  if (seat.member.extended) welcome.extras = {.epoch = room.epoch};
  for (const auto& other : room.seats) {
    if (other.get() == &seat) continue;
    if (welcome.extras) welcome.extras->members.push_back(other->member);
    announce(*other, seat.member.index, encode_join(seat.member, other->member.extended), now);
  }
  send_control(*seat.port, ws::Opcode::kBinary, encode(welcome));
}

// The index is freed and LEAVE is queued in one step, so no JOIN that reuses it can come first.
void Relay::remove(Seat& seat, std::optional<Drop> reason, Time now) {
  Room& room = *seat.room;
  const Index index = seat.member.index;
  seat.port->seat_ = nullptr;
  std::erase(overflowed_, &seat);
  std::erase_if(room.seats, [&](const auto& other) { return other.get() == &seat; });
  --member_count_;
  if (observer_) observer_({.room = room.name, .index = index, .reason = reason});

  const std::array leave = {static_cast<uint8_t>(Type::kLeave), index};
  for (const auto& other : room.seats) announce(*other, index, leave, now);
  if (room.seats.empty()) rooms_.erase(rooms_.find(room.name));
}

// A loop, because each LEAVE can overflow another queue.
void Relay::remove_overflowed(Time now) {
  while (!overflowed_.empty()) {
    close(*overflowed_.back()->port, ws::CloseCode::kPolicy, Drop::kQueueOverflow, now);
  }
}

std::vector<Seat*> Relay::all_seats() {
  std::vector<Seat*> seats;
  seats.reserve(member_count_);
  for (const auto& [name, room] : rooms_) {
    for (const auto& seat : room->seats) seats.push_back(seat.get());
  }
  return seats;
}

}  // namespace relan::room
