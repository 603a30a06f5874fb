// A member's profile: what the other players see of it besides its host name. A Directory carries profiles as
// opaque bytes, so that librelan, which shows none, does not link this file's code.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/lan/events.h"
#include "core/room/protocol.h"

namespace relan::lan {

class Directory;

struct Profile {
  static constexpr size_t kMaxDisplayName = 64;  // bytes
  static constexpr size_t kMaxPrograms = 4;
  static constexpr size_t kMaxProgramName = 32;  // bytes

  std::string display_name;          // the player's name as typed; empty if that name is the host name
  std::string wanted_name;           // the host name before any rename; empty without a display name
  std::vector<std::string> running;  // the names of the member's programs

  friend bool operator==(const Profile&, const Profile&) = default;
};

// A display name follows the rules of a host name for its ASCII characters, and has at least one other
// printable character. It therefore cannot be a host name, a domain or an address.
bool is_display_name(std::string_view name);

// Converts any text to a similar display name. The result is no display name if only ASCII remains.
std::string make_display_name(std::string_view text);

// Leaves out what exceeds the limits, and the characters of a program's name that are not printable.
std::string encode_profile(const Profile& profile);
// Leaves out each field that breaks the rules. A truncated profile is an empty one.
Profile parse_profile(std::string_view bytes);

// The names to show to the player. A display name gets the same number as its host name, as in "Jörg-3". A
// member is shown by its host name if it has no display name, or if an earlier member has the same one.
struct ShownNames {
  explicit ShownNames(const Directory& directory);

  std::string own;
  std::map<room::Index, std::string> peers;  // one for each entry of the directory; empty before a hello
};

// Puts the names of ShownNames into MemberChanged events. Pass every event, because a member that has left is
// no longer in the directory.
class NoticeNames {
 public:
  MemberChanged with_shown_name(MemberChanged change, const Directory& directory);

 private:
  std::map<Ipv4, std::string> names_;
};

}  // namespace relan::lan
