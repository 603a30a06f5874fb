#pragma once

#include <bitset>
#include <map>

#include "core/lan/lan_context.h"

namespace relan::lan {

// Who is on the LAN: it exchanges hellos, keeps names apart, and reports who comes and goes.
class Directory {
 public:
  struct Entry {
    std::string name;         // empty until hello
    std::string claimed;      // in its last hello; `name` differs while someone else has that
    bool was_here = false;    // before us
    bool says_hello = false;  // by its tag, so the hello is worth waiting for
    bool away = false;
    bool reported = false;
    uint8_t hellos = 0;
    Time since;
  };

  // A member that says no hello within this time is reported without a name.
  static constexpr Duration kHelloWait = std::chrono::seconds(1);
  // The second is for when the numbered name turns out to be taken too.
  static constexpr uint8_t kMaxRenames = 2;
  // Besides renames, a member hears our arrival and our answer to its own.
  static constexpr uint8_t kMaxHellos = kMaxRenames + 2;

  Directory(LanContext& context, std::string name)
      : context_(context), wanted_name_(name), name_(std::move(name)) {}

  void handle_room_entered(Time now);
  void handle_room_exited();
  void handle_joined(room::Member member, Time now);
  void handle_left(room::Index index);
  void handle_presence(room::Index index, bool away);
  void handle_hello(room::Index from, const Frame& frame, Time now);
  void handle_timeout(Time now);

  // For a member that a stock relay did not list, when it first speaks.
  void notice(room::Index index, Time now);

  [[nodiscard]] Time next_deadline() const { return next_deadline_; }

  // Ours, which changes if someone had it first.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::map<room::Index, Entry>& entries() const { return entries_; }

  [[nodiscard]] bool is_in_sessions(room::Index index) const { return in_sessions_[index]; }
  // Also for a newcomer whose tag says so, and whose hello is on its way.
  [[nodiscard]] bool knows_our_kinds(room::Index index) const;
  [[nodiscard]] bool all_said_hello() const;
  // Whether a member that was here before us, is known to say hello, and is not away, has yet to.
  [[nodiscard]] bool awaits_hello() const;

 private:
  void add(room::Member member, bool was_here, Time now);
  void say_hello(room::Index to, Time now);
  void report(room::Index index, Entry& entry);
  void grant_claims();
  [[nodiscard]] std::string free_name(std::string_view wanted, room::Index asker) const;
  [[nodiscard]] bool is_taken(std::string_view name, room::Index asker) const;

  LanContext& context_;
  std::string wanted_name_;
  std::string name_;
  std::map<room::Index, Entry> entries_;
  std::bitset<256> in_sessions_;
  Time next_deadline_ = kNever;
  uint8_t renames_ = 0;
};

}  // namespace relan::lan
