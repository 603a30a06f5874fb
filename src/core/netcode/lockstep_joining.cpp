// Lockstep: finding or creating the room's match, and transferring its log to a newcomer.
#include <algorithm>

#include "core/bytes/text.h"
#include "core/netcode/lockstep.h"

namespace relan::netcode {
namespace {

constexpr uint8_t kWireVersion = 1;
constexpr size_t kChunk = 4 * kKiB;
constexpr size_t kMaxBacklog = 256 * kKiB;  // log transfers pause at this transport backlog
constexpr Duration kServeInterval = std::chrono::seconds(1);

}  // namespace

void Lockstep::handle_room_entered(const transport::RoomEntered& entered) {
  in_room_ = true;
  has_tags_ = entered.extended;
  index_ = entered.index;
  for (const transport::Peer& peer : entered.peers) handle_joined(peer.member);
  const bool has_untagged = !entered.extended && entered.peers.size() + entered.unlisted > 0;
  untagged_until_ = has_untagged ? sender_.now() + kStockTimeout : Time();
  clock_.advance(sender_.now(), false);
  send_stay(index_, room::kEveryone);
  restart_search();
}

void Lockstep::restart_search() {
  search_began_ = clock_.elapsed();
  search_ = sender_.random() | 1;
  next_hello_ = {};
  journal_ = {};
  journal_size_ = 0;
  for (auto& [index, peer] : peers_) {
    peer.has_no_match = peer.would_create = peer.incoming_complete = peer.incoming_discarded = false;
    peer.incoming = {};
    peer.refusal.reset();
    peer.leader.reset();
  }
}

size_t Lockstep::incoming_size() const {
  size_t size = 0;
  for (const auto& [index, peer] : peers_) size += peer.incoming.size();
  return size;
}

void Lockstep::search() {
  // Answers from before a break in our own listening may be out of date.
  if (clock_.unbroken() == Duration() && clock_.absence() > Duration()) {
    for (auto& [index, peer] : peers_) peer.has_no_match = false;
  }
  follow_leader();
  if (has_log_ || !failure().empty()) return;
  if (may_create()) return create();
  if (sender_.now() < next_hello_) return;
  next_hello_ = sender_.now() + kHelloInterval;
  const Settings& settings = options_.settings;
  begin(Op::kHello).u32(search_).u8(kWireVersion).u8(settings.words).blob(bytes_of(settings.version));
  post();
}

void Lockstep::create() {
  log_ = InputHistory(options_.settings);
  if (log_.settings.seed == 0) log_.settings.seed = sender_.random();
  has_log_ = true;
  journal_ = {};
  bool passed_over = false;
  for (auto& [index, peer] : peers_) {
    if (!peer.in_lockstep || (peer.has_no_match && !has_stopped(peer))) continue;
    peer.may_reclaim_until = sender_.now() + kMaxStay;
    passed_over = true;
  }
  if (passed_over) send_claim(Claim::kNew);
  ask();
  assign_slot(Candidate(candidates_.back()), 0, 0);
}

void Lockstep::send_claim(Claim claim) {
  begin(Op::kClaim).u8(static_cast<uint8_t>(claim));
  post();
}

// A match that was created while we had stopped replaces ours, if we had stopped for our own patience and
// beyond our stay. The creator may have waited less, because a member that has stopped cannot state either.
Lockstep::DropReason Lockstep::handle_claim(Index from, LittleReader reader) {
  const auto claim = static_cast<Claim>(reader.u8());
  if (!reader.ok() || reader.remaining() > 0 || claim > Claim::kDissolved) return Drop::kMalformed;
  if (!has_log_) {
    peers_[from].has_no_match = false;
    return {};
  }
  if (claim == Claim::kNew) {
    const bool had_stopped = clock_.unbroken() < kGrace && clock_.absence() >= options_.patience;
    if (had_stopped && sender_.now() - clock_.unbroken() >= std::max(stay_until_, excused_until_)) {
      fail_as_dropped();
    } else if (own_slot_) {
      send_claim(Claim::kOlder);
    }
    return {};
  }
  const bool counts = claim == Claim::kOlder
                          ? sender_.now() < peers_[from].may_reclaim_until && log_.find_open(from) == nullptr
                          : log_.leader() != nullptr && log_.leader()->index == from;
  if (!counts) return Drop::kOutOfRole;
  if (is_leader()) send_claim(Claim::kDissolved);
  fail(Failure::kDropped, "the room has an older match, whose players had paused. Join again to play in it.");
  return {};
}

// Takes the log or the refusal of the member whom the room confirms as the leader.
void Lockstep::follow_leader() {
  const auto found = std::ranges::find_if(peers_, [&](const auto& item) {
    return (item.second.incoming_complete || item.second.refusal) && is_vouched_for(item.first);
  });
  if (found == peers_.end()) return;
  Peer& leader = found->second;
  if (leader.refusal) {
    return fail(Failure::kRefused, "the match is of version '" + printable(*leader.refusal) +
                                       "' of the game, and this is another build, of '" +
                                       printable(options_.settings.version) +
                                       "'. Everyone needs the same one.");
  }
  // The log of a leader who has stalled meanwhile may have ops that the others discard.
  const bool has_stalled = std::ranges::any_of(journal_, [&](const JournalEntry& entry) {
    LittleReader reader(entry.payload);
    return static_cast<Op>(reader.u8()) == Op::kStall &&
           static_cast<Verdict>(reader.u8()) != Verdict::kKeep && reader.u8() == found->first;
  });
  if (!has_stalled && !adopt(std::exchange(leader.incoming, {}))) drops_.add(Drop::kMalformed);
  restart_search();
}

// Whether more members name this leader than any other, even if those who have yet to answer all name the
// strongest rival. The member with the lowest rank breaks a tie.
bool Lockstep::is_vouched_for(Index leader) const {
  const bool waits = clock_.elapsed() < search_began_ + kWitnessTimeout;
  std::array<size_t, 256> votes{};
  size_t undecided = 0;
  const Peer* first = nullptr;
  for (const auto& [index, peer] : peers_) {
    const bool may_answer = waits && peer.in_lockstep && !peer.leader && !peer.has_no_match;
    if (peer.leader) ++votes[*peer.leader];
    if (may_answer) ++undecided;
    if ((peer.leader || may_answer) && (first == nullptr || peer.rank < first->rank)) first = &peer;
  }
  const size_t in_favour = std::exchange(votes[leader], 0);
  const size_t against = std::ranges::max(votes) + undecided;
  return in_favour > against || (in_favour == against && first != nullptr && first->leader == leader);
}

// Once every lockstep peer has answered NO MATCH or has stopped, the lowest eligible index creates the match.
bool Lockstep::may_create() const {
  const auto defers = [&](const auto& item) {
    const Peer& peer = item.second;
    if (has_stopped(peer) && clock_.unbroken() >= kGrace) return true;
    if (!peer.in_lockstep || (!has_tags_ && sender_.now() >= peer.last_received + kStockTimeout)) return true;
    return peer.has_no_match && (!peer.would_create || item.first > index_);
  };
  return !options_.spectator && sender_.now() >= untagged_until_ && std::ranges::all_of(peers_, defers);
}

Lockstep::DropReason Lockstep::handle_hello(Index from, LittleReader reader) {
  const uint32_t search = reader.u32();
  const bool same_wire = reader.u8() == kWireVersion;
  if (!reader.ok()) return Drop::kMalformed;
  const bool same_game =
      reader.u8() == log_.settings.words && text_of(reader.blob(kMaxText)) == log_.settings.version;
  if (same_wire && !reader.ok()) return Drop::kMalformed;

  last_hello_ = sender_.now();
  if (!has_log_ || log_.leader() == nullptr) {
    begin(Op::kNoMatch).u8(from).u32(search).u8(!has_log_ && !options_.spectator ? 1 : 0);
    post(room::Class::kDatagram, from);
  } else if (!is_leader()) {
    begin(Op::kLeader).u8(from).u32(search).u8(log_.leader()->index);
    post(room::Class::kDatagram, from);
  } else if (!same_wire || !same_game) {
    begin(Op::kRefuse).u8(from).u32(search).blob(bytes_of(log_.settings.version));
    post(room::Class::kDatagram, from);
  } else if (peers_[from].served != search && warnings_.empty() && queue_.empty() && !is_warned()) {
    // The log cannot express a WARN, so during one the newcomer has to ask again.
    transfers_.remove_if([&](const Transfer& transfer) { return transfer.to == from; });
    if (transfers_.size() >= kMaxTransfers || sender_.now() < served_at_[from] + kServeInterval)
      return Drop::kTooManyJoins;
    served_at_[from] = sender_.now();
    peers_[from].served = search;
    LittleWriter writer(transfers_.emplace_back(Transfer{from, search}).bytes);
    log_.write(writer);
    for (const Candidate& candidate : candidates_)
      writer.u8(candidate.index).u32(candidate.ticket).blob(bytes_of(candidate.name));
  }
  return {};
}

void Lockstep::feed_transfers() {
  while (!transfers_.empty() && sender_.backlog() < kMaxBacklog) {
    Transfer& transfer = transfers_.front();
    const ByteView rest = ByteView(transfer.bytes).subspan(transfer.sent);
    const bool last = rest.size() <= kChunk;
    const ByteView chunk = last ? rest : rest.first(kChunk);
    transfer.sent += chunk.size();
    begin(Op::kLog).u8(transfer.to).u32(transfer.search).u8(last ? 1 : 0).bytes(chunk);
    post(room::Class::kBulk, transfer.to);
    if (last) transfers_.pop_front();
  }
}

Lockstep::DropReason Lockstep::handle_answer(Index from, Op op, LittleReader reader) {
  const Index to = reader.u8();
  const uint32_t search = reader.u32();
  if (!reader.ok() || reader.remaining() == 0) return Drop::kMalformed;
  if (to != index_ || search != search_ || has_log_) return {};
  Peer& peer = peers_[from];
  peer.has_no_match = op == Op::kNoMatch;
  if (op == Op::kNoMatch) {
    peer.leader.reset();
    peer.would_create = reader.u8() != 0;
    return {};
  }
  peer.leader = op == Op::kLeader ? reader.u8() : from;
  if (op == Op::kLog) return handle_log(from, reader);
  if (op == Op::kLeader) return {};
  const std::string_view version = text_of(reader.blob(kMaxText));
  if (!reader.ok()) return Drop::kMalformed;
  peer.refusal = version;
  return {};
}

Lockstep::DropReason Lockstep::handle_log(Index from, LittleReader reader) {
  Peer& peer = peers_[from];
  if (peer.incoming_complete || peer.incoming_discarded) return Drop::kOutOfOrder;
  peer.incoming_complete = reader.u8() != 0;
  LittleWriter(peer.incoming).bytes(reader.rest());
  if (incoming_size() <= kMaxTransfer) return {};
  // The sender of the most pays, so that no member can make us discard the leader's log.
  Peer& largest = std::ranges::max_element(peers_, {}, [](const auto& item) {
                    return item.second.incoming.size();
                  })->second;
  largest.incoming = {};
  largest.incoming_complete = false;
  largest.incoming_discarded = true;
  return Drop::kTableFull;
}

bool Lockstep::adopt(ByteView bytes) {
  LittleReader reader(bytes);
  auto log = InputHistory::read(reader);
  std::vector<Candidate> candidates;
  while (log && reader.remaining() > 0 && candidates.size() < room::kEveryone)
    candidates.push_back({reader.u8(), reader.u32(), std::string(text_of(reader.blob(kMaxText)))});
  if (!log || !reader.ok() || log->settings.version != options_.settings.version ||
      log->settings.words != options_.settings.words)
    return false;
  log_ = std::move(*log);
  candidates_ = std::move(candidates);
  has_log_ = true;
  adopted_at_ = sender_.now();
  remove(index_);
  replay_journal();
  // A replayed DROP may concern an earlier member with the same index.
  for (auto& [index, peer] : peers_) peer.dropped = false;
  return true;
}

// Ops that the log already contains are rejected by their frame or ticket. A departure has neither, and could
// remove a later member with the same index. So a journal entry is skipped if it is older than the ASK with
// which the index's present holder, according to the received log, joined.
void Lockstep::replay_journal() {
  const std::vector<JournalEntry> journal = std::exchange(journal_, {});
  std::array<size_t, 256> first_relevant{};
  for (size_t place = 0; place < journal.size(); ++place) {
    const auto& [from, payload] = journal[place];
    LittleReader reader(payload);
    if (static_cast<Op>(reader.u8()) != Op::kAsk) continue;
    const auto matches = [index = from, ticket = reader.u32()](const auto& one) {
      return one.index == index && one.ticket == ticket;
    };
    if (std::ranges::any_of(log_.spans, matches) || std::ranges::any_of(candidates_, matches))
      first_relevant[from] = place;
  }
  for (size_t place = 0; place < journal.size(); ++place) {
    const auto& [from, payload] = journal[place];
    if (place < first_relevant[from]) continue;
    if (static_cast<Op>(LittleReader(payload).u8()) == Op::kStall) {
      handle_stall(from, payload);
    } else {
      receive_in_order(from, payload);
    }
    release_ops();
  }
}

void Lockstep::add_to_journal(Index from, ByteView payload) {
  constexpr size_t kLongest = 1 + 4 + 2 + kMaxText;
  if (payload.size() > kLongest) return drops_.add(Drop::kMalformed);
  journal_.push_back({from, Bytes(payload.begin(), payload.end())});
  journal_size_ += sizeof(JournalEntry) + payload.size();
  if (journal_size_ > kMaxJournal) restart_search();
}

}  // namespace relan::netcode
