#pragma once

#include <bitset>
#include <map>

#include "core/lan/lan_context.h"

namespace relan::lan {

// Tracks the LAN's members and their names, resolves name conflicts, and emits MemberChanged. Each member
// announces its name in a hello frame, along with its profile (profile.h) if it has one.
class Directory {
 public:
  struct Entry {
    std::string name;       // empty until the first hello
    std::string claimed;    // from the last hello; differs from `name` while another member has that name
    bool was_here = false;  // joined before us
    bool expects_hello = false;  // the member declared relan's LAN protocol on joining
    bool away = false;
    bool reported = false;  // a MemberChanged has been emitted
    uint8_t hellos = 0;     // received from this member
    uint16_t features = 0;  // from the last hello
    Time since;             // when the entry was added
    // As received, for parse_profile(). Empty if the member does not use profiles.
    std::string profile;
    bool lacks_our_profile = false;  // our profile has changed since we last sent it to this member
  };

  // A member that sends no hello within this time is reported without a name.
  static constexpr Duration kHelloTimeout = std::chrono::seconds(1);
  // The second rename covers the case that the numbered name is taken too.
  static constexpr uint8_t kMaxRenames = 2;
  // A peer sends one hello on joining, one in answer to our hello, and one per rename.
  static constexpr uint8_t kMaxHellos = kMaxRenames + 2;

  Directory(LanContext& context, std::string name)
      : context_(context), wanted_name_(name), name_(std::move(name)) {}

  // Call before entering the room, with the result of encode_profile().
  void set_profile(std::string_view profile) { profile_ = profile; }
  // Changes the programs in our profile. A change sends one frame to each peer that uses profiles.
  void set_running(const std::vector<std::string>& programs, Time now);

  void handle_room_entered(Time now);
  void handle_room_exited();
  void handle_joined(room::Member member, Time now) { add(member, false, now); }
  // Takes a member that will not greet us by itself: see transport::PeerJoined::is_merged.
  void handle_merged(room::Member member, bool was_here, Time now);
  void handle_left(room::Index index);
  void handle_presence(room::Index index, bool away);
  void handle_hello(room::Index from, const Frame& frame, Time now);
  void handle_profile(room::Index from, ByteView profile);
  void handle_timeout(Time now);
  // Adds a member when its first frame arrives. A relay without relan's extensions lists no members.
  void add_unlisted(room::Index index, Time now) {
    if (!entries_.contains(index)) add({.index = index}, true, now);
  }

  [[nodiscard]] Time next_deadline() const { return next_deadline_; }

  // Our own name, which changes if an earlier member has the same name.
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::string& profile() const { return profile_; }
  [[nodiscard]] const std::map<room::Index, Entry>& entries() const { return entries_; }

  [[nodiscard]] bool is_off_lan(room::Index index) const { return off_lan_[index]; }
  // Whether the peer understands relan's frame kinds, because it sent a hello or is expected to.
  [[nodiscard]] bool supports_extensions(room::Index index) const;
  [[nodiscard]] bool all_sent_hello() const;
  // Whether a hello is still expected from a member that joined before us and is not away.
  [[nodiscard]] bool awaits_hello() const;

 private:
  void add(room::Member member, bool was_here, Time now);
  void send_hello(room::Index to, Time now, bool wants_answer = false);
  void send_changed_profile(room::Index to, Entry& entry, Time now);
  void report(room::Index index, Entry& entry);
  void emit(MemberChanged::What change, room::Index index, const Entry& entry);
  void grant_claims();
  [[nodiscard]] std::string unique_name(std::string_view wanted, room::Index index) const;
  [[nodiscard]] bool is_taken(std::string_view name, room::Index index) const;

  LanContext& context_;
  std::string wanted_name_;  // our name before any rename
  std::string name_;
  std::string profile_;
  std::map<room::Index, Entry> entries_;
  std::bitset<256> off_lan_;  // members that use sessions, lockstep or the input exchange, not the LAN
  Time next_deadline_ = kNever;
  uint8_t renames_ = 0;
};

}  // namespace relan::lan
