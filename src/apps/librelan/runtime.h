#pragma once

#include "apps/librelan/scheduler.h"
#include "core/bytes/non_copyable.h"
#include "core/link/permission.h"

namespace relan::librelan {

// Where links lead during a simulation.
class Simulation : NonCopyable {
 public:
  virtual ~Simulation() = default;

  virtual std::unique_ptr<link::Link> dial(const link::Url& url) = 0;
  virtual void run() = 0;
  [[nodiscard]] virtual Time next_deadline() const = 0;
};

// All that the library holds. One lock guards it: see platform.h.
class Runtime {
 public:
  using Answer = link::Permission::Answer;

  struct Consent {
    int (*ask)(void* user, const char* host) = nullptr;
    void* user = nullptr;
  };

  struct Log {
    void (*write)(void* user, const char* line) = nullptr;
    void* user = nullptr;
  };

  // Of each kind, with those that are still saying goodbye.
  static constexpr size_t kMaxActive = 256;

  Handles& handles() { return handles_; }
  Scheduler& scheduler() { return scheduler_; }

  void add(std::shared_ptr<Pollable> active) { actives_.push_back(std::move(active)); }
  [[nodiscard]] size_t count(Object::Kind kind) const;

  // The links' clock. In wasm the game's runs ahead of it, or behind.
  Time link_time();
  // Brings in what has come. A call that uses the network starts with this.
  void refresh();
  // Ends the waits that can end, and if there has been a refresh(), sends and gives true. Every call ends so.
  bool settle();
  [[nodiscard]] Time next_deadline() const;

  // Waits for what is queued to be sent and for the seats to be freed, but not for long.
  void say_goodbye();
  // Closes every connection, room and host, and waits for nothing.
  void set_simulation(std::unique_ptr<Simulation> simulation);
  Simulation* simulation() { return simulation_.get(); }

  static link::Dialer dialer();
  // Asks the player if need be, and lets go of the lock meanwhile.
  Answer seek_permission(const link::Url& url);
  // For one that waits: allowed, asking, or anything else for no.
  [[nodiscard]] Answer permission_for(const link::Url& url) const {
    return permission.check(link::Permission::host_of(url));
  }

  // A sentence for the player.
  void notify(const std::string& text) const;

  link::Permission permission;
  Consent consent;
  Log log;
  uint32_t default_host = 0;

 private:
  Handles handles_;
  Scheduler scheduler_;
  std::unique_ptr<Simulation> simulation_;
  std::vector<std::shared_ptr<Pollable>> actives_;
  bool refreshed_ = false;
};

// It is never destroyed, since a game's own destructors may call us.
Runtime& runtime();

// Lets go of the lock, to call the game or the system's resolver.
class Unlocked : NonCopyable {
 public:
  Unlocked() : on_network_(runtime().settle()) { platform::unlock(); }
  ~Unlocked() {
    platform::lock();
    if (on_network_) runtime().refresh();
  }

 private:
  bool on_network_;
};

}  // namespace relan::librelan
