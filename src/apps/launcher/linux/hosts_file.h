// Generates the game's /etc/hosts, which resolves member names and aliases.
#pragma once

#include <map>

#include "core/bytes/address.h"
#include "core/lan/names.h"

namespace relan::launcher {

struct HostsFile {
  struct Member {
    std::string host_name;   // passes lan::is_valid_name()
    std::string shown_name;  // from lan::ShownNames, or empty
  };

  std::string machine_name;  // the real one, which leads to `own_address` unless a member has that name
  Ipv4 own_address;
  std::map<Ipv4, Member> members;  // includes this member
  std::vector<lan::Alias> aliases;
  std::string machine_entries;  // the machine's real /etc/hosts, or empty

  // A change of `members` changes neither the size of the text nor the offset of any line. So the file can be
  // overwritten while the game reads it, and unchanged names never fail to resolve.
  [[nodiscard]] std::string text() const;
};

}  // namespace relan::launcher
