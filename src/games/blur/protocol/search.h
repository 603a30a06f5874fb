// Sends one discovery request and collects the replies, as Blur's game browser does.
#pragma once

#include <utility>

#include "games/blur/protocol/discovery.h"
#include "games/blur/protocol/task.h"

namespace relan::blur {

class LanSearch final : public ProtocolTask {
 public:
  // `where` is a session host's address, or the broadcast address.
  LanSearch(const TaskContext& context, Ipv4 where, uint32_t slots_needed, Time now)
      : context_(context), browser_(context.entropy, slots_needed, now) {
    context.log(Severity::kVerbose, "asking " + to_string(where) + " for games");
    context.send(SocketKind::kDiscovery, {where, kDiscoveryPort}, encode(browser_.request()));
  }

  void handle_datagram(SocketKind socket, Endpoint from, ByteView datagram, Time now) override {
    const auto why =
        socket == SocketKind::kDiscovery ? browser_.handle_datagram(from, datagram, now) : std::nullopt;
    if (why && !std::exchange(logged_[static_cast<size_t>(*why)], true)) {
      context_.log(Severity::kError,
                   "a reply from " + to_string(from) + " is not listed: " + std::string(describe(*why)));
    }
  }

  void handle_timeout(Time now) override { done_ = now >= browser_.end(); }
  [[nodiscard]] Time next_deadline() const override { return done_ ? kNever : browser_.end(); }
  [[nodiscard]] bool is_done() const override { return done_; }
  [[nodiscard]] const std::vector<LanBrowser::Listing>& listings() const { return browser_.listings(); }

 private:
  const TaskContext& context_;
  LanBrowser browser_;
  std::array<bool, static_cast<size_t>(ReplyFault::kListFull) + 1> logged_{};  // by ReplyFault: log each once
  bool done_ = false;
};

}  // namespace relan::blur
