// The parts of Relay that divide the memory of the queues among addresses.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

// Calls `visit` with each other address that has filled the member's queue quickly, and with its bytes. What
// an ordinary sender has queued is there because the member does not read, and so is charged to the member.
template <typename Visit>
void for_each_fast_sender(const MemberState& member, Time now, Visit visit) {
  if (!member.backlog) return;
  for (const Backlog::Share& share : member.backlog->shares()) {
    if (share.account && share.account != member.account && share.is_fast(now))
      visit(*share.account, share.bytes);
  }
}

// What a member's own address must answer for. Datagrams are left out, because they expire by themselves.
size_t own_bytes(const MemberState& member, Time now) {
  if (!member.account->key) return 0;
  size_t bytes =
      member.bytes_held() - (member.queue ? member.queue->bytes() - member.queue->reliable_bytes() : 0);
  for_each_fast_sender(member, now, [&](AddressAccount&, size_t sent) { bytes -= std::min(bytes, sent); });
  return bytes;
}

size_t all_bytes(const MemberState& member, Time) { return member.bytes_held(); }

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
  Duration patience = std::max(limits_.dead_after, member.hold ? member.hold->ticket.hold : Duration());
  // The ACKs of a member that is itself waiting are not read, so the member that it waits for must go first.
  if (member.awaits_space()) patience = limits_.dead_after + limits_.max_hold;
  if (member.backlog->stalled_for() > patience && !std::exchange(member.overflowed, true))
    overflowed_.push_back(&member);
}

// `total` is what all members hold. An address that has queued too much waits until `until`.
void Relay::enforce_memory_shares(size_t total, Time until, Time now) {
  const size_t share = limits_.address_queue();
  const auto for_each = [&](const auto& visit) {
    for (const MemberState* member : members_.items()) {
      visit(*member->account, own_bytes(*member, now));
      for_each_fast_sender(*member, now, visit);
    }
  };
  for_each([](AddressAccount& account, size_t) { account.bytes = 0; });
  for_each([](AddressAccount& account, size_t bytes) { account.bytes += bytes; });
  bool is_over_share = false;
  for_each([&](AddressAccount& account, size_t) {
    const bool fits = fits_memory_share(account.bytes, total, limits_.max_queue_total);
    if (account.bytes > share / (fits ? 2 : 8)) account.waits_until = until;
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
void Relay::evict_heaviest(size_t (*measure)(const MemberState&, Time), size_t most, size_t limit,
                           Drop reason, Time now) {
  struct Candidate {
    MemberState* member = nullptr;
    size_t bytes = 0;
    size_t of_address = 0;  // what the address holds once its larger members have gone
  };
  std::vector<Candidate> candidates;
  candidates.reserve(members_.size());
  size_t total = 0;
  for (MemberState* member : members_.items()) {
    total += candidates.emplace_back(Candidate{member, measure(*member, now)}).bytes;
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
