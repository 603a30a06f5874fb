// A session's life: finding, hosting, leaving, and the change of host.
#include "core/sessions/session.h"

namespace relan::sessions {

const std::vector<Session::Listing>& Session::look_around() {
  if (state_ == State::kOutside && outlet_.now() >= asked_at_ + kAskInterval) {
    asked_at_ = outlet_.now();
    post({Op::Kind::kHere});
  }
  return listings_;
}

// A stock host takes every join and every player in the room for its own.
Session::Result Session::create(Description description, std::string_view password) {
  if (state_ != State::kOutside) return state_ == State::kUnseated ? Result::kNoSeat : Result::kInSession;
  if (!std::ranges::all_of(listings_, &Listing::extended)) return Result::kInSession;
  state_ = State::kMember;
  host_ = index_;
  members_[index_] = true;
  for (uint8_t& byte : description_.instance) byte = static_cast<uint8_t>(outlet_.random());
  description_.application = description.application;
  const Result result = describe(std::move(description), password);
  if (result != Result::kOk) reset();
  return result;
}

Session::Result Session::describe(Description description, std::string_view password) {
  if (const Result result = check_call(); result != Result::kOk) return result;
  if (!is_host()) return Result::kNotAllowed;
  const bool countable = uint64_t{description.max_players} >> (8 * dialect_.number_size) == 0;
  if (description.name.size() > dialect_.max_session_name || password.size() > dialect_.max_password ||
      !countable)
    return Result::kTooLarge;
  description.instance = description_.instance;
  description.application = description_.application;
  description.has_password = !password.empty();
  description_ = std::move(description);
  password_ = password;
  announce(room::kEveryone);
  return Result::kOk;
}

void Session::close() {
  if (state_ != State::kJoining && state_ != State::kMember) return;
  for (const Id id : players_.ids(index_)) post({.kind = Op::Kind::kGone, .id = id});
  post({Op::Kind::kLeave});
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
    unheard_[other] = other != index_ && (listed || entered.unlisted > 0);
    if (unheard_[other]) peers_[static_cast<Index>(other)].might_be_member = true;
  }
  asked_at_ = outlet_.now();
  post({Op::Kind::kHere});
}

void Session::handle_room_exited() {
  if (state_ == State::kMember) raise({Event::Type::kLost});
  if (state_ == State::kJoining) join_result_ = Result::kNoSeat;
  reset();
  state_ = State::kUnseated;
  peers_.clear();
  listings_.clear();
}

void Session::handle_data(Index from, ByteView payload) {
  auto decoded = decode(dialect_, payload);
  if (const auto* drop = std::get_if<Drop>(&decoded)) return drops_.add(*drop);
  if (state_ == State::kUnseated) return;
  dispatch(from, std::move(*std::get_if<Op>(&decoded)));
  unheard_[from] = false;
}

void Session::handle_timeout() {
  if (outlet_.now() < join_deadline_) return;
  if (state_ == State::kJoining) end_join(Result::kUnanswered);
  catching_up_ = false;
  journal_.clear();
}

void Session::dispatch(Index from, Op op) {
  switch (op.kind) {
    case Op::Kind::kHere: return handle_question(from);
    case Op::Kind::kAbout: peers_[from].about = std::move(op.description); return;
    case Op::Kind::kSession: return handle_session(from, std::move(op));
    case Op::Kind::kPassword:
      if (op.to == index_ && is_host()) peers_[from].password = std::move(op.name);
      return;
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
  // A stock host's PDATA in a catch-up is for a player that is not its own.
  const bool restates = op.kind == Op::Kind::kData && !dialect_.players.is_from(from, op.id);
  if (op.to == index_ || restates) {
    if (catching_up_ && from == host_) return restore(op);
    return drops_.add(Drop::kOutOfRole);
  }
  if (op.kind != Op::Kind::kMessage) note(from, op);
  if (state_ == State::kMember && !apply(from, op)) drops_.add(Drop::kOutOfRole);
}

void Session::handle_question(Index from) {
  peers_[from].might_be_member = false;
  peers_[from].looks = true;
  if (!is_host()) return;
  if (outlet_.backlog() >= kMaxBacklog) return drops_.add(Drop::kLinkBacklog);
  if (!question_rates_[from].admit(outlet_.now(), kMaxQuestions)) return drops_.add(Drop::kTooManyJoins);
  announce(from);
}

void Session::handle_session(Index from, Op op) {
  const auto about = std::exchange(peers_[from].about, std::nullopt);
  Description& heard = op.description;
  const bool extended = about && about->instance == heard.instance;
  if (extended) heard.application = about->application;
  // We may have come between its two messages, and would take it for a stock host.
  if (!extended && unheard_[from]) return post({Op::Kind::kHere});

  const Listing* listed = find_listing(heard.instance);
  const bool ours = state_ == State::kMember && heard.instance == description_.instance;
  // A member has one session, and a session one host.
  if ((listed != nullptr && listed->host != from) || (ours ? from != host_ : members_[from]))
    return drops_.add(Drop::kOutOfRole);
  if (op.to != room::kEveryone && op.to != index_) return;

  const auto place = std::ranges::find(listings_, from, &Listing::host);
  const Listing& listing =
      (place == listings_.end() ? listings_.emplace_back() : *place) = {from, heard, extended};
  if (state_ == State::kJoining && host_ == room::kEveryone && heard.instance == description_.instance)
    knock(listing);
  if (!ours || op.to != room::kEveryone) return;
  // A stock successor does not know the application.
  heard.application = description_.application;
  description_ = std::move(heard);
  raise({Event::Type::kDescription});
}

void Session::handle_left(Index index) {
  peers_.erase(index);
  unheard_[index] = false;
  std::erase_if(listings_, [&](const Listing& listing) { return listing.host == index; });
  // One who is joining asks the successor, when that has spoken.
  if (state_ == State::kJoining && index == host_) host_ = room::kEveryone;
  note(index, {Op::Kind::kLeave});
  if (state_ != State::kMember || !members_[index]) return;
  remove_member(index);
  if (index == host_) elect();
}

void Session::elect() {
  if ((description_.flags & dialect_.migrate_flag) != dialect_.migrate_flag) return lose();
  catching_up_ = false;
  host_ = 0;
  while (!members_[host_]) ++host_;
  if (!description_.has_password) password_.clear();
  raise({.type = Event::Type::kHostChanged, .own = is_host()});
  if (is_host()) announce(room::kEveryone);
}

void Session::announce(Index to) {
  const Op op{.kind = Op::Kind::kSession, .to = to, .description = description()};
  Op about = op;
  about.kind = Op::Kind::kAbout;
  post(about);
  post(op);
}

// A stock onlooker asks only once.
void Session::announce_count() {
  for (const auto& [index, peer] : peers_) {
    if (is_host() && peer.looks && !members_[index] && outlet_.backlog() < kMaxBacklog) announce(index);
  }
}

// A stock peer would go on waiting for us.
void Session::lose() {
  raise({Event::Type::kLost});
  close();
}

void Session::reset() {
  state_ = State::kOutside;
  description_ = {};
  password_.clear();
  host_ = room::kEveryone;
  members_.reset();
  players_ = {};
  groups_ = {};
  picture_.clear();
  journal_.clear();
  catching_up_ = stock_host_ = false;
  asked_at_ = {};
}

// Everyone follows admissions, so those go to everyone.
void Session::post(const Op& op) {
  const bool public_answer =
      op.kind == Op::Kind::kAccept || op.kind == Op::Kind::kAdmit || op.kind == Op::Kind::kRefuse;
  if (!outlet_.send(room::Class::kOrdered, public_answer ? room::kEveryone : op.to, encode(dialect_, op))) {
    drops_.add(Drop::kLinkBacklog);
  }
}

const Session::Listing* Session::find_listing(const Guid& instance) const {
  const auto found = std::ranges::find_if(
      listings_, [&](const Listing& one) { return one.description.instance == instance; });
  return found == listings_.end() ? nullptr : &*found;
}

}  // namespace relan::sessions
