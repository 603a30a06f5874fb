// The part of "relan doctor" that runs inside a room: it measures the relay, our NAT and each member.
#pragma once

#include "core/diagnostics/monitor.h"
#include "platform/os/event_loop.h"

namespace relan::cli {

class RoomCheck : NonCopyable {
 public:
  // `node` has just started to join. `no_direct` tells whether its network forbids direct paths.
  RoomCheck(os::EventLoop& loop, lan::LanNode& node, bool no_direct)
      : loop_(loop), node_(node), transport_(node.transport()), no_direct_(no_direct) {}

  // Returns when the node has joined or failed.
  void wait_for_join();
  // For a caller that has reported the NAT, from a better source than the room.
  void omit_nat() { reports_nat_ = false; }
  // Measures for a few seconds, leaves the room, and prints the findings. Returns false if a check failed.
  bool run();

 private:
  struct Member {
    std::string label;  // the name and the address in the room
    bool away = false;
    paths::PathStatus path;
    diagnostics::RoundTrips trips;
  };

  void step(Time deadline);
  [[nodiscard]] bool can_wait_until(Time end) const;
  void ping_relay();
  void wait_for_paths();
  void probe_members();

  void report_network() const;
  [[nodiscard]] bool report_round_trip() const;
  void report_member(const Member& member) const;
  [[nodiscard]] std::string_view why_relayed(paths::PathKind path) const;

  os::EventLoop& loop_;
  lan::LanNode& node_;
  transport::Transport& transport_;
  bool no_direct_;
  bool reports_nat_ = true;
  std::optional<diagnostics::Monitor> monitor_;  // exists while the members are probed
  Time joined_;

  diagnostics::RoundTrips relay_trips_;
  paths::NatStatus nat_;
  std::vector<Member> members_;
};

}  // namespace relan::cli
