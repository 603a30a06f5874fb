#include "apps/relay/server/time_shares.h"

#include "platform/os/socket.h"

namespace relan::server {
namespace {

// A longer measurement means that the system had suspended the thread, which is not the client's doing.
constexpr Duration kLongestHandler = std::chrono::milliseconds(5);
// What an event costs outside its handler.
constexpr Duration kEventOverhead = std::chrono::microseconds(5);

}  // namespace

TimeShares::Watch::Watch(TimeShares& owner, const ShareKey& address, os::Watch::Handler handler)
    : owner_(owner),
      account_(address ? owner.accounts_.find_or_add(*address, owner.loop_.now()) : nullptr),
      handler_(std::move(handler)),
      watch_(owner.loop_, [this](uint32_t events) { on_ready(events); }) {}

void TimeShares::Watch::set(int fd, uint32_t events) {
  fd_ = fd;
  wanted_ = events;
  if (ready_ == 0) watch_.set(fd, events);
}

void TimeShares::Watch::stop() {
  watch_.stop();
  if (std::exchange(ready_, 0) != 0) account_->waiting.erase(turn_);
}

void TimeShares::Watch::on_ready(uint32_t events) {
  if (!account_) return handler_(events);
  if (account_->waiting.empty() && account_->paid_until <= owner_.loop_.now()) return run(events);
  watch_.stop();
  ready_ = events;
  turn_ = account_->waiting.insert(account_->waiting.end(), this);
  if (!std::exchange(account_->is_listed, true)) owner_.delayed_.push_back(account_);
  owner_.next_turn_ = std::min(owner_.next_turn_, account_->paid_until);
  ++owner_.delayed_count_;
}

void TimeShares::Watch::take_turn() {
  const uint32_t events = ready_;
  stop();
  try {
    watch_.set(fd_, wanted_);
  } catch (const std::system_error&) {
    shutdown(os::native(fd_), os::kShutdownWrite);  // tells the client, whose socket is no longer read
    return;
  }
  run(events);
}

// The handler may destroy this watch.
void TimeShares::Watch::run(uint32_t events) {
  const std::shared_ptr<Account> account = account_;
  const int percent = owner_.percent_;
  const Time start = os::clock_now();
  handler_(events);
  const Duration used = std::min(os::clock_now() - start, kLongestHandler) + kEventOverhead;
  account->paid_until = std::max(account->paid_until, start - kBurst * 100 / percent) + used * 100 / percent;
}

void TimeShares::run_once() {
  const Time now = loop_.now();
  if (now < next_turn_) return;
  next_turn_ = kNever;
  delayed_.remove_if([&](const std::shared_ptr<Account>& account) {
    if (account->paid_until <= now && !account->waiting.empty()) account->waiting.front()->take_turn();
    account->is_listed = !account->waiting.empty();
    if (account->is_listed) next_turn_ = std::min(next_turn_, account->paid_until);
    return !account->is_listed;
  });
}

}  // namespace relan::server
