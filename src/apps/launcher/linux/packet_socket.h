#pragma once

#include <memory>

#include "apps/launcher/common/drops.h"
#include "apps/launcher/linux/packet.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Reads and writes frames on a packet socket at the hub's end of the game's cable.
class PacketSocket {
 public:
  using Handler = std::function<void(ByteView frame)>;

  PacketSocket(os::EventLoop& loop, os::Fd socket, Drops& drops, Handler handler);

  void send(ByteView head, ByteView data = {});
  // Handles what is waiting, up to a limit that gives the rest of the loop its turn. Gives whether
  // there may be more.
  bool read();
  // Adds what the kernel has dropped for lack of room since the last call.
  void count_overflow();

 private:
  static constexpr size_t kBatch = 16;
  static constexpr size_t kMaxBatches = 4;
  // Only the pages that frames reach are ever touched.
  using Buffers = std::array<std::array<uint8_t, packet::kMaxFrame>, kBatch>;

  os::Fd socket_;
  Drops& drops_;
  Handler handler_;
  std::unique_ptr<Buffers> buffers_ = std::make_unique_for_overwrite<Buffers>();
  os::Watch watch_;
};

}  // namespace relan::launcher
