#include "core/netcode/sumo.h"

namespace relan::netcode {
namespace {

constexpr uint8_t kInput = 0x01;
constexpr uint8_t kHash = 0x02;

}  // namespace

void SumoMatch::handle_room_entered(const transport::RoomEntered& entered) {
  index_ = entered.index;
  const size_t others = entered.peers.size() + entered.unlisted;
  if (others > 1) return fail("two are playing in that room already. Choose another.");
  if (others == 1) begin(entered.peers.empty() ? room::kEveryone : entered.peers.front().member.index);
}

void SumoMatch::handle_joined(room::Member member) {
  if (!has_log_) return begin(member.index);
  // A stock relay only counted it, and this is its first word.
  if (Stint* unlisted = log_.find_open(room::kEveryone)) unlisted->index = member.index;
}

void SumoMatch::begin(Index opponent) {
  has_log_ = true;
  own_slot_ = index_ & 1;
  log_.stints = {{.slot = *own_slot_, .index = index_},
                 {.slot = static_cast<uint8_t>(1 - *own_slot_), .index = opponent}};
  for (Stint& stint : log_.stints) {
    while (stint.end < delay()) log_.append(stint, std::array<uint32_t, 1>{});
  }
}

// The inputs at hand are played out.
void SumoMatch::handle_left(Index index) {
  const Stint* opponent = log_.find_open(index);
  if (opponent == nullptr) return;
  const uint32_t end = log_.complete();
  for (Stint& stint : log_.stints) {
    stint.open = false;
    stint.end = end;
    stint.inputs.resize(end);
  }
}

void SumoMatch::handle_data(Index from, ByteView payload) {
  LittleReader reader(payload);
  const uint8_t op = reader.u8();
  const uint32_t frame = reader.u32();
  const uint32_t value = op == kInput ? reader.u16() : reader.u32();
  if (op != kInput && op != kHash) return drops_.add(Drop::kOtherProtocol);
  if (!reader.ok()) return drops_.add(Drop::kMalformed);
  Stint* opponent = log_.find_open(from);
  if (opponent == nullptr) return drops_.add(Drop::kOutOfRole);
  // A hash names the count of frames that have been run.
  const bool taken =
      op == kInput ? accept_input(*opponent, frame, std::array{value})
                   : frame > 0 && frame <= opponent->end && checker_.add(opponent->slot, frame - 1, value);
  if (!taken) drops_.add(Drop::kOutOfOrder);
}

void SumoMatch::send_input(uint32_t frame, std::span<const uint32_t> words) {
  Bytes payload;
  LittleWriter(payload).u8(kInput).u32(frame).u16(static_cast<uint16_t>(words.front()));
  outlet_.send(room::Class::kOrdered, room::kEveryone, payload);
}

void SumoMatch::send_hashes() {
  if (next_frame() % log_.settings.hash_interval != 0) return;
  Bytes payload;
  LittleWriter(payload).u8(kHash).u32(next_frame()).u32(checker_.own().back());
  outlet_.send(room::Class::kOrdered, room::kEveryone, payload);
}

}  // namespace relan::netcode
