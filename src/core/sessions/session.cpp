// Session: discovery, hosting, leaving and host migration.
#include "core/sessions/session.h"

#include "core/room/payloads.h"

namespace relan::sessions {

using Protocol = Directory::Protocol;

std::vector<Session::Listing> Session::discover() {
  if (state_ == State::kOutside && sender_.now() >= here_sent_at_ + kHereInterval) {
    here_sent_at_ = sender_.now();
    post({Op::Kind::kHere});
  }
  return directory_.shown();
}

// Fails if the room has a stock host, which would treat every JOIN and player as part of its own session.
Session::Result Session::create(Description description, std::string_view password) {
  if (state_ != State::kOutside) return state_ == State::kNotInRoom ? Result::kNotInRoom : Result::kInSession;
  if (std::ranges::count(directory_.listings(), Protocol::kStock, &Listing::protocol) > 0)
    return Result::kInSession;
  state_ = State::kMember;
  host_ = index_;
  members_[index_] = true;
  member_keys_[index_] = own_keys().public_key;
  options_.random(description_.instance);
  description_.instance = Directory::bind(description_.instance, index_);
  description_.application = description.application;
  description_.lobby_instance = description.lobby_instance;
  const Result result = describe(std::move(description), password);
  if (result != Result::kOk) reset();
  return result;
}

Session::Result Session::describe(Description description, std::string_view password) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  if (!is_host()) return Result::kNotAllowed;
  const bool countable = uint64_t{description.max_players} >> (8 * dialect_.number_size) == 0;
  if (description.name.size() > std::max(dialect_.max_session_name, dialect_.extended.name) ||
      password.size() > dialect_.max_password || !countable)
    return Result::kTooLarge;
  description.instance = description_.instance;
  description.application = description_.application;
  description.lobby_instance = description_.lobby_instance;
  description.has_password = !password.empty();
  description_ = std::move(description);
  if (std::exchange(password_, std::string(password)) != password) share_password();
  announce(room::kEveryone);
  return Result::kOk;
}

void Session::close() {
  if (state_ != State::kJoining && state_ != State::kMember) return;
  for (const Id id : players_.ids(index_)) post({.kind = Op::Kind::kGone, .id = id});
  post({Op::Kind::kLeave});
  if (is_host()) directory_.announce({index_, description_, Protocol::kCurrent, members_});
  directory_.handle_left(index_);
  reset();
}

Description Session::description() const {
  Description description = description_;
  description.players = players_.count();
  return description;
}

void Session::handle_room_entered(const transport::RoomEntered& entered) {
  state_ = State::kOutside;
  index_ = entered.index;
  for (size_t other = 0; other < room::kEveryone; ++other) {
    const bool listed =
        std::ranges::any_of(entered.peers, [&](const auto& peer) { return peer.member.index == other; });
    silent_peers_[other] = other != index_ && (listed || entered.unlisted > 0);
    if (silent_peers_[other]) peers_[static_cast<Index>(other)].might_be_member = true;
  }
  Members possible_hosts = silent_peers_;
  for (const transport::Peer& peer : entered.peers) {
    if (peer.member.tag != 0 && peer.member.tag != room::payload::kSession)
      possible_hosts[peer.member.index] = false;
  }
  directory_ = Directory(possible_hosts);
  here_sent_at_ = sender_.now();
  post({Op::Kind::kHere});
}

void Session::handle_room_exited() {
  if (state_ == State::kMember) emit({Event::Type::kLost});
  if (state_ == State::kJoining) join_result_ = Result::kNotInRoom;
  reset();
  state_ = State::kNotInRoom;
  peers_.clear();
  previews_.clear();
  password_tests_.clear();
  directory_ = {};
}

void Session::handle_data(Index from, ByteView payload) {
  auto decoded = decode(dialect_, payload);
  if (const auto* drop = std::get_if<Drop>(&decoded)) return drops_.add(*drop);
  if (state_ == State::kNotInRoom) return;
  dispatch(from, std::move(*std::get_if<Op>(&decoded)));
  silent_peers_[from] = false;
}

void Session::handle_timeout() {
  if (place_.answer && sender_.now() >= place_.deadline) release_place();
  if (sender_.now() < join_deadline_) return;
  if (state_ == State::kJoining) fail_join(Result::kUnanswered);
  catching_up_ = false;
  journal_.clear();
}

void Session::dispatch(Index from, Op op) {
  const bool is_keyless_request =
      op.kind == Op::Kind::kJoin || (op.kind == Op::Kind::kKnock && op.data.empty());
  if (is_keyless_request && options_.keyed_room) return drops_.add(Drop::kOutOfRole);
  switch (op.kind) {
    case Op::Kind::kIdle: return directory_.handle_idle(from);
    case Op::Kind::kHere: return handle_here(from);
    case Op::Kind::kAbout: peers_[from].about = std::move(op); return;
    case Op::Kind::kSession: return handle_session(from, std::move(op));
    case Op::Kind::kOffer: return handle_offer(from, op);
    case Op::Kind::kChallenge: return handle_challenge(from, op);
    case Op::Kind::kNewPassword: return handle_new_password(from, op);
    case Op::Kind::kPeek: return handle_peek(from, op);
    case Op::Kind::kPreview: return handle_preview(from, op);
    case Op::Kind::kGrant:
    case Op::Kind::kDeny: return handle_grant(from, op);
    case Op::Kind::kKey: return drops_.add(Drop::kOutOfRole);
    case Op::Kind::kJoin:
    case Op::Kind::kKnock: return handle_request(from, op);
    case Op::Kind::kAccept:
    case Op::Kind::kAdmit:
    case Op::Kind::kRefuse: return handle_answer(from, op);
    case Op::Kind::kCatchUp: return handle_catch_up(from, op);
    case Op::Kind::kLeave: return handle_left(from);
    default: break;
  }
  if (op.to != room::kEveryone && op.to != index_) return;
  // kData sets a player's data. In a stock host's roster it has no recipient, and covers others' players too.
  const bool restates = op.kind == Op::Kind::kData && !dialect_.players.is_from(from, op.id);
  if (op.to == index_ || restates) {
    if (catching_up_ && from == host_) return restore(op);
    return drops_.add(Drop::kOutOfRole);
  }
  if (op.kind != Op::Kind::kMessage && op.kind != Op::Kind::kPiece) add_to_journal(from, op);
  if (state_ == State::kMember && !apply(from, op)) drops_.add(Drop::kOutOfRole);
}

void Session::handle_here(Index from) {
  peers_[from].might_be_member = false;
  peers_[from].is_browsing = true;
  // If another member hosts a session whose GUID names us as its creator, the asker waits for our word.
  if (!is_host() && !directory_.names_creator(index_)) return;
  if (sender_.backlog() >= kMaxBacklog) return drops_.add(Drop::kLinkBacklog);
  if (!here_rates_[from].admit(sender_.now(), kMaxHereOps)) return drops_.add(Drop::kTooManyJoins);
  is_host() ? announce(from) : post({.kind = Op::Kind::kIdle, .to = from});
}

void Session::handle_session(Index from, Op op) {
  const auto about = std::exchange(peers_[from].about, std::nullopt);
  Description& announced = op.description;
  const bool extended = about && about->description.instance == announced.instance;
  if (extended) announced.application = about->description.application;
  // A relan host sends ABOUT before SESSION, but we may have entered the room after the ABOUT. Ask again.
  if (!extended && silent_peers_[from]) return post({Op::Kind::kHere});

  Listing listing{from, announced, extended ? Protocol::kOlder : Protocol::kStock};
  if (extended && !about->data.empty())
    listing = {from, announced, Protocol::kCurrent, to_members(about->data)};
  const bool ours = state_ == State::kMember && announced.instance == description_.instance;
  // A member belongs to one session, and a session has one host.
  if ((ours ? from != host_ : members_[from]) ||
      (options_.keyed_room && listing.protocol != Protocol::kCurrent))
    return drops_.add(Drop::kOutOfRole);
  if (op.to != room::kEveryone && op.to != index_) return;

  const Listing& listed = directory_.announce(std::move(listing));
  if (state_ == State::kJoining && host_ == room::kEveryone && listed.is_rightful &&
      announced.instance == description_.instance)
    resume_join(listed);
  if (!ours || op.to != room::kEveryone) return;
  // A stock peer that took over as host does not know the application GUID.
  announced.application = description_.application;
  description_ = std::move(announced);
  emit({Event::Type::kDescription});
}

void Session::handle_left(Index index) {
  peers_.erase(index);
  previews_.erase(index);
  password_tests_.erase(index);
  silent_peers_[index] = false;
  directory_.handle_left(index);
  if (state_ == State::kJoining && index == host_) suspend_join();
  add_to_journal(index, {Op::Kind::kLeave});
  if (state_ != State::kMember || !members_[index]) return;
  remove_member(index);
  if (index == host_) elect_host();
}

void Session::elect_host() {
  if ((description_.flags & dialect_.migrate_flag) != dialect_.migrate_flag) {
    emit({Event::Type::kLost});
    return close();  // sends LEAVE, without which a stock peer would keep waiting for us
  }
  catching_up_ = false;
  host_ = lowest(members_);
  release_place();  // the game's next call asks the new host
  if (is_host()) granted_ = asking_;
  if (is_host() && changed_password_) password_ = *changed_password_;
  if (!description_.has_password) password_.clear();
  emit({.type = Event::Type::kHostChanged, .own = is_host()});
  if (is_host()) announce(room::kEveryone);
}

void Session::announce(Index to) {
  post({.kind = Op::Kind::kAbout, .to = to, .data = to_indexes(members_), .description = description()});
  post({.kind = Op::Kind::kSession, .to = to, .description = description()});
}

// Pushes the new player count to browsing peers, because a stock peer sends HERE only once.
void Session::announce_count() {
  for (const auto& [index, peer] : peers_) {
    if (is_host() && peer.is_browsing && !members_[index] && sender_.backlog() < kMaxBacklog) announce(index);
  }
}

void Session::reset() {
  state_ = State::kOutside;
  description_ = {};
  password_.clear();
  host_ = room::kEveryone;
  members_ = asking_ = granted_ = {};
  member_keys_.clear();
  changed_password_.reset();
  for (auto& [index, peer] : peers_) peer.expected_tag.reset();
  place_ = {};
  cpace_.reset();
  players_ = {};
  groups_ = {};
  roster_.clear();
  journal_.clear();
  catching_up_ = stock_host_ = was_admitted_ = false;
  here_sent_at_ = {};
}

// Answers to join requests are broadcast, because every member tracks who is in the session.
void Session::post(const Op& op) {
  const bool public_answer =
      op.kind == Op::Kind::kAccept || op.kind == Op::Kind::kAdmit || op.kind == Op::Kind::kRefuse;
  if (!sender_.send(room::Class::kOrdered, public_answer ? room::kEveryone : op.to, encode(dialect_, op)))
    drops_.add(Drop::kLinkBacklog);
}

}  // namespace relan::sessions
