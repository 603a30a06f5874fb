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
  restart_search();
}

void Lockstep::restart_search() {
  search_ = sender_.random() | 1;
  next_hello_ = {};
  journal_ = {};
  journal_size_ = 0;
  for (auto& [index, peer] : peers_) {
    peer.has_no_match = peer.would_create = false;
    peer.incoming = {};
  }
}

size_t Lockstep::incoming_size() const {
  size_t size = 0;
  for (const auto& [index, peer] : peers_) size += peer.incoming.size();
  return size;
}

void Lockstep::search() {
  if (may_create()) {
    log_ = InputHistory(options_.settings);
    if (log_.settings.seed == 0) log_.settings.seed = sender_.random();
    has_log_ = true;
    journal_ = {};
    ask();
    return assign_slot(Candidate(candidates_.back()), 0, 0);
  }
  if (sender_.now() < next_hello_) return;
  next_hello_ = sender_.now() + kHelloInterval;
  const Settings& settings = options_.settings;
  begin(Op::kHello).u32(search_).u8(kWireVersion).u8(settings.words).blob(bytes_of(settings.version));
  post();
}

// Once every lockstep peer has answered NO MATCH, the lowest eligible index creates the match.
bool Lockstep::may_create() const {
  const auto defers = [&](const auto& item) {
    const Peer& peer = item.second;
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

  if (!has_log_ || log_.leader() == nullptr) {
    begin(Op::kNoMatch).u8(from).u32(search).u8(!has_log_ && !options_.spectator ? 1 : 0);
    post(room::Class::kDatagram, from);
  } else if (is_leader() && (!same_wire || !same_game)) {
    begin(Op::kRefuse).u8(from).u32(search).blob(bytes_of(log_.settings.version));
    post(room::Class::kDatagram, from);
  } else if (is_leader() && peers_[from].served != search) {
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
  if (op == Op::kLog) return handle_log(from, reader);
  if (op == Op::kNoMatch) {
    peers_[from].has_no_match = true;
    peers_[from].would_create = reader.u8() != 0;
    return {};
  }
  const std::string_view version = text_of(reader.blob(kMaxText));
  if (!reader.ok()) return Drop::kMalformed;
  fail("the match is of version '" + printable(version) + "' of the game, and this is another build, of '" +
       printable(options_.settings.version) + "'. Everyone needs the same one.");
  return {};
}

Lockstep::DropReason Lockstep::handle_log(Index from, LittleReader reader) {
  Bytes& incoming = peers_[from].incoming;
  const bool last = reader.u8() != 0;
  LittleWriter(incoming).bytes(reader.rest());
  if (!last && incoming_size() <= kMaxTransfer) return {};
  const bool adopted = last && adopt(std::exchange(incoming, {}));
  restart_search();
  return adopted ? DropReason() : Drop::kMalformed;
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
  remove(index_);
  replay_journal();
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
    if (payload.empty()) {
      remove(from);
    } else {
      dispatch(from, payload);
    }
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
