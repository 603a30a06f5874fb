#pragma once

#include <map>

#include "apps/launcher/linux/packet_socket.h"

struct Slirp;

namespace relan::launcher {

// Implements --internet with libslirp, a user-mode NAT that forwards the game's packets through ordinary
// sockets. There are no inbound connections, and the machine's loopback addresses are unreachable.
class SlirpNat : NonCopyable {
 public:
  SlirpNat(os::EventLoop& loop, PacketSocket& output, Ipv4 game);
  ~SlirpNat();

  // Whether a packet addressed outside the LAN may be forwarded.
  static bool may_forward(const packet::Ip& ip);

  void handle_frame(ByteView frame);
  // Call after each wait of the loop.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return deadline_; }

 private:
  struct Socket {
    Socket(os::EventLoop& loop, SlirpNat& owner);

    uint32_t ready = 0;   // poll events not yet passed to libslirp
    bool wanted = false;  // listed by the latest slirp_pollfds_fill()
    os::Watch watch;
  };

  void watch_sockets();

  os::EventLoop& loop_;
  PacketSocket& output_;
  std::map<int, Socket> sockets_;  // one for each of the game's flows, bounded by RLIMIT_NOFILE
  Slirp* slirp_ = nullptr;
  bool has_work_ = false;
  Time deadline_ = kNever;
};

}  // namespace relan::launcher
