// The parts of Relay that divide the memory of the queues among addresses.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// The bytes in a member's queue that other addresses have sent.
size_t sent_by_others(const MemberState& member) {
  if (!member.backlog) return 0;
  size_t bytes = 0;
  for (const Backlog::Share& share : member.backlog->shares()) {
    if (share.account && share.account != member.account) bytes += share.bytes;
  }
  return bytes;
}

// What a member's own address must answer for. Datagrams are left out, because they expire by themselves.
size_t own_bytes(const MemberState& member) {
  const size_t datagrams = member.queue ? member.queue->bytes() - member.queue->reliable_bytes() : 0;
  const size_t kept = member.bytes_held() - datagrams;
  return kept - std::min(kept, sent_by_others(member));
}

size_t all_bytes(const MemberState& member) { return member.bytes_held(); }

// Calls `visit` with each address that has bytes in the member's buffers, and with their number.
template <typename Visit>
void for_each_payer(const MemberState& member, Visit visit) {
  visit(*member.account, own_bytes(member));
  if (!member.backlog) return;
  for (const Backlog::Share& share : member.backlog->shares()) {
    if (share.account && share.account != member.account) visit(*share.account, share.bytes);
  }
}

}  // namespace

// The length of a member's queue of reliable messages. Small messages count as more than their size, so that
// this one number stands for both limits.
size_t Relay::queue_length(const MemberState& member) const {
  return std::max(member.reliable_bytes(), member.reliable_count() * min_queue_cost_);
}

void Relay::open_backlog(MemberState& member, size_t queued) {
  member.backlog = std::make_unique<Backlog>(limits_.max_queue_bytes, limits_.max_hold, queued);
  ++member.room->backlogs;
}

void Relay::close_backlog(MemberState& member) {
  if (std::exchange(member.backlog, nullptr)) --member.room->backlogs;
}

// A member that keeps senders waiting has as much time to read as it would have if its link were down.
void Relay::sweep_backlog(MemberState& member) {
  const size_t queued = queue_length(member);
  if (queued < long_queue()) return close_backlog(member);
  member.backlog->settle(queued);
  const Duration patience = std::max(limits_.dead_after, member.hold ? member.hold->ticket.hold : Duration());
  if (member.backlog->stalled_for() > patience && !std::exchange(member.overflowed, true))
    overflowed_.push_back(&member);
}

// `total` is what all members hold. An address that has queued too much waits until `until`.
void Relay::enforce_memory_shares(size_t total, Time until, Time now) {
  const size_t share = limits_.address_queue();
  const auto for_each = [&](const auto& visit) {
    for (const MemberState* member : members_.items()) for_each_payer(*member, visit);
  };
  for_each([](AddressAccount& account, size_t) { account.bytes = 0; });
  for_each([](AddressAccount& account, size_t bytes) { account.bytes += bytes; });
  bool is_over_share = false;
  for_each([&](AddressAccount& account, size_t) {
    if (account.bytes > share / 2 || !fits_memory_share(account.bytes, total, limits_.max_queue_total))
      account.waits_until = until;
    is_over_share |= account.bytes > share;
  });
  if (is_over_share && share < limits_.max_queue_total)
    evict_heaviest(own_bytes, share, SIZE_MAX, Drop::kOverShare, now);
  if (total <= limits_.max_queue_total) return;
  for (MemberState* member : members_.items()) {
    if (member->queue) member->queue->shed_datagrams();
  }
  evict_heaviest(all_bytes, SIZE_MAX, limits_.max_queue_total, Drop::kQueueTotal, now);
}

// Evicts the largest member of the address that holds the most, until no address holds more than `most` and
// all together hold no more than `limit`.
void Relay::evict_heaviest(size_t (*measure)(const MemberState&), size_t most, size_t limit, Drop reason,
                           Time now) {
  struct Candidate {
    MemberState* member = nullptr;
    size_t bytes = 0;
    size_t of_address = 0;  // what the address holds once its larger members have gone
  };
  std::vector<Candidate> candidates;
  candidates.reserve(members_.size());
  size_t total = 0;
  for (MemberState* member : members_.items()) {
    total += candidates.emplace_back(Candidate{member, measure(*member)}).bytes;
    member->account->bytes = 0;
  }
  std::ranges::sort(candidates, {}, &Candidate::bytes);
  for (Candidate& one : candidates) one.of_address = one.member->account->bytes += one.bytes;
  std::ranges::sort(candidates, std::greater(), &Candidate::of_address);
  for (const Candidate& one : candidates) {
    if (one.of_address <= most && total <= limit) break;
    total -= one.bytes;
    evict(*one.member,
          reason == Drop::kOverShare ? websocket::CloseCode::kOverShare : websocket::CloseCode::kPolicy,
          reason, now);
  }
}

}  // namespace relan::room
