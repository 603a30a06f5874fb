#pragma once

#include "apps/launcher/common/drops.h"
#include "apps/launcher/linux/packet.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Reads and writes Ethernet frames on an AF_PACKET socket at the far end of the game's veth pair (network.h).
class PacketSocket {
 public:
  using Handler = std::function<void(ByteView frame)>;

  PacketSocket(os::EventLoop& loop, os::Fd socket, Drops& drops, Handler handler);

  void send(ByteView head, ByteView data = {});
  // Passes a limited number of queued frames to the handler. Returns whether more may be queued.
  bool read();
  // Counts the frames that the kernel has dropped since the last call because the buffer was full.
  void count_overflow();

 private:
  static constexpr size_t kBatch = 16;
  static constexpr size_t kMaxBatches = 4;
  // Left uninitialised, so that only the pages that frames reach use memory.
  using Buffers = std::array<std::array<uint8_t, packet::kMaxFrame>, kBatch>;

  os::Fd socket_;
  Drops& drops_;
  Handler handler_;
  std::unique_ptr<Buffers> buffers_ = std::make_unique_for_overwrite<Buffers>();
  os::Watch watch_;
};

}  // namespace relan::launcher
