// The game's /etc/hosts.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/bytes/address.h"
#include "core/lan/names.h"

namespace relan::launcher {

using lan::Alias;

struct Hosts {
  std::string machine_name;
  Ipv4 own_address;
  std::map<Ipv4, std::string> members;  // ourselves included; every name is valid
  std::vector<Alias> aliases;
  std::string machine_entries;  // the machine's own file, or empty

  // The text keeps its size and every line its place when `members` changes. So the file can be
  // overwritten while the game reads it, and the names that stay never fail to resolve.
  [[nodiscard]] std::string text() const;
};

}  // namespace relan::launcher
