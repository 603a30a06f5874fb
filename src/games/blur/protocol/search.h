#pragma once

#include <utility>

#include "games/blur/protocol/discovery.h"
#include "games/blur/protocol/machine.h"

namespace relan::blur {

// One search for games, as the game makes it.
class Search final : public Agent {
 public:
  // `where` is a host, or the broadcast address.
  Search(const Machine& machine, Ipv4 where, uint32_t slots_needed, Time now)
      : machine_(machine), browser_(machine.entropy, slots_needed, now) {
    machine.log(Level::kStep, "asking " + relan::to_string(where) + " for games");
    machine.send(Socket::kDiscovery, {where, kDiscoveryPort}, encode(browser_.request()));
  }

  void handle_datagram(Socket socket, Endpoint from, ByteView datagram, Time now) override {
    const auto why =
        socket == Socket::kDiscovery ? browser_.handle_datagram(from, datagram, now) : std::nullopt;
    if (why && !std::exchange(told_[static_cast<size_t>(*why)], true)) {
      machine_.log(Level::kFailure, "a reply from " + relan::to_string(from) +
                                        " is not listed: " + std::string(describe(*why)));
    }
  }

  void handle_timeout(Time now) override { done_ = now >= browser_.end(); }
  [[nodiscard]] Time next_deadline() const override { return done_ ? kNever : browser_.end(); }
  [[nodiscard]] bool is_done() const override { return done_; }
  [[nodiscard]] const std::vector<Browser::Listing>& listings() const { return browser_.listings(); }

 private:
  const Machine& machine_;
  Browser browser_;
  std::array<bool, static_cast<size_t>(Unlisted::kListFull) + 1> told_{};
  bool done_ = false;
};

}  // namespace relan::blur
