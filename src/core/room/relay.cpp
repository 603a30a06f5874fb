// The parts of Relay that add and remove members.
#include "core/room/relay.h"

#include <algorithm>

namespace relan::room {
namespace {

auto position_of(Room& room, Index index) {
  return std::ranges::lower_bound(room.members, index, {},
                                  [](const auto& member) { return member->info.index; });
}

bool is_free(Room& room, Index index) {
  const auto position = position_of(room, index);
  return position == room.members.end() || (*position)->info.index != index;
}

// The room must not be full. `wanted` is the old index of a member that rejoins after losing its membership.
// If that index is taken, the member gets a high one, because other rejoining members want the low ones. So
// does a newcomer if all free indexes are reserved. Index 254 is a last resort, because it has no LAN
// address.
Index choose_index(Room& room, std::optional<Index> wanted, size_t max_peers) {
  if (wanted && *wanted < max_peers && is_free(room, *wanted)) return *wanted;
  const auto usable = static_cast<Index>(std::min(max_peers, kMaxMembers - 1));
  for (Index index = 0; (!wanted || room.reserved != 0) && index < usable; ++index) {
    if ((room.reserved & seat_bit(index)) == 0 && is_free(room, index)) return index;
  }
  for (Index index = usable; index-- > 0;) {
    if (is_free(room, index)) return index;
  }
  return usable;
}

// In a keyed room, WELCOME lists the members in the order in which they joined.
std::vector<const MemberState*> listed_for(const MemberState& member) {
  std::vector<const MemberState*> listed;
  for (const auto& other : member.room->members) {
    if (other.get() != &member) listed.push_back(other.get());
  }
  if (member.keys)
    std::ranges::sort(listed, {}, [](const MemberState* one) { return one->id - one->room->epoch; });
  return listed;
}

// Returns the member that must leave a full room for a client from `address`, or null. An away member goes
// first, and then the newest.
MemberState* choose_seat_to_free(Room& room, const ShareKey& address, size_t max_peers) {
  const FairShare seats{.total = max_peers, .guaranteed = std::max(kPlayersPerAddress, max_peers / 2)};
  const auto chosen = choose_displaced(
      room.members, seats, address, [](const auto& member) { return member->account->key; },
      [&](const auto& member) { return std::pair(member->info.away, member->id - room.epoch); });
  return chosen == room.members.end() ? nullptr : chosen->get();
}

}  // namespace

Relay::Relay(const RelayLimits& limits, Random random, Observer observer)
    : limits_(limits), random_(std::move(random)), observer_(std::move(observer)) {
  require(limits.max_peers >= 1 && limits.max_peers <= kMaxMembers);
}

void Relay::open(RelayConnection& link, const JoinRequest& request, Time now, const ShareKey& address) {
  require(link.state_ == RelayConnection::State::kNew);
  link.account_ = account_of(address, now);
  auto found = rooms_.find(request.room);
  if (found == rooms_.end()) {
    auto created = std::make_unique<Room>(Room{.name = request.room, .epoch = random_(), .created = now});
    const std::string_view key = created->name;
    found = rooms_.emplace(key, std::move(created)).first;
  }
  Room& room = *found->second;
  const auto room_key = key_of_room(request.room);
  if (request.resume || room_key) {
    begin_standby(link, room, request, now);
    if (room_key) challenge(link, *room_key, now);
    return;
  }
  if (add_member(link, room, request, std::nullopt, now) == nullptr) erase_if_empty(room);
  remove_overflowed(now);
}

// Returns null if the client is refused.
MemberState* Relay::add_member(RelayConnection& link, Room& room, const JoinRequest& request,
                               std::optional<Index> wanted, Time now) {
  if (offers_a_members_prekey(link)) {
    close(link, websocket::CloseCode::kPolicy, Drop::kNoProof, now);
    return nullptr;
  }
  if (!wanted) wanted = request.seats.seat;
  if (request.seats.seat) release_own_seat(link, *request.seats.seat, now);
  const bool is_full = room.members.size() >= limits_.max_peers;
  MemberState* displaced =
      is_full ? choose_seat_to_free(room, link.account_->key, limits_.max_peers) : nullptr;
  if (is_full && displaced == nullptr) {
    const auto full = static_cast<uint8_t>(Type::kFull);
    send_control(link, websocket::Opcode::kBinary, {&full, 1});
    close(link, websocket::CloseCode::kNone, Drop::kRoomFull, now);
    return nullptr;
  }
  auto added = std::make_unique<MemberState>(MemberState{.room = &room, .id = room.epoch + ++room.joins});
  if (const auto refusal = admission_ != nullptr ? admission_->admit(*added, link) : std::nullopt) {
    close(link, *refusal, std::nullopt, now);
    return nullptr;
  }
  if (displaced != nullptr) evict(*displaced, websocket::CloseCode::kOverShare, Drop::kOverShare, now);
  room.reserved |= request.seats.reserved;
  room.keeps_seats = room.keeps_seats || request.seats.keeps_seats;
  const Index index = choose_index(room, wanted, limits_.max_peers);
  if (room.keeps_seats) room.reserved |= seat_bit(index);
  added->info = {.index = index, .extended = request.extended, .tag = request.tag};
  MemberState& member = **room.members.insert(position_of(room, index), std::move(added));
  members_.add(member);
  if (link.standby_ && link.standby_->client) add_keys(member, link);
  attach(member, link, now);
  if (request.hold_seconds > 0) issue_ticket(member, std::chrono::seconds(request.hold_seconds), now);
  observe(member, Change::What::kJoined);
  welcome(member, now);
  return &member;
}

void Relay::welcome(MemberState& member, Time now) {
  const Room& room = *member.room;
  Welcome welcome{.index = member.info.index, .count = static_cast<uint8_t>(room.members.size())};
  if (member.info.extended) welcome.extensions = {.epoch = room.epoch};
  if (welcome.extensions && member.hold) welcome.extensions->ticket = member.hold->ticket;
  const std::vector<const MemberState*> listed = listed_for(member);
  if (welcome.extensions && member.keys) welcome.extensions->keyed = keyed_welcome(member, listed);
  for (const MemberState* other : listed) {
    if (welcome.extensions) welcome.extensions->members.push_back(other->info);
  }
  const ByteView prekey = member.keys ? ByteView(member.keys->prekey) : ByteView();
  for (const auto& other : room.members) {
    if (other.get() != &member)
      announce(*other, member, encode_join(member.info, other->info.extended, prekey), now);
  }
  send_control(*member.connection, websocket::Opcode::kBinary, encode(welcome));
}

// A member with a hold first gets a LEAVE for its own index. A bare Close frame could be from a proxy.
void Relay::evict(MemberState& member, websocket::CloseCode code, std::optional<Drop> reason, Time now) {
  if (reason) drops_.add(*reason);
  RelayConnection* link = member.connection;
  if (link != nullptr && member.hold) {
    const auto dismissal = encode_dismissal(member.info.index, static_cast<uint16_t>(code));
    send_control(*link, websocket::Opcode::kBinary, dismissal.view());
  }
  remove(member, reason, now);
  if (link != nullptr) close(*link, code, std::nullopt, now);
}

// Frees the index and queues LEAVE in one step, so that no JOIN that reuses the index can precede the LEAVE.
void Relay::remove(MemberState& member, std::optional<Drop> reason, Time now) {
  Room& room = *member.room;
  const Index index = member.info.index;
  observe(member, Change::What::kLeft, reason);
  if (member.connection != nullptr) member.connection->member_ = nullptr;
  close_backlog(member);
  if (member.hold) --hold_count_;
  if (member.keys && udp_) udp_->remove(member.keys->udp_id);
  std::erase(overflowed_, &member);
  members_.remove(member);
  const auto position = position_of(room, index);
  const std::unique_ptr<MemberState> removed = std::move(*position);
  room.members.erase(position);
  if (admission_ != nullptr) admission_->release(*removed);

  const std::array leave = {static_cast<uint8_t>(Type::kLeave), index};
  for (const auto& other : room.members) announce(*other, *removed, leave, now);
  if (room.members.empty() && !room.standby_links.empty()) room.epoch = random_();  // as if recreated
  erase_if_empty(room);
}

// Loops because each LEAVE can overflow another queue.
void Relay::remove_overflowed(Time now) {
  while (!overflowed_.empty())
    evict(*overflowed_.back(), websocket::CloseCode::kPolicy, Drop::kQueueOverflow, now);
}

void Relay::erase_if_empty(Room& room) {
  if (room.members.empty() && room.standby_links.empty()) rooms_.erase(rooms_.find(room.name));
}

void Relay::observe(const MemberState& member, Change::What what, std::optional<Drop> reason) const {
  if (observer_) observer_({member.room->name, member.info.index, what, reason});
}

size_t Relay::dismiss(const std::function<bool(const MemberState&)>& is_selected, Time now) {
  std::vector<MemberState*> selected;
  std::ranges::copy_if(members_.items(), std::back_inserter(selected),
                       [&](const MemberState* member) { return is_selected(*member); });
  for (MemberState* member : selected) {
    member->overflowed = true;  // so they miss each other's LEAVEs
    if (member->hold) dismissals_.add(member->hold->ticket.token);
    if (member->hold && member->hold->previous_token) dismissals_.add(*member->hold->previous_token);
  }
  for (MemberState* member : selected) evict(*member, websocket::CloseCode::kRemoved, Drop::kRemoved, now);
  remove_overflowed(now);
  return selected.size();
}

void Relay::displace(std::span<MemberState* const> members, Time now) {
  for (MemberState* member : members) evict(*member, websocket::CloseCode::kOverShare, Drop::kOverShare, now);
  remove_overflowed(now);
}

void Relay::close_all(Time now) {
  // Block all deliveries first, so that no member receives a LEAVE for another member.
  for (MemberState* member : members_.items()) member->overflowed = true;
  while (!members_.empty()) {
    MemberState& member = *members_.items().back();
    // Deliver the backlog, such as a host's final messages to a slow guest.
    if (member.connection != nullptr) drain_queue(member, SIZE_MAX, /*paced=*/false, now);
    evict(member, websocket::CloseCode::kGoingAway, std::nullopt, now);
  }
  for (RelayConnection* link : std::vector(memberless_.items())) {
    if (link->state_ == RelayConnection::State::kStandby)
      close(*link, websocket::CloseCode::kGoingAway, std::nullopt, now);
  }
}

}  // namespace relan::room
