// A match that we are in.
#include "core/netcode/lockstep.h"

#include <algorithm>

#include "core/room/payloads.h"

namespace relan::netcode {
namespace {

// One who asks to play is no further behind than this and the delay, so the others hardly wait for its first
// input.
constexpr uint32_t kCaughtUp = 30;

uint32_t stamp_of(Time time) { return static_cast<uint32_t>(time.time_since_epoch().count()); }

}  // namespace

Duration Lockstep::round_trip(Index index) const {
  const auto found = peers_.find(index);
  return found == peers_.end() ? Duration() : found->second.round_trip;
}

void Lockstep::handle_joined(room::Member member) {
  away_[member.index] = member.away;
  if (member.tag == room::payload::kLockstep) peers_[member.index].in_lockstep = true;
}

void Lockstep::handle_left(Index index) {
  const bool mattered = peers_[index].in_lockstep;
  peers_.erase(index);
  transfers_.remove_if([&](const Transfer& transfer) { return transfer.to == index; });
  if (has_log_) return remove(index);
  note(index, {});
  // It may have given the match to one who had none.
  if (mattered && incoming_size() == 0) restart_search();
}

void Lockstep::remove(Index index) {
  log_.close(index);
  std::erase_if(askers_, [&](const Asker& asker) { return asker.index == index; });
}

void Lockstep::handle_data(Index from, ByteView payload) {
  if (const Verdict verdict = failure().empty() ? dispatch(from, payload) : Verdict()) drops_.add(*verdict);
}

Lockstep::Verdict Lockstep::dispatch(Index from, ByteView payload) {
  LittleReader reader(payload);
  const auto op = static_cast<Op>(reader.u8());
  if (op < Op::kHello || op > Op::kPong) return Drop::kOtherProtocol;
  Peer& peer = peers_[from];
  if (has_tags_ && !peer.in_lockstep) return Drop::kOutOfRole;
  peer.in_lockstep = true;
  peer.heard = outlet_.now();
  if (!has_log_ && op >= Op::kAsk) {
    if (op <= Op::kInput) note(from, payload);
    return {};
  }
  switch (op) {
    case Op::kHello: return handle_hello(from, reader);
    case Op::kAsk: return handle_ask(from, reader);
    case Op::kAdmit: return handle_admit(from, reader);
    case Op::kInput: return handle_input(from, reader);
    case Op::kHashes: return handle_hashes(from, reader);
    case Op::kPing:
    case Op::kPong: return handle_ping(from, op, reader);
    default: return handle_answer(from, op, reader);
  }
}

void Lockstep::handle_timeout() {
  if (!seated_ || !failure().empty()) return;
  if (!has_log_) search();
  if (!has_log_) return;
  if (!options_.spectator && ticket_ == 0 && ready() <= kCaughtUp + delay() && log_.leader() != nullptr)
    ask();
  admit_askers();
  feed_transfers();
  if (outlet_.now() >= next_ping_) ping();
  Match::handle_timeout();
}

bool Lockstep::is_leader() const {
  return own_slot_ && log_.leader() != nullptr && log_.leader()->index == index_;
}

// A founder does so too, since that tells those who are catching up from when its index is its own.
void Lockstep::ask() {
  ticket_ = outlet_.random() | 1;
  askers_.push_back({index_, ticket_, options_.name});
  begin(Op::kAsk).u32(ticket_).blob(bytes_of(options_.name));
  post();
}

Lockstep::Verdict Lockstep::handle_ask(Index from, LittleReader reader) {
  const Asker asker{from, reader.u32(), std::string(text_of(reader.blob(kMaxText)))};
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  const auto is_known = [&](const Stint& stint) {
    return stint.index == from && (stint.open || stint.ticket == asker.ticket);
  };
  if (std::ranges::any_of(log_.stints, is_known) || std::ranges::count(askers_, from, &Asker::index) > 0)
    return Drop::kOutOfRole;
  askers_.push_back(asker);
  return {};
}

// Those for whom there is no slot wait as spectators, and so does one who is away.
void Lockstep::admit_askers() {
  for (uint8_t slot = 0; slot < log_.settings.max_players && !askers_.empty() && is_leader(); ++slot) {
    const auto next = std::ranges::find_if(askers_, [&](const Asker& one) { return !is_away(one.index); });
    if (next == askers_.end()) return;
    const auto free = log_.free_from(slot);
    const uint32_t unsent = log_.leader()->end;
    const uint32_t start = std::max(free.value_or(0), unsent == 0 ? 0 : unsent + delay());
    if (!free || start > unsent + kMaxLead || start >= log_.max_frames() ||
        log_.stints.size() >= InputHistory::kMaxStints)
      continue;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): seat() erases it from the list
    const Asker asker = *next;
    begin(Op::kAdmit).u8(asker.index).u32(asker.ticket).u8(slot).u32(start);
    post();
    seat(asker, slot, start);
  }
}

Lockstep::Verdict Lockstep::handle_admit(Index from, LittleReader reader) {
  const Index index = reader.u8();
  const uint32_t ticket = reader.u32();
  const uint8_t slot = reader.u8();
  const uint32_t start = reader.u32();
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  const Stint* leader = log_.leader();
  if (leader == nullptr || leader->index != from) return Drop::kOutOfRole;
  // It may have left since it asked.
  const auto asker = std::ranges::find_if(
      askers_, [&](const Asker& one) { return one.index == index && one.ticket == ticket; });
  if (asker == askers_.end()) return {};
  if (start < std::max(leader->end, log_.free_from(slot).value_or(UINT32_MAX)) ||
      start > leader->end + kMaxLead || start >= log_.max_frames() ||
      log_.stints.size() >= InputHistory::kMaxStints) {
    return Drop::kOutOfOrder;
  }
  seat(Asker(*asker), slot, start);
  return {};
}

void Lockstep::seat(const Asker& asker, uint8_t slot, uint32_t start) {
  log_.stints.push_back({slot, asker.index, asker.ticket, asker.name, start, start});
  std::erase_if(askers_, [&](const Asker& one) { return one.index == asker.index; });
  if (asker.index != index_) return;
  own_slot_ = slot;
  hashes_sent_ = start;
}

void Lockstep::send_input(uint32_t frame, std::span<const uint32_t> words) {
  LittleWriter writer = begin(Op::kInput);
  writer.u32(frame);
  for (const uint32_t word : words) writer.u32(word);
  post();
}

Lockstep::Verdict Lockstep::handle_input(Index from, LittleReader reader) {
  const uint32_t frame = reader.u32();
  std::array<uint32_t, kMaxWords> words{};
  for (size_t i = 0; i < log_.settings.words; ++i) words[i] = reader.u32();
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  Stint* stint = log_.find_open(from);
  if (stint == nullptr) return Drop::kOutOfRole;
  return accept_input(*stint, frame, words) ? Verdict() : Drop::kOutOfOrder;
}

// Every frame's goes, so that the first bad one is known.
void Lockstep::send_hashes() {
  if (next_frame() % log_.settings.hash_interval == 0) flush_hashes();
}

void Lockstep::flush_hashes() {
  const size_t known = checker_.own().size();
  if (!own_slot_ || known <= hashes_sent_ || !failure().empty()) return;
  LittleWriter writer = begin(Op::kHashes);
  writer.u32(hashes_sent_);
  for (; hashes_sent_ < known; ++hashes_sent_) writer.u32(checker_.own()[hashes_sent_]);
  post();
}

Lockstep::Verdict Lockstep::handle_hashes(Index from, LittleReader reader) {
  uint32_t frame = reader.u32();
  const size_t count = reader.remaining() / 4;
  if (!reader.ok() || reader.remaining() % 4 != 0 || count > kMaxHashInterval) return Drop::kMalformed;
  const Stint* stint = log_.find_open(from);
  if (stint == nullptr) return Drop::kOutOfRole;
  if (frame < stint->start || frame > stint->end || count > stint->end - frame) return Drop::kOutOfOrder;
  while (reader.remaining() > 0) {
    if (!checker_.add(stint->slot, frame++, reader.u32())) return Drop::kOutOfOrder;
  }
  return {};
}

// An input has to cross half a round trip. Each player says what its own worst needs, and all take the most.
void Lockstep::ping() {
  next_ping_ = outlet_.now() + kPingInterval;
  flush_hashes();  // the game may have stopped between two batches
  Duration worst{};
  uint8_t wished = 0;
  for (const Stint& stint : log_.stints) {
    const auto peer = stint.open ? peers_.find(stint.index) : peers_.end();
    if (peer == peers_.end()) continue;
    worst = std::max(worst, peer->second.round_trip);
    wished = std::max(wished, peer->second.wish);
  }
  const auto wish = static_cast<uint8_t>(
      std::min<int64_t>(worst * log_.settings.rate / std::chrono::seconds(2) + 2, kMaxDelay));
  agreed_delay_ = std::max(wish, wished);
  begin(Op::kPing).u32(stamp_of(outlet_.now())).u8(wish);
  post(room::Class::kDatagram);
}

Lockstep::Verdict Lockstep::handle_ping(Index from, Op op, LittleReader reader) {
  constexpr Duration kLongest = std::chrono::seconds(2);
  const uint32_t stamp = reader.u32();
  const uint8_t last = reader.u8();  // a wish, or whom a pong is for
  if (!reader.ok() || reader.remaining() > 0 || (op == Op::kPing && last > kMaxDelay))
    return Drop::kMalformed;
  if (op == Op::kPing) {
    peers_[from].wish = last;
    if (!own_slot_) return {};
    begin(Op::kPong).u32(stamp).u8(from);
    post(room::Class::kDatagram, from);
  } else if (const Duration taken(stamp_of(outlet_.now()) - stamp); last == index_ && taken < kLongest) {
    Duration& smoothed = peers_[from].round_trip;
    smoothed = smoothed == Duration() ? taken : (3 * smoothed + taken) / 4;
  }
  return {};
}

LittleWriter Lockstep::begin(Op op) {
  output_.assign(1, static_cast<uint8_t>(op));
  return LittleWriter(output_);
}

// A match cannot go on with a message missing.
void Lockstep::post(room::Class message_class, Index to) {
  if (!outlet_.send(message_class, to, output_) && message_class != room::Class::kDatagram)
    fail("the link has fallen too far behind.");
}

}  // namespace relan::netcode
