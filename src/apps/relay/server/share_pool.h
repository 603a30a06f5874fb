#pragma once

#include <list>
#include <map>
#include <set>

#include "core/bytes/share_key.h"
#include "platform/os/socket.h"
#include "platform/os/sync.h"
#include "platform/os/task_queue.h"

namespace relan::server {

inline ShareKey share_key(const os::SocketAddress& address) { return relan::share_key(address.endpoint()); }

// Divides a counted resource among client addresses by a FairShare. Thread-safe.
class SharePool : NonCopyable {
 public:
  using Verdict = FairShare::Verdict;

  enum class Kind : uint8_t {
    // For players. A newcomer is refused at a limit, unless another address holds too much. That address then
    // loses its newest unit.
    kKept,
    // For clients that have proved nothing. A newcomer is never refused, and replaces the oldest unit of its
    // own
    // address, of an address that holds too much, or of all, in that order of preference.
    kGivesWay,
  };

  // Holds one unit until destroyed or revoked. Use a claim on one thread at a time.
  class Claim : NonCopyable {
   public:
    Claim(SharePool& pool, const ShareKey& address) : pool_(pool), address_(address) {}
    ~Claim();

    // Has `tasks` run `release` if the claim is or has been revoked. `release` must free what the claim
    // stands for.
    void on_revoked(os::TaskQueue& tasks, std::function<void()> release);
    // Cancels on_revoked(). Call this before the claim passes to another owner.
    void disown();
    // Charges the unit to another address, unless that address holds its whole share.
    void try_move_to(const ShareKey& address);

   private:
    friend class SharePool;

    void post_release() const;

    SharePool& pool_;
    ShareKey address_;
    std::list<Claim*>::iterator in_all_;
    std::list<Claim*>::iterator in_address_;
    bool is_revoked_ = false;
    os::TaskQueue* tasks_ = nullptr;
    std::shared_ptr<std::function<void()>> release_;  // a posted task holds a weak_ptr
  };

  struct Result {
    Verdict verdict = Verdict::kGranted;
    std::unique_ptr<Claim> claim;  // null if refused
  };

  SharePool(const FairShare& share, Kind kind) : share_(share), kind_(kind) {}

  // A unit that is taken from another claim counts as free at once, though its owner releases it a little
  // later.
  Result claim(const ShareKey& address);
  // For a unit that is already in use, and only changes hands.
  std::unique_ptr<Claim> claim_beyond_limits(const ShareKey& address);
  // What claim() would decide now, in a pool of Kind::kKept.
  [[nodiscard]] Verdict check(const ShareKey& address) const;
  [[nodiscard]] size_t size() const;

 private:
  using Claims = std::list<Claim*>;  // oldest first

  [[nodiscard]] const Claims& claims_of(const ShareKey& address) const;
  [[nodiscard]] const Claims& heaviest() const;
  [[nodiscard]] Verdict decide(const ShareKey& address) const;
  [[nodiscard]] Claim* choose_revoked(const ShareKey& address, Verdict verdict) const;
  void add(Claim& claim);
  void remove(Claim& claim);

  FairShare share_;
  Kind kind_;
  mutable os::Mutex mutex_;
  Claims all_;
  std::map<ShareKey::value_type, Claims> by_address_;  // not a hash table, because clients choose the keys
  std::set<const Claims*> heavy_;                      // those with more than FairShare::guaranteed
};

using ShareClaim = std::unique_ptr<SharePool::Claim>;

}  // namespace relan::server
