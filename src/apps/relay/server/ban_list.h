#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <set>

#include "platform/link/address_range.h"

namespace relan::server {

// Twelve hex digits with any of ':', '-' and '.' among them, as "0a:1b:...". Nothing for other text.
std::optional<std::string> normal_mac(std::string_view text);

// Who may not come in. Any thread may call it.
class BanList {
 public:
  struct Entries {
    void add(const link::AddressRange& range) { ranges[range.bits].insert(range.first); }

    std::map<size_t, std::set<std::array<uint8_t, 16>>> ranges;  // by their bits
    std::set<std::string> macs;                                  // normal ones
  };

  void replace(Entries entries);
  [[nodiscard]] bool has(const os::SocketAddress& address) const;
  [[nodiscard]] bool has_mac(std::string_view mac) const;

 private:
  mutable std::mutex mutex_;
  Entries entries_;
};

}  // namespace relan::server
