#pragma once

#include <map>
#include <mutex>
#include <set>

#include "platform/link/address_range.h"

namespace relan::server {

// Normalises a MAC address to "0a:1b:...". Accepts twelve hex digits with any of ':', '-' and '.' between.
std::optional<std::string> normal_mac(std::string_view text);

// The banned networks and MAC addresses. Thread-safe.
class BanList {
 public:
  struct Entries {
    void add(const link::AddressRange& range) { ranges[range.bits].insert(range.first); }

    std::map<size_t, std::set<std::array<uint8_t, 16>>> ranges;  // first addresses, by prefix length
    std::set<std::string> macs;                                  // as normal_mac() returns them
  };

  void replace(Entries entries);
  [[nodiscard]] bool has(const os::SocketAddress& address) const;
  [[nodiscard]] bool has_mac(std::string_view mac) const;

 private:
  mutable std::mutex mutex_;
  Entries entries_;
};

}  // namespace relan::server
