// Session: keeps the players within the session's maximum.
//
// Only the host gives out places. Admission gives a member one place, which it keeps until it leaves. For
// each further player the member sends ASK, waits for GRANT, creates the player, and sends RELEASE.
#include "core/sessions/session.h"

namespace relan::sessions {

bool Session::has_free_place() const {
  size_t taken = players_.count() + granted_.count();
  for (const Index member : to_indexes(members_)) {
    if ((member != host_ || was_admitted_) && players_.ids(member).empty()) ++taken;
  }
  return description_.max_players == 0 || taken < description_.max_players;
}

// Returns kOk if we may create a player now.
Session::Result Session::claim_place() {
  const uint32_t maximum = description_.max_players;
  if (players_.count() >= (maximum == 0 ? kDefaultMaxPlayers : maximum)) return Result::kFull;
  if (was_admitted_ && players_.ids(index_).empty()) return Result::kOk;
  if (is_host()) return has_free_place() ? Result::kOk : Result::kFull;
  // A host without a key is a stock peer or an older relan, which does not answer ASK.
  if (maximum == 0 || !member_keys_.contains(host_)) return Result::kOk;
  if (!asking_[index_]) {
    place_ = {.number = sender_.random(), .deadline = sender_.now() + kJoinTimeout};
    perform({.kind = Op::Kind::kAsk, .number = place_.number});
  }
  return place_.answer.value_or(sender_.now() < place_.deadline ? Result::kPending : Result::kUnanswered);
}

void Session::release_place() {
  if (asking_[index_]) perform({Op::Kind::kRelease});
  place_ = {};
}

// Every member tracks who is asking, because a successor must assume that those members were granted a place.
void Session::apply_ask(Index from, const Op& op) {
  asking_[from] = op.kind == Op::Kind::kAsk;
  granted_[from] = false;
  if (!asking_[from] || !is_host()) return;
  if (sender_.backlog() >= kMaxBacklog) return drops_.add(Drop::kLinkBacklog);
  granted_[from] = has_free_place();
  post({.kind = granted_[from] ? Op::Kind::kGrant : Op::Kind::kDeny, .to = from, .number = op.number});
}

void Session::handle_grant(Index from, const Op& op) {
  if (op.to != index_) return;
  if (from != host_ || !asking_[index_] || op.number != place_.number) return drops_.add(Drop::kOutOfRole);
  place_.answer = op.kind == Op::Kind::kGrant ? Result::kOk : Result::kFull;
  place_.deadline = sender_.now() + kJoinTimeout;
}

}  // namespace relan::sessions
