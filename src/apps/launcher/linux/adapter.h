#pragma once

#include "apps/launcher/linux/game.h"
#include "apps/launcher/linux/internet.h"
#include "apps/launcher/linux/tcp_bridge.h"
#include "core/diagnostics/monitor.h"

namespace relan::launcher {

// The far end of the game's cable: it gives the game's packets to a station, and the station's events
// to the game.
class Adapter {
 public:
  // The station must be online. This takes the taps of the game's plumbing.
  Adapter(os::EventLoop& loop, lan::LanStack& station, diagnostics::Monitor& monitor, Game& game,
          Drops& drops, bool internet);

  // For a station that has been given another address. The game gets it too.
  void follow_address(Game& game);

  void handle_event(const lan::Event& event);
  // Call it after each wait of the loop, once the station's events are in.
  void run_once();
  [[nodiscard]] Time next_deadline() const;

  // For a game that has ended: takes its last datagrams, and brings the counters up to date.
  void drain();
  void count_overflow();
  [[nodiscard]] const TcpBridge& tcp() const { return tcp_; }

 private:
  void handle_frame(ByteView frame);
  void handle_inside(const packet::Ip& ip);
  void handle_outside(const packet::Ip& ip, ByteView frame);

  os::EventLoop& loop_;
  lan::LanStack& station_;
  diagnostics::Monitor& monitor_;
  Drops& drops_;
  Ipv4 game_;
  PacketSocket control_;
  PacketSocket datagrams_;
  Rejecter rejecter_{control_, game_};
  TcpBridge tcp_;
  std::optional<Internet> internet_;
};

}  // namespace relan::launcher
