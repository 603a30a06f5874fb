#pragma once

#include <map>
#include <vector>

#include "apps/launcher/linux/packet_socket.h"
#include "core/bytes/non_copyable.h"

struct Slirp;

namespace relan::launcher {

// The way out of the LAN for --internet: libslirp turns the game's packets into ordinary sockets of
// ours. Nothing comes in unasked, and the machine's loopback stays out of reach.
class Internet : NonCopyable {
 public:
  Internet(os::EventLoop& loop, PacketSocket& tap, Ipv4 game);
  ~Internet();

  // Whether a packet for outside the LAN may go.
  static bool admits(const packet::Ip& ip);

  void handle_frame(ByteView frame);
  // Call it after each wait of the loop.
  void run_once();
  [[nodiscard]] Time next_deadline() const { return deadline_; }

 private:
  struct Socket {
    Socket(os::EventLoop& loop, Internet& owner);

    uint32_t ready = 0;  // epoll's bits, until libslirp has seen them
    bool wanted = false;
    os::Watch watch;
  };

  void watch_sockets();

  os::EventLoop& loop_;
  PacketSocket& tap_;
  std::map<int, Socket> sockets_;  // one for each of the game's flows, so bounded by our file limit
  Slirp* slirp_ = nullptr;
  bool stirred_ = false;
  Time deadline_ = kNever;
};

}  // namespace relan::launcher
