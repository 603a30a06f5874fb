#pragma once

#include "apps/launcher/linux/game_process.h"
#include "apps/launcher/linux/packet_fragments.h"
#include "apps/launcher/linux/slirp_nat.h"
#include "apps/launcher/linux/tcp_bridge.h"
#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// Connects the game's network adapter to a LanStack. Parses the game's Ethernet frames and sends their
// contents to the room, and builds frames from the stack's events.
class PacketBridge {
 public:
  // The stack must be online. Takes ownership of the packet sockets in game.fds(). `notify` prints a
  // line for the player.
  PacketBridge(os::EventLoop& loop, lan::LanStack& stack, diagnostics::Monitor& monitor, GameProcess& game,
               Drops& drops, bool internet, SlirpNat::Notify notify);

  // Moves the game to the stack's new address after the relay has readmitted us as a new member.
  void follow_address(GameProcess& game);

  void handle_event(const lan::Event& event);
  // Call after each wait of the loop, once the stack's events have been handled.
  void run_once();
  [[nodiscard]] Time next_deadline() const;

  // Forwards the last datagrams of a game that has ended, and updates the overflow counter.
  void drain();
  void count_overflow();
  [[nodiscard]] const TcpBridge& tcp() const { return tcp_; }

 private:
  void send_to_game(const lan::IpPacket& packet);
  void handle_frame(ByteView frame);
  void handle_whole_frame(ByteView frame);
  void handle_inside(const packet::Ip& ip);  // addressed to the LAN
  void handle_outside(const packet::Ip& ip, ByteView frame);

  os::EventLoop& loop_;
  lan::LanStack& stack_;
  diagnostics::Monitor& monitor_;
  Drops& drops_;
  Ipv4 address_;            // the game's
  PacketSocket control_;    // ARP, TCP SYNs, and all TCP to the internet
  PacketSocket datagrams_;  // all IP except TCP
  packet::Reassembler fragments_{drops_};
  uint32_t last_fragment_id_ = 0;
  lan::IpLayer ip_{stack_, [this](const lan::IpPacket& packet) { send_to_game(packet); }};
  TcpBridge tcp_;
  std::optional<SlirpNat> internet_;
};

}  // namespace relan::launcher
