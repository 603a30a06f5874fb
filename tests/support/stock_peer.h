#pragma once

#include "support/bytes.h"
#include "support/sim_room.h"

namespace relan::test {

// A stock client like OpenNFSPU, which requests no extensions and sends no hello. The test writes and reads
// raw LAN frames, so this class can also play a peer that breaks the rules.
class StockPeer : public Node {
 public:
  explicit StockPeer(SimRoom& room, const Shape& shape = {}, const std::string& query = "")
      : path_{shape}, has_query_(!query.empty()) {
    link::Url url = SimRoom::url();
    url.target += query;
    link_ = room.dialer(path_)(url);
  }

  void send(ByteView frame) { link_->send(join({hex("10"), frame})); }
  void send(std::string_view frame) { send(hex(frame)); }

  // Returns the payloads received since the last call, except hellos, which a stock peer ignores.
  Lines take_frames() { return std::exchange(frames_, {}); }
  Lines take_hellos() { return std::exchange(hellos_, {}); }

  Wire& wire() { return *path_.wires.back(); }

  void run(Time /*now*/) override {
    constexpr size_t kKindOffset = 10;
    while (const auto message = link_->receive()) {
      require(message->front() != 0x11 || has_query_);
      if (message->front() != 0x10) continue;
      const bool hello = message->size() > kKindOffset && (*message)[kKindOffset] == 9;
      (hello ? hellos_ : frames_).push_back(spaced(message->subspan(2)));
    }
    link_->flush();
  }

  [[nodiscard]] Time next_deadline() const override { return link_->next_deadline(); }

 private:
  Path path_;
  bool has_query_;  // which may request the extensions
  std::unique_ptr<link::Link> link_;
  Lines frames_;
  Lines hellos_;
};

}  // namespace relan::test
