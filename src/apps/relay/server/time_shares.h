#pragma once

#include <list>

#include "core/bytes/account_table.h"
#include "platform/os/event_loop.h"

namespace relan::server {

// Limits the part of one thread's time that the sockets of one address may take. It measures their handlers,
// and so covers whatever those do: TLS handshakes, pages, or a game's packets. Not thread-safe.
class TimeShares : NonCopyable {
  struct Account;

 public:
  // An address may run for this long at once, before its share applies.
  static constexpr Duration kBurst = std::chrono::milliseconds(1);

  // An os::Watch whose events wait, in turn, while the address is over its share.
  class Watch : NonCopyable {
   public:
    Watch(TimeShares& owner, const ShareKey& address, os::Watch::Handler handler);
    ~Watch() { stop(); }

    void set(int fd, uint32_t events);
    void stop();

   private:
    friend class TimeShares;

    void on_ready(uint32_t events);
    void take_turn();
    void run(uint32_t events);

    TimeShares& owner_;
    std::shared_ptr<Account> account_;  // null without an address
    os::Watch::Handler handler_;
    os::Watch watch_;
    int fd_ = -1;
    uint32_t wanted_ = 0;
    uint32_t ready_ = 0;  // non-zero while this watch waits for its turn
    std::list<Watch*>::iterator turn_;
  };

  // Each address gets `percent` of the time.
  TimeShares(os::EventLoop& loop, size_t percent) : loop_(loop), percent_(static_cast<int>(percent)) {}

  // Gives one turn to each address that has waited long enough. Call this after each wait of the loop.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return next_turn_; }
  [[nodiscard]] uint64_t delayed_count() const { return delayed_count_; }

 private:
  struct Account {
    Time paid_until;  // rate limiter (GCRA)
    std::list<Watch*> waiting;
    bool is_listed = false;  // in delayed_
  };

  os::EventLoop& loop_;
  int percent_;
  AccountTable<Account> accounts_;
  std::list<std::shared_ptr<Account>> delayed_;  // the accounts that may have waiting watches
  Time next_turn_ = kNever;
  uint64_t delayed_count_ = 0;
};

}  // namespace relan::server
