// Taking and leaving seats.
#include "core/room/relay.h"

#include <algorithm>

namespace relan::room {
namespace {

auto place_of(Room& room, Index index) {
  return std::ranges::lower_bound(room.seats, index, {}, [](const auto& seat) { return seat->member.index; });
}

bool is_free(Room& room, Index index) {
  const auto place = place_of(room, index);
  return place == room.seats.end() || (*place)->member.index != index;
}

// The room is not full. A member whose old index is taken gets a high one, since the low ones belong to
// others who are on their way back. The very last is left, as a LAN cannot use it.
Index choose_index(Room& room, std::optional<Index> wanted, size_t max_peers) {
  if (wanted && *wanted < max_peers && is_free(room, *wanted)) return *wanted;
  for (size_t index = std::min(max_peers, kMaxMembers - 1); wanted && index-- > 0;) {
    if (is_free(room, static_cast<Index>(index))) return static_cast<Index>(index);
  }
  Index index = 0;
  while (!is_free(room, index)) ++index;
  return index;
}

}  // namespace

Relay::Relay(const RelayLimits& limits, Random random, Observer observer)
    : limits_(limits), random_(std::move(random)), observer_(std::move(observer)) {
  require(limits.max_peers >= 1 && limits.max_peers <= kMaxMembers);
}

void Relay::open(RelayConnection& port, const JoinRequest& request, Time now) {
  require(port.state_ == RelayConnection::State::kNew);
  auto found = rooms_.find(request.room);
  if (found == rooms_.end()) {
    auto made = std::make_unique<Room>(Room{.name = request.room, .epoch = random_()});
    const std::string_view key = made->name;
    found = rooms_.emplace(key, std::move(made)).first;
  }
  Room& room = *found->second;
  if (request.resume) return stand_by(port, room, request, now);
  take_seat(port, room, request, std::nullopt, now);
  remove_overflowed(now);
}

// Gives null for a full room.
MemberState* Relay::take_seat(RelayConnection& port, Room& room, const JoinRequest& request,
                              std::optional<Index> wanted, Time now) {
  if (room.seats.size() >= limits_.max_peers) {
    const auto full = static_cast<uint8_t>(Type::kFull);
    send_control(port, websocket::Opcode::kBinary, {&full, 1});
    close(port, websocket::CloseCode::kNone, Drop::kRoomFull, now);
    return nullptr;
  }
  const Index index = choose_index(room, wanted, limits_.max_peers);
  const Member member{.index = index, .extended = request.extended, .tag = request.tag};
  MemberState& seat = **room.seats.insert(
      place_of(room, index), std::make_unique<MemberState>(MemberState{.member = member, .room = &room}));
  seats_.add(seat);
  attach(seat, port, now);
  if (request.hold_seconds > 0) give_hold(seat, std::chrono::seconds(request.hold_seconds), now);
  observe(seat, Change::What::kJoined);
  welcome(seat, now);
  return &seat;
}

void Relay::welcome(MemberState& seat, Time now) {
  const Room& room = *seat.room;
  Welcome welcome{.index = seat.member.index, .count = static_cast<uint8_t>(room.seats.size())};
  if (seat.member.extended) welcome.extras = {.epoch = room.epoch};
  if (welcome.extras && seat.hold) welcome.extras->ticket = seat.hold->ticket;
  for (const auto& other : room.seats) {
    if (other.get() == &seat) continue;
    if (welcome.extras) welcome.extras->members.push_back(other->member);
    announce(*other, seat.member.index, encode_join(seat.member, other->member.extended), now);
  }
  send_control(*seat.port, websocket::Opcode::kBinary, encode(welcome));
}

// A proxy can close a connection too, so a member who could resume is told that there is no point.
void Relay::evict(MemberState& seat, websocket::CloseCode code, std::optional<Drop> reason, Time now) {
  if (reason) drops_.add(*reason);
  RelayConnection* port = seat.port;
  if (port != nullptr && seat.hold) {
    const auto dismissal = encode_dismissal(seat.member.index, static_cast<uint16_t>(code));
    send_control(*port, websocket::Opcode::kBinary, dismissal.view());
  }
  remove(seat, reason, now);
  if (port != nullptr) close(*port, code, std::nullopt, now);
}

// The index is freed and LEAVE is queued in one step, so no JOIN that reuses it can come first.
void Relay::remove(MemberState& seat, std::optional<Drop> reason, Time now) {
  Room& room = *seat.room;
  const Index index = seat.member.index;
  observe(seat, Change::What::kLeft, reason);
  if (seat.port != nullptr) {
    seat.port->seat_ = nullptr;
  } else {
    --detached_count_;
  }
  if (seat.hold) --hold_count_;
  std::erase(overflowed_, &seat);
  seats_.remove(seat);
  room.seats.erase(place_of(room, index));

  const std::array leave = {static_cast<uint8_t>(Type::kLeave), index};
  for (const auto& other : room.seats) announce(*other, index, leave, now);
  if (room.seats.empty() && !room.standing_by.empty()) room.epoch = random_();  // as good as forgotten
  forget_if_empty(room);
}

// A loop, because each LEAVE can overflow another queue.
void Relay::remove_overflowed(Time now) {
  while (!overflowed_.empty())
    evict(*overflowed_.back(), websocket::CloseCode::kPolicy, Drop::kQueueOverflow, now);
}

void Relay::forget_if_empty(Room& room) {
  if (room.seats.empty() && room.standing_by.empty()) rooms_.erase(rooms_.find(room.name));
}

void Relay::observe(const MemberState& seat, Change::What what, std::optional<Drop> reason) const {
  if (observer_) observer_({seat.room->name, seat.member.index, what, reason});
}

size_t Relay::dismiss(const std::function<bool(const MemberState&)>& is_chosen, Time now) {
  std::vector<MemberState*> chosen;
  std::ranges::copy_if(seats_.items(), std::back_inserter(chosen),
                       [&](const MemberState* seat) { return is_chosen(*seat); });
  for (MemberState* seat : chosen) seat->overflowed = true;
  for (MemberState* seat : chosen) evict(*seat, websocket::CloseCode::kRemoved, Drop::kRemoved, now);
  remove_overflowed(now);
  return chosen.size();
}

void Relay::close_all(Time now) {
  // Everyone is told first, so that nobody hears of the others leaving.
  for (MemberState* seat : seats_.items()) seat->overflowed = true;
  while (!seats_.empty()) {
    MemberState& seat = *seats_.items().back();
    // A host's last bytes may still wait for a slow guest.
    if (seat.port != nullptr) drain_queue(seat, SIZE_MAX, false, now);
    evict(seat, websocket::CloseCode::kGoingAway, std::nullopt, now);
  }
  for (RelayConnection* port : std::vector(unseated_.items())) {
    if (port->state_ == RelayConnection::State::kStandby)
      close(*port, websocket::CloseCode::kGoingAway, std::nullopt, now);
  }
}

}  // namespace relan::room
