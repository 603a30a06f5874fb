#pragma once

#include <memory>
#include <vector>

#include "core/bytes/rate_limit.h"
#include "core/room/address_account.h"

namespace relan::room {

// Records which addresses have filled one member's queue, so that the address that floods is the one that
// waits. Exists only while the queue is long. The shares are estimates: whatever the member reads is deducted
// from all of them in proportion.
class Backlog {
 public:
  struct Share {
    std::shared_ptr<AddressAccount> account;  // null for what was queued before this record began
    size_t bytes = 0;
    Time ordinary_until;    // when an ordinary sender would have sent all that this address has added
    bool is_flood = false;  // stays set until the member reads
    RateLimit allowance;    // for the messages of a flood

    [[nodiscard]] bool is_fast(Time now) const;  // faster than an ordinary sender
  };

  // Queues of at least this part of the limit need a Backlog. A member must also read that much in order to
  // count as reading.
  static constexpr size_t kStepsPerLimit = 64;

  // `limit` is the most bytes that the queue may hold, and `longest_hold` the longest time for which the
  // member may be away.
  Backlog(size_t limit, Duration longest_hold, size_t queued);

  // Call with the queue's size before any of the other functions.
  void settle(size_t queued);
  // Whether a message of `size` bytes may be queued now. Only a flood is refused: an address that has
  // exceeded its share, and faster than a game sends. Otherwise a member that does not read could hold up a
  // game. A flood may go on at a rate that fills a quarter of the queue during `longest_hold`.
  bool accepts(const AddressAccount& sender, size_t size, Time now);
  // `queued` is the queue's size with the message.
  void add(const std::shared_ptr<AddressAccount>& sender, size_t size, size_t queued, Time now);

  // For how long senders have been waiting while the member read next to nothing.
  [[nodiscard]] Duration stalled_for() const { return last_refusal_ - first_refusal_; }
  [[nodiscard]] const std::vector<Share>& shares() const { return shares_; }

 private:
  Share* find(const AddressAccount& sender);
  [[nodiscard]] bool is_within_share(const AddressAccount& sender, size_t own, Time now) const;
  // The time that `size` bytes take at a rate that fills the queue in `whole`.
  [[nodiscard]] Duration time_for(size_t size, Duration whole) const;

  size_t limit_;
  Duration longest_hold_;
  size_t queued_;
  std::vector<Share> shares_;
  size_t read_ = 0;  // since first_refusal_ was last reset
  Time first_refusal_ = kNever;
  Time last_refusal_ = kNever;
};

}  // namespace relan::room
