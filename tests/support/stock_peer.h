#pragma once

#include "support/bytes.h"
#include "support/sim_room.h"

namespace relan::test {

// A client that asks for no extras and says no hello, as OpenNFSPU. The test writes its LAN frames
// and reads what it hears, so it can also play a peer that breaks the rules.
class StockPeer : public Node {
 public:
  explicit StockPeer(SimRoom& room, const Shape& shape = {})
      : path_{shape}, link_(room.dialer(path_)(SimRoom::url())) {}

  void send(ByteView frame) { link_->send(join({hex("10"), frame})); }
  void send(std::string_view frame) { send(hex(frame)); }

  // The payloads heard since the last call, without the hellos that a stock peer would ignore.
  Lines take_frames() { return std::exchange(frames_, {}); }
  Lines take_hellos() { return std::exchange(hellos_, {}); }

  Wire& wire() { return *path_.wires.back(); }

  void run(Time /*now*/) override {
    constexpr size_t kKindOffset = 10;
    while (const auto message = link_->receive()) {
      require(message->front() != 0x11);
      if (message->front() != 0x10) continue;
      const bool hello = message->size() > kKindOffset && (*message)[kKindOffset] == 9;
      (hello ? hellos_ : frames_).push_back(spaced(message->subspan(2)));
    }
    link_->flush();
  }

  [[nodiscard]] Time next_deadline() const override { return link_->next_deadline(); }

 private:
  Path path_;
  std::unique_ptr<link::Link> link_;
  Lines frames_;
  Lines hellos_;
};

}  // namespace relan::test
