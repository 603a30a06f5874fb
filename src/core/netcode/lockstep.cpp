// Lockstep: admissions, inputs, hashes and pings in a match that we have joined.
#include "core/netcode/lockstep.h"

#include <algorithm>

#include "core/room/payloads.h"

namespace relan::netcode {
namespace {

// Ask for a slot only within this many frames (plus the delay) of the others, so that they barely stall.
constexpr uint32_t kCaughtUp = 30;
constexpr Duration kWatchInterval = std::chrono::milliseconds(20);

uint32_t stamp_of(Time time) { return static_cast<uint32_t>(time.time_since_epoch().count()); }

}  // namespace

Duration Lockstep::round_trip(Index index) const {
  const auto found = peers_.find(index);
  return found == peers_.end() ? Duration() : found->second.round_trip;
}

void Lockstep::handle_joined(room::Member member) {
  away_[member.index] = member.away;
  Peer& peer = peers_[member.index];
  peer.in_lockstep = peer.in_lockstep || member.tag == room::payload::kLockstep;
  peer.heard = clock_.elapsed();
  peer.rank = ++ranks_;
}

void Lockstep::handle_left(Index index) {
  const bool mattered = peers_[index].in_lockstep;
  peers_.erase(index);
  transfers_.remove_if([&](const Transfer& transfer) { return transfer.to == index; });
  if (has_log_) {
    receive_in_order(index, {});
    return release_ops();
  }
  add_to_journal(index, {});
  // The departed peer may have sent the match to a peer that had answered NO MATCH, so search again.
  if (mattered && incoming_size() == 0) restart_search();
}

void Lockstep::remove(Index index) {
  log_.close(index);
  std::erase_if(warnings_, [&](const Warning& one) { return one.by == index || one.index == index; });
  std::erase_if(candidates_, [&](const Candidate& candidate) { return candidate.index == index; });
}

void Lockstep::handle_data(Index from, ByteView payload) {
  clock_.advance(sender_.now(), is_link_down());
  if (const DropReason drop = failure().empty() ? dispatch(from, payload) : DropReason()) drops_.add(*drop);
  release_ops();
}

Lockstep::DropReason Lockstep::dispatch(Index from, ByteView payload) {
  LittleReader reader(payload);
  const auto op = static_cast<Op>(reader.u8());
  if (op < Op::kHello || op > Op::kClaim) return Drop::kOtherProtocol;
  Peer& peer = peers_[from];
  if ((has_tags_ && !peer.in_lockstep) || (peer.dropped && op != Op::kStall)) return Drop::kOutOfRole;
  peer.in_lockstep = true;
  peer.last_received = sender_.now();
  peer.heard = clock_.elapsed();
  switch (op) {
    case Op::kHello: return handle_hello(from, reader);
    case Op::kStay: return handle_stay(from, reader);
    case Op::kClaim: return handle_claim(from, reader);
    case Op::kPing:
    case Op::kPong: return has_log_ ? handle_ping(from, op, reader) : DropReason();
    case Op::kNoMatch:
    case Op::kLog:
    case Op::kRefuse:
    case Op::kLeader: return handle_answer(from, op, reader);
    default: break;
  }
  if (has_log_) return op == Op::kStall ? handle_stall(from, payload) : receive_in_order(from, payload);
  if (op != Op::kHashes) add_to_journal(from, payload);
  return {};
}

// Applies an op that changes the match, or with an empty payload, a departure.
Lockstep::DropReason Lockstep::apply(Index from, ByteView payload) {
  LittleReader reader(payload);
  switch (static_cast<Op>(reader.u8())) {
    case Op::kAsk: return handle_ask(from, reader);
    case Op::kAdmit: return handle_admit(from, reader);
    case Op::kInput: return handle_input(from, reader);
    case Op::kHashes: return handle_hashes(from, reader);
    case Op::kName: return handle_name(from, reader);
    default: remove(from); return {};
  }
}

void Lockstep::handle_timeout() {
  if (!in_room_ || !failure().empty()) return;
  clock_.advance(sender_.now(), is_link_down());
  if (!has_log_) search();
  if (!has_log_) return;
  if (!options_.spectator && ticket_ == 0 && ready() <= kCaughtUp + delay() && log_.leader() != nullptr)
    ask();
  if (sender_.now() >= next_watch_ || !warnings_.empty()) {
    next_watch_ = sender_.now() + kWatchInterval;
    watch_players();
  }
  if (queue_.empty()) admit_candidates();
  feed_transfers();
  if (sender_.now() >= next_ping_) ping();
  Match::handle_timeout();
}

bool Lockstep::is_leader() const {
  return own_slot_ && log_.leader() != nullptr && log_.leader()->index == index_;
}

// Asks for a player slot. The creator asks too, because replay_journal() finds a player's first op by ASK.
void Lockstep::ask() {
  ticket_ = sender_.random() | 1;
  candidates_.push_back({index_, ticket_, options_.name});
  begin(Op::kAsk).u32(ticket_).blob(bytes_of(options_.name));
  post();
}

void Lockstep::rename(std::string_view name) {
  options_.name = name;
  if (ticket_ == 0 || !failure().empty()) return;
  set_name(index_, name);
  begin(Op::kName).blob(bytes_of(name));
  post();
}

Lockstep::DropReason Lockstep::handle_name(Index from, LittleReader reader) {
  const std::string_view name = text_of(reader.blob(kMaxText));
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  set_name(from, name);
  return {};
}

void Lockstep::set_name(Index index, std::string_view name) {
  if (PlayerSpan* span = log_.find_open(index)) span->name = name;
  for (Candidate& candidate : candidates_) {
    if (candidate.index == index) candidate.name = name;
  }
}

Lockstep::DropReason Lockstep::handle_ask(Index from, LittleReader reader) {
  const Candidate candidate{from, reader.u32(), std::string(text_of(reader.blob(kMaxText)))};
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  const auto is_known = [&](const PlayerSpan& span) {
    return span.index == from && (span.open || span.ticket == candidate.ticket);
  };
  if (std::ranges::any_of(log_.spans, is_known) ||
      std::ranges::count(candidates_, from, &Candidate::index) > 0)
    return Drop::kOutOfRole;
  candidates_.push_back(candidate);
  return {};
}

// Candidates remain spectators while no slot is free, or while they are away.
void Lockstep::admit_candidates() {
  for (uint8_t slot = 0; slot < log_.settings.max_players && !candidates_.empty() && is_leader(); ++slot) {
    const auto next =
        std::ranges::find_if(candidates_, [&](const Candidate& one) { return !is_away(one.index); });
    if (next == candidates_.end()) return;
    const auto free = log_.free_from(slot);
    const uint32_t unsent = log_.leader()->end;  // the first frame for which we have sent no input
    const uint32_t start = std::max(free.value_or(0), unsent == 0 ? 0 : unsent + delay());
    if (!free || !can_admit_at(start) || log_.spans.size() >= log_.span_allowance(unsent)) continue;
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): assign_slot() erases the original
    const Candidate candidate = *next;
    begin(Op::kAdmit).u8(candidate.index).u32(candidate.ticket).u8(slot).u32(start);
    post();
    assign_slot(candidate, slot, start);
  }
}

Lockstep::DropReason Lockstep::handle_admit(Index from, LittleReader reader) {
  const Index index = reader.u8();
  const uint32_t ticket = reader.u32();
  const uint8_t slot = reader.u8();
  const uint32_t start = reader.u32();
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  const PlayerSpan* leader = log_.leader();
  if (leader == nullptr || leader->index != from) return Drop::kOutOfRole;
  // The candidate may have left since its ASK.
  const auto candidate = std::ranges::find_if(
      candidates_, [&](const Candidate& one) { return one.index == index && one.ticket == ticket; });
  if (candidate == candidates_.end()) return {};
  const bool too_early = start < std::max(leader->end, log_.free_from(slot).value_or(UINT32_MAX));
  if (too_early || !can_admit_at(start)) return Drop::kOutOfOrder;
  assign_slot(Candidate(*candidate), slot, start);
  return {};
}

bool Lockstep::can_admit_at(uint32_t start) const {
  return start <= log_.leader()->end + kMaxLead && start < log_.max_frames() &&
         log_.spans.size() < InputHistory::kMaxSpans;
}

void Lockstep::assign_slot(const Candidate& candidate, uint8_t slot, uint32_t start) {
  log_.spans.push_back({slot, candidate.index, candidate.ticket, candidate.name, start, start});
  std::erase_if(candidates_, [&](const Candidate& one) { return one.index == candidate.index; });
  if (candidate.index != index_) return;
  own_slot_ = slot;
  last_kept_up_ = sender_.now();
  hashes_sent_ = start;
}

void Lockstep::send_input(uint32_t frame, std::span<const uint32_t> words) {
  last_kept_up_ = sender_.now();
  LittleWriter writer = begin(Op::kInput);
  writer.u32(frame);
  for (const uint32_t word : words) writer.u32(word);
  post();
}

Lockstep::DropReason Lockstep::handle_input(Index from, LittleReader reader) {
  const uint32_t frame = reader.u32();
  std::array<uint32_t, kMaxWords> words{};
  for (size_t i = 0; i < log_.settings.words; ++i) words[i] = reader.u32();
  if (!reader.ok() || reader.remaining() > 0) return Drop::kMalformed;
  PlayerSpan* span = log_.find_open(from);
  if (span == nullptr) return Drop::kOutOfRole;
  if (!accept_input(*span, frame, words)) return Drop::kOutOfOrder;
  if (const auto peer = peers_.find(from); peer != peers_.end()) peer->second.awaited_since.reset();
  return {};
}

// A batch has the hash of every frame, so that the first mismatch can be pinpointed.
void Lockstep::send_hashes() {
  if (next_frame() % log_.settings.hash_interval == 0) flush_hashes();
}

void Lockstep::flush_hashes() {
  const size_t known = detector_.own().size();
  if (!own_slot_ || known <= hashes_sent_ || !failure().empty()) return;
  LittleWriter writer = begin(Op::kHashes);
  writer.u32(hashes_sent_);
  for (; hashes_sent_ < known; ++hashes_sent_) writer.u32(detector_.own()[hashes_sent_]);
  post();
}

Lockstep::DropReason Lockstep::handle_hashes(Index from, LittleReader reader) {
  uint32_t frame = reader.u32();
  const size_t count = reader.remaining() / 4;
  if (!reader.ok() || reader.remaining() % 4 != 0 || count > kMaxHashInterval) return Drop::kMalformed;
  const PlayerSpan* span = log_.find_open(from);
  if (span == nullptr) return Drop::kOutOfRole;
  if (frame < span->start || frame > span->end || count > span->end - frame) return Drop::kOutOfOrder;
  while (reader.remaining() > 0) {
    if (!detector_.add(span->slot, frame++, reader.u32())) return Drop::kOutOfOrder;
  }
  return {};
}

// An input needs half an RTT to arrive. Each player announces the delay for its worst RTT; the largest wins.
void Lockstep::ping() {
  next_ping_ = sender_.now() + kPingInterval;
  flush_hashes();  // the game may have stopped between two batches
  Duration worst{};
  uint8_t peers_delay = 0;
  for (const PlayerSpan& span : log_.spans) {
    const auto peer = span.open ? peers_.find(span.index) : peers_.end();
    if (peer == peers_.end()) continue;
    worst = std::max(worst, peer->second.round_trip);
    peers_delay = std::max(peers_delay, peer->second.wanted_delay);
  }
  const auto wanted_delay = static_cast<uint8_t>(
      std::min<int64_t>(worst * log_.settings.rate / std::chrono::seconds(2) + 2, kMaxDelay));
  agreed_delay_ = std::max(wanted_delay, peers_delay);
  begin(Op::kPing).u32(stamp_of(sender_.now())).u8(wanted_delay);
  post(room::Class::kDatagram);
}

Lockstep::DropReason Lockstep::handle_ping(Index from, Op op, LittleReader reader) {
  constexpr Duration kLongest = std::chrono::seconds(2);
  const uint32_t stamp = reader.u32();
  const uint8_t last = reader.u8();  // PING: the wanted delay. PONG: the recipient
  if (!reader.ok() || reader.remaining() > 0 || (op == Op::kPing && last > kMaxDelay))
    return Drop::kMalformed;
  if (op == Op::kPing) {
    peers_[from].wanted_delay = last;
    if (!own_slot_) return {};
    if (is_leader() && !std::exchange(peers_[from].briefed, true)) {
      for (const PlayerSpan& span : log_.spans) {
        if (span.open && span.index != from) send_stay(span.index, from);
      }
    }
    begin(Op::kPong).u32(stamp).u8(from);
    post(room::Class::kDatagram, from);
  } else if (const Duration taken(stamp_of(sender_.now()) - stamp); last == index_ && taken < kLongest) {
    Duration& smoothed = peers_[from].round_trip;
    smoothed = smoothed == Duration() ? taken : (3 * smoothed + taken) / 4;
  }
  return {};
}

LittleWriter Lockstep::begin(Op op) {
  output_.assign(1, static_cast<uint8_t>(op));
  return LittleWriter(output_);
}

// Losing a reliable message ends the match.
void Lockstep::post(room::Class message_class, Index to) {
  if (!sender_.send(message_class, to, output_) && message_class != room::Class::kDatagram)
    fail_as_overflowed();
}

}  // namespace relan::netcode
