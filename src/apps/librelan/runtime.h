// The global state of librelan, and the loop that drives its connections, rooms and WinSock hosts (Pollable).
#pragma once

#include "apps/librelan/scheduler.h"
#include "core/link/network.h"
#include "core/link/permission.h"

namespace relan::librelan {

// The network that replaces the real one between relan_sim_begin() and relan_sim_end().
class Simulation : NonCopyable {
 public:
  virtual ~Simulation() = default;

  virtual std::unique_ptr<link::Link> dial(const link::Url& url) = 0;  // opens a WebSocket connection
  virtual void fill_random(MutableBytes bytes) = 0;                    // from the seed
  virtual void run() = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
};

// Guarded by the library lock (LibraryLock).
class Runtime {
 public:
  using Answer = link::Permission::Answer;

  template <typename Function>
  struct Callback {
    Function* function = nullptr;
    void* user = nullptr;
  };

  // Limit for each HandleKind, including objects that are still closing.
  static constexpr ptrdiff_t kMaxPollables = 256;

  void add(std::shared_ptr<Pollable> pollable) { pollables_.push_back(std::move(pollable)); }
  [[nodiscard]] bool is_full(HandleKind kind) const {
    return std::ranges::count(pollables_, kind, &Pollable::kind) >= kMaxPollables;
  }

  // Returns the clock that links use. In wasm, Scheduler::now() may be ahead of this clock or behind.
  Time link_time();
  // Processes network input. API calls that use the network start with this.
  void refresh();
  // Wakes the blocked calls that can now succeed. If refresh() has run since the last settle(), also flushes
  // output and returns true. Every API call that takes the lock ends with this.
  bool settle();
  [[nodiscard]] Time next_deadline() const;

  // Sends queued data and leaves all rooms, waiting for at most 2 s.
  void shut_down();
  // Closes every connection, room and host without waiting, then switches networks.
  void set_simulation(std::unique_ptr<Simulation> simulation);
  Simulation* simulation() { return simulation_.get(); }

  static link::Dialer dialer();    // returns a function that opens links, real or simulated
  static link::Network network();  // the same, with what a keyed room needs
  // Reads the player's switches RELAN_NO_DIRECT and `prefix` + NO_DIRECT. `prefix` may be null. Either switch
  // then holds for every room of the process, because one direct path reveals the address.
  void read_no_direct(const char* prefix);
  // Returns whether the player allows connections to the relay named in `url`. May ask the `consent`
  // callback, with the library lock released.
  Answer seek_permission(const link::Url& url);
  // Polls the answer after seek_permission(). Anything but kAllowed and kAsking is a refusal.
  [[nodiscard]] Answer permission_for(const link::Url& url) const {
    return permission.check(link::Permission::host_of(url));
  }

  // Logs a message for the player.
  void notify(const std::string& text) const;

  HandleTable handles;
  Scheduler scheduler;
  link::Permission permission;
  bool no_direct = false;                // the application's choice; see relan_net_options
  std::shared_ptr<link::Tunnel> tunnel;  // set only by relan.exe
  Callback<int(void* user, const char* host)> consent;
  Callback<void(void* user, const char* line)> log;
  uint32_t default_host = 0;  // handle of the emulated machine for threads that have chosen none

 private:
  std::unique_ptr<Simulation> simulation_;
  std::vector<std::shared_ptr<Pollable>> pollables_;
  bool player_chose_no_direct_ = false;
  bool refreshed_ = false;  // refresh() has run since the last settle()
};

// The instance is never destroyed, since the application's static destructors may call librelan.
Runtime& runtime();
inline HandleTable& handles() { return runtime().handles; }
inline Scheduler& scheduler() { return runtime().scheduler; }

// Releases the library lock for a scope that calls the application or the system's resolver.
class LibraryUnlock : NonCopyable {
 public:
  LibraryUnlock() : on_network_(runtime().settle()) { sys::unlock(); }
  ~LibraryUnlock() {
    sys::lock();
    if (on_network_) runtime().refresh();
  }

 private:
  bool on_network_;  // the interrupted call uses the network, so must refresh() again
};

}  // namespace relan::librelan
