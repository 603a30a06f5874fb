#pragma once

#include <algorithm>
#include <functional>
#include <list>
#include <map>

#include "core/bytes/non_copyable.h"
#include "platform/os/socket.h"

namespace relan::server {

// Lists the connections that have not proved the secret of ServerOptions::only_room, so that a full relay
// can evict one of them for each new connection. Not thread-safe.
class UnprovenConnections : NonCopyable {
 public:
  // A guest opens up to 20 connections at once: five concurrent attempts to reconnect, with four routes each.
  // Only the connections above the allowance make an address a preferred victim. Otherwise, a stranger with
  // many addresses and one connection from each could have the relay evict a guest's connections first.
  static constexpr size_t kAllowance = 20;
  // All guests that arrive through a tunnel share the loopback address.
  static constexpr size_t kLoopbackAllowance = 6 * kAllowance;

  // Keeps one connection in the list until destroyed.
  class Entry : NonCopyable {
   public:
    Entry(UnprovenConnections& owner, const os::SocketAddress& address);
    ~Entry();

    // Set by the connection's current owner. Must destroy the connection, and this entry with it.
    std::function<void()> evict;

   private:
    friend class UnprovenConnections;

    [[nodiscard]] size_t excess() const { return count_->second - std::min(count_->second, allowance_); }

    UnprovenConnections& owner_;
    size_t allowance_;
    std::list<Entry*>::iterator place_;
    std::map<std::array<uint8_t, 16>, size_t>::iterator count_;
  };

  // Evicts the oldest connection of the address that is furthest above its allowance, or the oldest of all if
  // no address is above its allowance. Returns false if the list is empty.
  bool evict_one();

 private:
  std::list<Entry*> entries_;                         // oldest first
  std::map<std::array<uint8_t, 16>, size_t> counts_;  // by IPv4 address or IPv6 /64
};

}  // namespace relan::server
