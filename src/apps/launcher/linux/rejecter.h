#pragma once

#include <map>

#include "apps/launcher/linux/packet_socket.h"

namespace relan::launcher {

// Tells the game that a packet went nowhere, so that it fails at once instead of timing out.
class Rejecter {
 public:
  static constexpr size_t kMaxRepeats = 1024;

  Rejecter(PacketSocket& tap, const Ipv4& game) : tap_(tap), game_(game) {}

  void unreachable(packet::Unreachable code, ByteView quote) {
    tap_.send(packet::unreachable(game_, code, quote).view());
  }

  // TCP ignores an ICMP error that arrives while connect() still holds the socket, and we can be that
  // quick. So this one is sent again a little later.
  void unreachable_to_tcp(packet::Unreachable code, ByteView quote, Time now) {
    const packet::Head frame = packet::unreachable(game_, code, quote);
    tap_.send(frame.view());
    for (const int milliseconds : {2, 20, 200}) {
      if (repeats_.size() < kMaxRepeats)
        repeats_.emplace(now + std::chrono::milliseconds(milliseconds), frame);
    }
  }

  void refuse(Ipv4 from, const packet::Syn& syn) { tap_.send(packet::refusal(game_, from, syn).view()); }

  void handle_timeout(Time now) {
    while (next_deadline() <= now) tap_.send(repeats_.extract(repeats_.begin()).mapped().view());
  }

  [[nodiscard]] Time next_deadline() const { return repeats_.empty() ? kNever : repeats_.begin()->first; }

 private:
  PacketSocket& tap_;
  const Ipv4& game_;
  std::multimap<Time, packet::Head> repeats_;
};

}  // namespace relan::launcher
