// Session: lists a session's players and groups for a member that has not joined the session.
#include "core/bytes/little_endian.h"
#include "core/sessions/session.h"

namespace relan::sessions {

Session::Result Session::poll(const Query& query) const {
  const bool is_late = query.result == Result::kPending && sender_.now() >= query.sent_at + kQueryTimeout;
  return is_late ? Result::kUnanswered : query.result;
}

std::variant<Preview, Session::Result> Session::preview(const Guid& instance) {
  const Listing* listing = directory_.find(instance);
  if (listing == nullptr) return Result::kNoSuchSession;
  if (listing->description.has_password) return Result::kNotAllowed;
  Query& query = previews_[listing->host];
  if (query.instance != instance || sender_.now() >= query.sent_at + kJoinTimeout) {
    query = {.instance = instance, .number = sender_.random(), .sent_at = sender_.now()};
    post({.kind = Op::Kind::kPeek, .to = listing->host, .number = query.number});
  }
  const Result result = poll(query);
  if (result == Result::kPending) return result;
  Preview answer = std::move(query.preview);
  previews_.erase(listing->host);
  if (result != Result::kOk) return result;
  return answer;
}

// The answer is one op, so it ends with the last entry that fits.
void Session::handle_peek(Index from, const Op& op) {
  if (op.to != index_) return;
  if (!is_host() || description_.has_password) return drops_.add(Drop::kOutOfRole);
  if (sender_.backlog() >= kMaxBacklog) return drops_.add(Drop::kLinkBacklog);
  if (!here_rates_[from].admit(sender_.now(), kMaxHereOps)) return drops_.add(Drop::kTooManyJoins);
  Op answer{.kind = Op::Kind::kPreview, .to = from, .number = op.number};
  for (Op& part : roster_for(from)) {
    part.data.clear();
    part.address = 0;
    const Bytes encoded = encode(dialect_, part);
    if (answer.data.size() + 2 + encoded.size() > kMaxMessage) break;
    LittleWriter(answer.data).blob(encoded);
  }
  post(answer);
}

void Session::handle_preview(Index from, const Op& op) {
  if (op.to != index_) return;
  const auto query = previews_.find(from);
  if (query == previews_.end() || query->second.number != op.number) return drops_.add(Drop::kOutOfRole);
  Preview preview;
  for (LittleReader parts(op.data); parts.remaining() > 0;) {
    const auto decoded = decode(dialect_, parts.blob(kMaxMessage));
    const Op* part = std::get_if<Op>(&decoded);
    if (part == nullptr) return drops_.add(Drop::kMalformed);
    const Entry entry{.id = part->id,
                      .owner = part->owner,
                      .name = part->name,
                      .long_name = part->long_name,
                      .flags = part->flags,
                      .parent = part->other};
    if (part->kind == Op::Kind::kPlayer) preview.players.push_back(entry);
    if (part->kind == Op::Kind::kGroup) preview.groups.push_back(entry);
    // A roster lists a group's players right after the group.
    if (part->kind == Op::Kind::kLink && !preview.groups.empty())
      preview.groups.back().players.push_back(part->id);
  }
  query->second.preview = std::move(preview);
  query->second.result = Result::kOk;
}

}  // namespace relan::sessions
