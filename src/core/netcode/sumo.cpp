#include "core/netcode/sumo.h"

namespace relan::netcode {
namespace {

constexpr uint8_t kInput = 0x01;
constexpr uint8_t kHash = 0x02;

}  // namespace

void SumoMatch::handle_room_entered(const transport::RoomEntered& entered) {
  index_ = entered.index;
  const size_t others = entered.peers.size() + entered.unlisted;
  if (others > 1) return fail(Failure::kRefused, "two are playing in that room already. Choose another.");
  if (others == 1) begin(entered.peers.empty() ? room::kEveryone : entered.peers.front().member.index);
}

void SumoMatch::handle_joined(room::Member member) {
  if (!has_log_) return begin(member.index);
  // A relay without relan's extensions lists no members, so the opponent's index may be known only now.
  if (PlayerSpan* unlisted = log_.find_open(room::kEveryone)) unlisted->index = member.index;
}

void SumoMatch::begin(Index opponent) {
  has_log_ = true;
  own_slot_ = index_ & 1;
  log_.spans = {{.slot = *own_slot_, .index = index_},
                {.slot = static_cast<uint8_t>(1 - *own_slot_), .index = opponent}};
  for (PlayerSpan& span : log_.spans) {
    while (span.end < delay()) log_.append(span, std::array<uint32_t, 1>{});
  }
}

// The frames that already have both inputs can still be taken.
void SumoMatch::handle_left(Index index) {
  if (log_.find_open(index) != nullptr) log_.truncate(log_.complete());
}

void SumoMatch::handle_data(Index from, ByteView payload) {
  LittleReader reader(payload);
  const uint8_t op = reader.u8();
  const uint32_t frame = reader.u32();
  const uint32_t value = op == kInput ? reader.u16() : reader.u32();
  if (op != kInput && op != kHash) return drops_.add(Drop::kOtherProtocol);
  if (!reader.ok()) return drops_.add(Drop::kMalformed);
  PlayerSpan* opponent = log_.find_open(from);
  if (opponent == nullptr) return drops_.add(Drop::kOutOfRole);
  // In a hash message, `frame` is the number of frames run, so the hash belongs to frame - 1.
  const bool taken =
      op == kInput ? accept_input(*opponent, frame, std::array{value})
                   : frame > 0 && frame <= opponent->end && detector_.add(opponent->slot, frame - 1, value);
  if (!taken) drops_.add(Drop::kOutOfOrder);
  if (taken && op == kInput) awaited_since_.reset();
}

void SumoMatch::handle_timeout() {
  clock_.advance(sender_.now(), is_link_down());
  if (waiting_for() == 0) {
    awaited_since_.reset();
  } else if (!awaited_since_) {
    awaited_since_ = clock_.elapsed();
  } else if (clock_.elapsed() >= *awaited_since_ + patience_) {
    fail(Failure::kLost, "the other player's game has stopped running. Join again for a new match.");
  }
  Match::handle_timeout();
}

std::optional<Duration> SumoMatch::time_left(Index index) const {
  if (index == index_ || !awaited_since_) return std::nullopt;
  return std::max(*awaited_since_ + patience_ - clock_.elapsed(), Duration());
}

void SumoMatch::send_input(uint32_t frame, std::span<const uint32_t> words) {
  Bytes payload;
  LittleWriter(payload).u8(kInput).u32(frame).u16(static_cast<uint16_t>(words.front()));
  if (!sender_.send(room::Class::kOrdered, room::kEveryone, payload)) fail_as_overflowed();
}

void SumoMatch::send_hashes() {
  if (next_frame() % log_.settings.hash_interval != 0) return;
  Bytes payload;
  LittleWriter(payload).u8(kHash).u32(next_frame()).u32(detector_.own().back());
  sender_.send(room::Class::kOrdered, room::kEveryone, payload);
}

}  // namespace relan::netcode
