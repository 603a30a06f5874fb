// The parts of Relay that slow a sender down: the rate limits of a member and of its address, and waiting for
// a member whose queue is long. A paused link is not read, so TCP's backpressure reaches the sender.
#include <algorithm>

#include "core/room/relay.h"

namespace relan::room {
namespace {

constexpr Duration kRateBurst = std::chrono::seconds(1);
// An address that is over its rate resumes when it has this much to spend, which limits the wake-ups.
constexpr Duration kAddressQuantum = std::chrono::milliseconds(1);
// How often a waiting message is offered to its recipients again.
constexpr Duration kRetryInterval = std::chrono::milliseconds(25);

Duration time_for(size_t bytes, size_t rate) { return Duration(uint64_t{bytes} * 1'000'000 / rate); }

Time next_turn(const AddressAccount& account, Time now) {
  return account.paid_until > now ? account.paid_until + kAddressQuantum : now + Duration(1);
}

}  // namespace

std::shared_ptr<AddressAccount> Relay::account_of(const ShareKey& key, Time now) {
  auto account = key ? accounts_.find_or_add(*key, now) : std::make_shared<AddressAccount>();
  account->key = key;
  return account;
}

// Memory is counted only in each sweep, so a burst must fit in the address's share of the memory.
Duration Relay::address_burst(const RelayLimits& limits) {
  if (limits.address_rate() == 0) return kRateBurst;
  return std::min(kRateBurst, time_for(limits.address_queue() / 2, limits.address_rate()));
}

// Advances paid_until by the time that `bytes` take at max_rate. While paid_until is in the future, the link
// is not read.
void Relay::charge_member(MemberState& member, size_t bytes, Time now) {
  if (limits_.max_rate == 0) return;
  member.paid_until = std::max(member.paid_until, now - kRateBurst) + time_for(bytes, limits_.max_rate);
  if (member.paid_until <= now) return;
  drops_.add(Drop::kSenderSlowed);
  pause(*member.connection, member.paid_until);
}

void Relay::charge_address(AddressAccount& account, size_t cost, Time now) const {
  if (!account.key || limits_.max_rate == 0) return;
  account.work = (std::exchange(account.turn, now) == now ? account.work : 0) + cost;
  account.paid_until =
      std::max(account.paid_until, now - address_burst_) + time_for(cost, limits_.address_rate());
}

// Keeps `message` and `rest` until `until`, and reads nothing more from the link.
void Relay::defer(RelayConnection& link, std::optional<ByteView> message, ByteView rest, Time until) {
  if (!link.deferred_) link.deferred_ = std::make_unique<RelayConnection::Deferred>();
  if (message) link.deferred_->message = Bytes(message->begin(), message->end());
  link.deferred_->input.insert(link.deferred_->input.end(), rest.begin(), rest.end());
  pause(link, until);
}

void Relay::defer_for_address(RelayConnection& link, ByteView rest, Time now) {
  if (link.account_->paid_until > now) drops_.add(Drop::kSenderSlowed);
  defer(link, std::nullopt, rest, next_turn(*link.account_, now));
}

void Relay::defer_for_recipient(RelayConnection& link, ByteView message, ByteView rest, Time now) {
  drops_.add(Drop::kSenderSlowed);
  defer(link, message, rest, now + kRetryInterval);
}

void Relay::pause(RelayConnection& link, Time until) {
  link.paused_until_ = link.paused_ ? std::max(link.paused_until_, until) : until;
  if (link.state_ == RelayConnection::State::kOpen)
    link.since_ = link.paused_until_;  // a pause is not idle time
  next_unpause_ = std::min(next_unpause_, link.paused_until_);
  if (std::exchange(link.paused_, true)) return;
  paused_.push_back(&link);
  mark_ready(link);
}

// Returns when the link may go on, which is `now` if it may go on now.
Time Relay::resume_time(RelayConnection& link, Time now) {
  if (link.paused_until_ > now && (link.member_ != nullptr || link.deferred_)) return link.paused_until_;
  if (!link.deferred_) return now;
  if (link.account_->must_yield(now)) return next_turn(*link.account_, now);
  const bool waits = link.member_ != nullptr && link.deferred_->message &&
                     must_wait(*link.member_, *link.deferred_->message, now);
  return waits ? now + kRetryInterval : now;
}

// Serves the paused links in turn. A link that is paused again goes to the back.
void Relay::unpause_due(Time now) {
  next_unpause_ = kNever;
  const std::vector<RelayConnection*> links = std::exchange(paused_, {});
  std::vector<RelayConnection*> still_paused;
  for (RelayConnection* link : links) {
    if (const Time until = resume_time(*link, now); until > now) {
      pause(*link, until);
      still_paused.push_back(link);
      continue;
    }
    link->paused_ = false;
    mark_ready(*link);
    const auto deferred = std::move(link->deferred_);
    if (!deferred) continue;
    surcharge_ = 0;
    if (deferred->message && link->member_ != nullptr)
      handle_message(*link->member_, *deferred->message, now);
    remove_overflowed(now);
    decode(*link, deferred->input, 0, now);
  }
  paused_.insert(paused_.begin(), still_paused.begin(), still_paused.end());
}

}  // namespace relan::room
