// Joining, at the joiner, at the host, and at those who look on.
#include "core/sessions/session.h"

namespace relan::sessions {

Session::Result Session::join(const Guid& instance, std::string_view password) {
  if (state_ != State::kOutside) return state_ == State::kUnseated ? Result::kNoSeat : Result::kInSession;
  const Listing* listing = find_listing(instance);
  if (listing == nullptr) return Result::kNoSuchSession;
  if (password.size() > dialect_.max_password) return Result::kTooLarge;
  state_ = State::kJoining;
  description_.instance = instance;
  password_ = password;
  join_deadline_ = outlet_.now() + kJoinTimeout;
  knock(*listing);
  return Result::kOk;
}

void Session::knock(const Listing& listing) {
  host_ = listing.host;
  picture_.clear();
  journal_.clear();
  overflowed_.reset();
  knock_ = listing.extended ? outlet_.random() | 1 : 0;
  if (!listing.extended) return post({.kind = Op::Kind::kJoin, .name = password_});
  post({.kind = Op::Kind::kPassword, .to = host_, .name = password_});
  post({.kind = Op::Kind::kKnock, .owner = host_, .number = knock_, .description = description_});
}

// An admission may be on its way all the same, and our LEAVE undoes it.
void Session::end_join(Result result) {
  join_result_ = result;
  close();
}

void Session::handle_request(Index from, const Op& op) {
  if (members_[from]) return drops_.add(Drop::kOutOfRole);
  note(from, op);
  Peer& peer = peers_[from];
  peer.asking = op.number;
  peer.might_be_member = false;
  // A stock JOIN names no session. Of our hosts, the lowest answers it.
  const bool stock = op.kind == Op::Kind::kJoin;
  const auto goes_first = [&](const Listing& other) { return !other.extended || other.host < index_; };
  const bool for_us = stock ? std::ranges::none_of(listings_, goes_first)
                            : op.owner == index_ && op.description.instance == description_.instance;
  if (!is_host() || !for_us) return;

  if (!join_rates_[from].admit(outlet_.now(), kMaxJoins)) return drops_.add(Drop::kTooManyJoins);
  peer.asking.reset();
  if (const auto refusal = find_refusal(from, stock ? op.name : peer.password)) {
    return post({.kind = Op::Kind::kRefuse, .to = from, .number = *refusal});
  }
  members_[from] = true;
  peer.reserved_until = outlet_.now() + kJoinTimeout;
  Op answer{.kind = stock ? Op::Kind::kAccept : Op::Kind::kAdmit,
            .to = from,
            .number = op.number,
            .description = description()};
  for (size_t member = 0; member < members_.size(); ++member) {
    if (members_[member]) answer.data.push_back(static_cast<Index>(member));
  }
  if (stock) post(answer);
  for (const Op& part : catch_up_for(from)) {
    post(stock ? part
               : Op{.kind = Op::Kind::kCatchUp,
                    .to = from,
                    .number = op.number,
                    .data = encode(dialect_, part)});
  }
  if (!stock) post(answer);
}

std::optional<uint32_t> Session::find_refusal(Index from, std::string_view password) const {
  if (description_.has_password && password != password_) return dialect_.wrong_password;
  size_t taken = players_.count();
  for (const auto& [index, peer] : peers_) {
    if (index != from && outlet_.now() < peer.reserved_until) ++taken;
  }
  const bool full = description_.max_players != 0 && taken >= description_.max_players;
  if (full || (description_.flags & dialect_.closed_flag) != 0 || outlet_.backlog() >= kMaxBacklog)
    return dialect_.no_room;
  return std::nullopt;
}

std::vector<Op> Session::catch_up_for(Index to) const {
  const bool keyed = dialect_.max_keys > 1;
  const auto introduce = [&](Op::Kind kind, const Entry& entry) {
    Op op{.kind = kind,
          .to = to,
          .owner = entry.owner,
          .id = entry.id,
          .name = entry.name,
          .long_name = entry.long_name};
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
  for (const Id id : groups_.ids()) {
    const Entry& group = *groups_.find(id);
    ops.push_back(introduce(Op::Kind::kGroup, group));
    for (const Id player : group.players)
      ops.push_back({.kind = Op::Kind::kLink, .to = to, .id = player, .other = id});
  }
  return ops;
}

void Session::take_answer(Index from, const Op& op) {
  if (state_ != State::kJoining || from != host_) return drops_.add(Drop::kOutOfRole);
  if (op.kind == Op::Kind::kRefuse)
    return end_join(op.number == dialect_.wrong_password ? Result::kWrongPassword : Result::kNoRoom);
  if (op.number != knock_ || op.description.instance != description_.instance) return;
  // We could not tell what has become of its players. A stock host does not say who is a member.
  const auto is_lost = [&](Index member) { return overflowed_[member]; };
  if (op.kind == Op::Kind::kAccept ? overflowed_.any() : std::ranges::any_of(op.data, is_lost))
    return end_join(Result::kUnanswered);
  enter(op);
}

// An answer counts only while its request stands: the asker may have left since, and its index be another's.
void Session::handle_answer(Index from, const Op& op) {
  if (op.to == index_) return take_answer(from, op);
  const bool refused = op.kind == Op::Kind::kRefuse;
  const bool by_our_host = state_ != State::kOutside && from == host_;
  const Listing* listing = find_listing(op.description.instance);
  if (!by_our_host && (refused || listing == nullptr || listing->host != from)) return;
  if (op.to == from || op.to == room::kEveryone) return drops_.add(Drop::kOutOfRole);
  if (by_our_host) forget_until_request(op);
  // A stock peer that asks twice may take the first answer for the second's.
  if (refused) return members_[op.to] ? handle_left(op.to) : void();
  const auto asker = peers_.find(op.to);
  if (asker == peers_.end() || asker->second.asking != op.number) return;
  asker->second.asking.reset();
  asker->second.accepted_to = op.description.instance;
  if (by_our_host && state_ == State::kMember) members_[op.to] = true;
}

// The host had heard all that came from that index before the request, which may be another session's.
void Session::forget_until_request(const Op& answer) {
  const auto is_askers = [&](const Noted& noted) { return noted.from == answer.to; };
  const auto request = std::ranges::find_if(journal_, [&](const Noted& noted) {
    const bool asks = noted.op.kind == Op::Kind::kJoin || noted.op.kind == Op::Kind::kKnock;
    return is_askers(noted) && asks && (answer.kind == Op::Kind::kRefuse || noted.op.number == answer.number);
  });
  if (request != journal_.end())
    journal_.erase(std::remove_if(journal_.begin(), request + 1, is_askers), request + 1);
}

void Session::handle_catch_up(Index from, const Op& op) {
  if (op.to != index_) return;
  if (state_ != State::kJoining || from != host_ || op.number != knock_) return drops_.add(Drop::kOutOfRole);
  auto part = decode(dialect_, op.data);
  if (std::holds_alternative<Drop>(part)) return drops_.add(Drop::kMalformed);
  if (picture_.size() >= kMaxJournal) return end_join(Result::kNoRoom);
  picture_.push_back(std::move(*std::get_if<Op>(&part)));
}

void Session::enter(const Op& answer) {
  state_ = State::kMember;
  join_result_ = Result::kOk;
  description_ = answer.description;
  stock_host_ = answer.kind == Op::Kind::kAccept;
  members_[index_] = members_[host_] = true;
  for (const Index member : answer.data) members_[member] = member != room::kEveryone;
  for (const auto& [index, peer] : peers_) {
    if (stock_host_ && peer.accepted_to == description_.instance) members_[index] = true;
  }
  const std::vector<Noted> journal = std::exchange(journal_, {});
  for (const Op& part : std::exchange(picture_, {})) restore(part);
  quiet_ = true;
  for (const Noted& noted : journal) apply(noted.from, noted.op);
  quiet_ = false;
  catching_up_ = stock_host_;
  if (stock_host_) journal_ = journal;
}

// Takes a part of the host's picture as if its owner had said it, and then what is newer about the same id.
void Session::restore(const Op& op) {
  Index owner = host_;
  if (op.kind == Op::Kind::kPlayer) owner = op.owner;
  for (size_t maker = 0; op.kind == Op::Kind::kGroup && maker < room::kEveryone; ++maker) {
    if (dialect_.groups.is_from(static_cast<Index>(maker), op.id)) owner = static_cast<Index>(maker);
  }
  if (const Entry* player = op.kind == Op::Kind::kData ? players_.find(op.id) : nullptr)
    owner = player->owner;
  const auto is_departure = [&](const Noted& noted) {
    return noted.from == owner && noted.op.kind == Op::Kind::kLeave;
  };
  // Whatever the host has under our index is from before we came.
  if (op.kind == Op::Kind::kPlayer &&
      (owner == index_ || !dialect_.players.is_from(owner, op.id) || owner == room::kEveryone ||
       std::ranges::any_of(journal_, is_departure)))
    return;

  quiet_ = !catching_up_ || !dialect_.tells_of_catch_up;
  if (op.kind == Op::Kind::kPlayer) members_[owner] = true;
  if (op.kind == Op::Kind::kGroup) {
    apply_group(owner, op);
    // The host may disband an earlier holder's group just as we do, and its word must not hit a new one of
    // ours.
    if (owner == index_)
      group_counter_ =
          std::max(group_counter_, op.id - dialect_.groups.make(index_, dialect_.groups.first) + 1);
  } else if (op.kind == Op::Kind::kPlayer || op.kind == Op::Kind::kLink ||
             (op.kind == Op::Kind::kData && owner != index_)) {
    apply(owner, op);
  }
  for (const Noted& noted : journal_) {
    if (noted.op.id == op.id || noted.op.other == op.id) apply(noted.from, noted.op);
  }
  quiet_ = false;
}

void Session::note(Index from, const Op& op) {
  if (state_ != State::kJoining && !catching_up_) return;
  // The picture to come has no such group, unless one of that id has been made since.
  if (op.kind == Op::Kind::kDisband && from == host_ && state_ == State::kJoining) {
    std::erase_if(journal_,
                  [&](const Noted& noted) { return noted.op.id == op.id || noted.op.other == op.id; });
    return;
  }
  std::erase_if(journal_, [&](const Noted& noted) {
    return op.kind == Op::Kind::kData && noted.from == from && noted.op.kind == op.kind &&
           noted.op.id == op.id && noted.op.key == op.key;
  });
  // One peer's flood must not fill it for the others.
  const auto share = static_cast<size_t>(std::ranges::count(journal_, from, &Noted::from));
  const size_t most = kMaxJournal / 16 + (op.kind == Op::Kind::kLeave ? 1 : 0);
  if (share < most) return journal_.push_back({from, op});
  overflowed_[from] = true;
  drops_.add(Drop::kTableFull);
}

}  // namespace relan::sessions
