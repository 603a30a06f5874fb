#pragma once

#include <map>

#include "apps/launcher/linux/name_server.h"
#include "apps/launcher/linux/packet_socket.h"

struct Slirp;

namespace relan::launcher {

// Implements --internet with libslirp, a user-mode NAT that forwards the game's packets through ordinary
// sockets. There are no inbound connections, and the machine's loopback addresses are unreachable. DNS
// queries go to a NameServer instead, because libslirp would ask only the machine's first IPv4 name server.
class SlirpNat : NonCopyable {
 public:
  using Notify = std::function<void(std::string_view line)>;

  SlirpNat(os::EventLoop& loop, PacketSocket& output, Ipv4 game, Drops& drops, Notify notify);
  ~SlirpNat();

  // Moves the game to this address, and ends its connections.
  void set_address(Ipv4 game);

  // Whether a packet addressed outside the LAN may be forwarded.
  static bool may_forward(const packet::Ip& ip);

  void handle_packet(const packet::Ip& ip, ByteView frame);  // `ip` is the parsed `frame`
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

  void handle_frame(ByteView frame);
  void send_to_game(ByteView frame);
  void send_answer(const NameServer::Answer& answer);
  void report_hidden_network();
  void watch_sockets();

  os::EventLoop& loop_;
  PacketSocket& output_;
  Drops& drops_;
  Notify notify_;  // empty after its one use
  Ipv4 game_;
  NameServer names_{loop_, drops_, [this](const NameServer::Answer& answer) { send_answer(answer); }};
  std::map<int, Socket> sockets_;  // one for each of the game's flows, bounded by RLIMIT_NOFILE
  Slirp* slirp_ = nullptr;
  bool has_work_ = false;
  Time deadline_ = kNever;
};

}  // namespace relan::launcher
