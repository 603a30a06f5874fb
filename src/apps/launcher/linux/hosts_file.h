// Generates the game's /etc/hosts, which resolves member names and aliases.
#pragma once

#include <map>

#include "core/bytes/address.h"
#include "core/lan/names.h"

namespace relan::launcher {

struct HostsFile {
  std::string machine_name;
  Ipv4 own_address;
  std::map<Ipv4, std::string> members;  // includes this member; every name is valid
  std::vector<lan::Alias> aliases;
  std::string machine_entries;  // the machine's real /etc/hosts, or empty

  // A change of `members` changes neither the size of the text nor the offset of any line. So the file can be
  // overwritten while the game reads it, and unchanged names never fail to resolve.
  [[nodiscard]] std::string text() const;
};

}  // namespace relan::launcher
