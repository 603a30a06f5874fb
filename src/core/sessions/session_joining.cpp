// Session: the join handshake, as seen by the joiner, the host and the other peers.
#include "core/bytes/little_endian.h"
#include "core/sessions/session.h"

namespace relan::sessions {
namespace {

std::optional<crypto::PublicKey> leading_key(ByteView data) {
  crypto::PublicKey key{};
  if (data.size() < key.size()) return std::nullopt;
  std::ranges::copy(data.first(key.size()), key.begin());
  return key;
}

// The bytes of names and data that the table adds to a roster.
size_t content_size(const Table& table) {
  size_t size = 0;
  for (const Id id : table.ids()) {
    const Entry& entry = *table.find(id);
    size += entry.name.size() + entry.long_name.size();
    for (const auto& [key, data] : entry.data) size += data.size();
  }
  return size;
}

}  // namespace

Session::Result Session::join(const Guid& instance, std::string_view password) {
  if (state_ != State::kOutside) return state_ == State::kNotInRoom ? Result::kNotInRoom : Result::kInSession;
  const Listing* listing = directory_.find(instance);
  if (listing == nullptr) return Result::kNoSuchSession;
  if (password.size() > dialect_.max_password) return Result::kTooLarge;
  state_ = State::kJoining;
  description_.instance = listing->description.instance;
  description_.has_password = listing->description.has_password;
  password_ = password;
  join_hides_password_ = listing->protocol == Directory::Protocol::kCurrent && !password.empty();
  join_deadline_ = sender_.now() + kJoinTimeout;
  request_join(*listing);
  return Result::kOk;
}

void Session::request_join(const Listing& listing) {
  if (join_hides_password_ && listing.protocol != Directory::Protocol::kCurrent) return;
  host_ = listing.host;
  cpace_.reset();
  const bool stock = listing.protocol == Directory::Protocol::kStock;
  join_number_ = stock ? 0 : sender_.random() | 1;  // zero is reserved for JOIN
  // An older relan refuses a KNOCK without a proof if its session has a password.
  if (listing.protocol != Directory::Protocol::kCurrent || password_.empty()) return knock({});
  cpace_.emplace(offer_proof(description_.instance, host_, password_, join_number_));
}

// The host has left, and the join waits for a successor to announce the session. Our request may yet be
// granted, by a new host at the same index. We would ignore that admission, so LEAVE undoes it for the
// others.
void Session::suspend_join() {
  host_ = room::kEveryone;
  if (join_number_ != 0) post({Op::Kind::kLeave});
}

// Any successor may grant a JOIN. Only a stock successor's ACCEPT also answers our next request.
void Session::resume_join(const Listing& listing) {
  if (join_number_ == 0 && listing.protocol != Directory::Protocol::kStock) post({Op::Kind::kLeave});
  request_join(listing);
}

// Sends the request itself, from which the journal starts.
void Session::knock(ByteView proof) {
  cpace_.reset();
  roster_.clear();
  journal_.clear();
  overflowed_.reset();
  if (join_number_ == 0) return post({.kind = Op::Kind::kJoin, .name = password_});
  Op request{.kind = Op::Kind::kKnock, .owner = host_, .number = join_number_, .description = description_};
  LittleWriter(request.data).bytes(own_keys().public_key).bytes(proof);
  post(request);
}

// Fails the join. An admission may still be in flight, so close() sends LEAVE to undo it.
void Session::fail_join(Result result) {
  join_result_ = result;
  close();
}

void Session::handle_request(Index from, const Op& op) {
  if (members_[from]) return drops_.add(Drop::kOutOfRole);
  add_to_journal(from, op);
  Peer& peer = peers_[from];
  peer.pending_join = op.number;
  peer.might_be_member = false;
  peer.key = leading_key(op.data);
  peer.asked_host = op.owner;
  // A stock JOIN names no session. A stock host answers it, or else the relan host with the lowest index.
  const bool stock = op.kind == Op::Kind::kJoin;
  const auto goes_first = [&](const Listing& other) {
    return other.protocol == Directory::Protocol::kStock || other.host < index_;
  };
  const bool for_us = stock ? std::ranges::none_of(directory_.listings(), goes_first)
                            : op.owner == index_ && op.description.instance == description_.instance;
  if (!is_host() || !for_us) return;

  // A request that follows an OFFER has been counted already.
  if (!peer.expected_tag && !join_rates_[from].admit(sender_.now(), kMaxJoins))
    return drops_.add(Drop::kTooManyJoins);
  peer.pending_join.reset();
  const auto refusal = find_refusal(peer, op);
  peer.expected_tag.reset();
  refusal ? post({.kind = Op::Kind::kRefuse, .to = from, .number = *refusal}) : admit(from, op);
}

std::optional<uint32_t> Session::find_refusal(const Peer& joiner, const Op& request) const {
  if (!knows_password(joiner, request)) return dialect_.wrong_password;
  if (!has_free_place() || (description_.flags & dialect_.closed_flag) != 0 ||
      sender_.backlog() + content_size(players_) + content_size(groups_) >= kMaxBacklog)
    return dialect_.session_full;
  return std::nullopt;
}

void Session::admit(Index joiner, const Op& request) {
  const bool stock = request.kind == Op::Kind::kJoin;
  add_member(joiner);
  directory_.handle_admitted(index_, joiner, description_.instance);
  const Op answer{.kind = stock ? Op::Kind::kAccept : Op::Kind::kAdmit,
                  .to = joiner,
                  .number = request.number,
                  .data = to_indexes(members_),
                  .description = description()};
  if (stock) post(answer);
  for (const Op& part : roster_for(joiner)) {
    const Op wrapped{
        .kind = Op::Kind::kCatchUp, .to = joiner, .number = request.number, .data = encode(dialect_, part)};
    post(stock ? part : wrapped);
  }
  if (!stock) post(answer);
}

void Session::add_member(Index index) {
  members_[index] = true;
  if (const auto& key = peers_[index].key) member_keys_[index] = *key;
}

std::vector<Op> Session::roster_for(Index to) const {
  const bool keyed = dialect_.max_keys > 1;
  const auto introduce = [&](Op::Kind kind, const Entry& entry) {
    Op op{.kind = kind,
          .to = to,
          .owner = entry.owner,
          .id = entry.id,
          .other = entry.parent,
          .name = entry.name,
          .long_name = entry.long_name,
          .flags = entry.flags,
          .address = entry.address};
    if (!keyed && !entry.data.empty()) op.data = entry.data.begin()->second;
    return op;
  };
  std::vector<Op> ops;
  for (const Id id : players_.ids()) {
    const Entry& player = *players_.find(id);
    ops.push_back(introduce(Op::Kind::kPlayer, player));
    for (const auto& [key, data] : player.data) {
      if (keyed) ops.push_back({.kind = Op::Kind::kData, .to = to, .id = id, .key = key, .data = data});
    }
  }
  for (const Id id : groups_.descendants(0)) {
    const Entry& group = *groups_.find(id);
    ops.push_back(introduce(Op::Kind::kGroup, group));
    for (const Id player : group.players)
      ops.push_back({.kind = Op::Kind::kLink, .to = to, .id = player, .other = id});
  }
  if (!member_keys_.contains(to)) return ops;  // the joiner would not know the remaining ops
  for (const Id id : groups_.ids()) {
    for (const Id group : groups_.find(id)->shortcuts)
      ops.push_back({.kind = Op::Kind::kNest, .id = group, .other = id});
  }
  for (const auto& [member, key] : member_keys_)
    ops.push_back({.kind = Op::Kind::kKey, .owner = member, .data = Bytes(key.begin(), key.end())});
  for (const Index member : to_indexes(asking_)) ops.push_back({.kind = Op::Kind::kAsk, .owner = member});
  return ops;
}

void Session::handle_own_answer(Index from, const Op& op) {
  // Until the host has proved the password, we have made no request that it could answer.
  if (state_ != State::kJoining || from != host_ || cpace_) return drops_.add(Drop::kOutOfRole);
  if (op.kind == Op::Kind::kRefuse)
    return fail_join(op.number == dialect_.wrong_password ? Result::kWrongPassword : Result::kNoRoom);
  if (op.number != join_number_ || op.description.instance != description_.instance) return;
  // Fail if the journal lost ops of a member. ACCEPT lists no members, so there any loss counts.
  const auto is_lost = [&](Index member) { return overflowed_[member]; };
  if (op.kind == Op::Kind::kAccept ? overflowed_.any() : std::ranges::any_of(op.data, is_lost))
    return fail_join(Result::kUnanswered);
  enter(op);
}

// An answer counts only while its request is pending: the joiner may have left, and its index been reused.
void Session::handle_answer(Index from, const Op& op) {
  if (op.to == index_) return handle_own_answer(from, op);
  const bool refused = op.kind == Op::Kind::kRefuse;
  const auto joiner = peers_.find(op.to);
  const bool is_awaited = !refused && joiner != peers_.end() && joiner->second.pending_join == op.number;
  if (is_awaited && (joiner->second.asked_host == from || joiner->second.asked_host == room::kEveryone))
    directory_.handle_admitted(from, op.to, op.description.instance);
  const bool by_our_host = state_ != State::kOutside && from == host_;
  const Listing* listing = directory_.hosted_by(from);
  if (!by_our_host &&
      (refused || listing == nullptr || listing->description.instance != op.description.instance))
    return;
  if (op.to == from || op.to == room::kEveryone) return drops_.add(Drop::kOutOfRole);
  if (by_our_host) forget_until_request(op);
  // A stock peer that sends JOIN twice may mismatch the answers, so a REFUSE removes even a member.
  if (refused) return members_[op.to] ? handle_left(op.to) : void();
  if (!is_awaited) return;
  joiner->second.pending_join.reset();
  joiner->second.accepted_to = op.description.instance;
  if (by_our_host && state_ == State::kMember) add_member(op.to);
}

// Erases the joiner's journal entries up to its request. Those ops may belong to another session.
void Session::forget_until_request(const Op& answer) {
  const auto is_joiners = [&](const JournalEntry& entry) { return entry.from == answer.to; };
  const auto request = std::ranges::find_if(journal_, [&](const JournalEntry& entry) {
    const bool asks = entry.op.kind == Op::Kind::kJoin || entry.op.kind == Op::Kind::kKnock;
    return is_joiners(entry) && asks &&
           (answer.kind == Op::Kind::kRefuse || entry.op.number == answer.number);
  });
  if (request != journal_.end())
    journal_.erase(std::remove_if(journal_.begin(), request + 1, is_joiners), request + 1);
}

void Session::handle_catch_up(Index from, const Op& op) {
  if (op.to != index_) return;
  if (state_ != State::kJoining || from != host_ || op.number != join_number_)
    return drops_.add(Drop::kOutOfRole);
  auto part = decode(dialect_, op.data);
  if (std::holds_alternative<Drop>(part)) return drops_.add(Drop::kMalformed);
  if (roster_.size() >= kMaxJournal) return fail_join(Result::kNoRoom);
  roster_.push_back(std::move(*std::get_if<Op>(&part)));
}

void Session::enter(const Op& answer) {
  state_ = State::kMember;
  was_admitted_ = true;
  join_result_ = Result::kOk;
  description_ = answer.description;
  stock_host_ = answer.kind == Op::Kind::kAccept;
  members_[index_] = members_[host_] = true;
  members_ |= to_members(answer.data);
  directory_.handle_admitted(host_, index_, description_.instance);
  for (const auto& [index, peer] : peers_) {
    if (stock_host_ && peer.accepted_to == description_.instance) members_[index] = true;
  }
  const std::vector<JournalEntry> journal = std::exchange(journal_, {});
  for (const Op& part : std::exchange(roster_, {})) restore(part);
  muted_ = true;
  for (const JournalEntry& entry : journal) apply(entry.from, entry.op);
  muted_ = false;
  catching_up_ = stock_host_;
  if (stock_host_) journal_ = journal;
}

Index Session::owner_of_entry(const Op& op) {
  if (op.kind == Op::Kind::kPlayer) return op.owner;
  const bool is_about_group = op.kind == Op::Kind::kGroup || op.kind == Op::Kind::kNest;
  for (size_t creator = 0; is_about_group && creator < room::kEveryone; ++creator) {
    if (dialect_.groups.is_from(static_cast<Index>(creator), op.kind == Op::Kind::kNest ? op.other : op.id))
      return static_cast<Index>(creator);
  }
  const Entry* player = op.kind == Op::Kind::kData ? players_.find(op.id) : nullptr;
  return player != nullptr ? player->owner : host_;
}

// Applies one roster entry as if its owner had sent it, then replays the journaled ops about the same id.
void Session::restore(const Op& op) {
  if (op.kind == Op::Kind::kKey || op.kind == Op::Kind::kAsk) {
    if (!members_[op.owner]) return;
    if (const auto key = leading_key(op.data)) member_keys_[op.owner] = *key;
    if (op.kind == Op::Kind::kAsk) asking_[op.owner] = true;
    return;
  }
  const Index owner = owner_of_entry(op);
  const auto is_departure = [&](const JournalEntry& entry) {
    return entry.from == owner && entry.op.kind == Op::Kind::kLeave;
  };
  // Players that the roster lists under our own index belong to a previous holder of the index.
  if (op.kind == Op::Kind::kPlayer &&
      (owner == index_ || !dialect_.players.is_from(owner, op.id) || owner == room::kEveryone ||
       std::ranges::any_of(journal_, is_departure)))
    return;

  muted_ = !catching_up_ || !dialect_.reports_stock_roster;
  if (op.kind == Op::Kind::kPlayer) members_[owner] = true;
  if (op.kind == Op::Kind::kNest) apply_shortcut(owner, op);
  if (op.kind == Op::Kind::kGroup) {
    apply_group(owner, op);
    // The host may be disbanding a group of our index's previous holder, so do not reuse that group's id.
    const uint32_t counter = op.id - dialect_.groups.make(index_, dialect_.groups.first);
    if (owner == index_) group_counter_ = std::max(group_counter_, counter + 1);
  } else if (op.kind == Op::Kind::kPlayer || op.kind == Op::Kind::kLink ||
             (op.kind == Op::Kind::kData && owner != index_)) {
    apply(owner, op);
  }
  for (const JournalEntry& entry : journal_) {
    if (entry.op.refers_to(op.id)) apply(entry.from, entry.op);
  }
  muted_ = false;
}

void Session::add_to_journal(Index from, const Op& op) {
  if (state_ != State::kJoining && !catching_up_) return;
  // The roster will not contain this group, unless a new group with the same id is created first.
  if (op.kind == Op::Kind::kDisband && from == host_ && state_ == State::kJoining) {
    std::erase_if(journal_, [&](const JournalEntry& entry) { return entry.op.refers_to(op.id); });
    return;
  }
  std::erase_if(journal_, [&](const JournalEntry& entry) {
    return op.kind == Op::Kind::kData && entry.from == from && entry.op.kind == op.kind &&
           entry.op.id == op.id && entry.op.key == op.key;
  });
  // Limit each peer's share, so that one flood cannot fill the journal.
  const auto share = static_cast<size_t>(std::ranges::count(journal_, from, &JournalEntry::from));
  const size_t limit = kMaxJournal / 16 + (op.kind == Op::Kind::kLeave ? 1 : 0);
  if (share < limit) return journal_.push_back({from, op});
  overflowed_[from] = true;
  drops_.add(Drop::kTableFull);
}

}  // namespace relan::sessions
