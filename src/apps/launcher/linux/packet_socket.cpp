#include "apps/launcher/linux/packet_socket.h"

#include <linux/if_packet.h>
#include <sys/socket.h>

namespace relan::launcher {

PacketSocket::PacketSocket(os::EventLoop& loop, os::Fd socket, Drops& drops, Handler handler)
    : socket_(std::move(socket)),
      drops_(drops),
      handler_(std::move(handler)),
      watch_(loop, [this](uint32_t) { read(); }) {
  watch_.set(socket_.get(), POLLIN);
}

void PacketSocket::send(ByteView head, ByteView data) {
  std::array<iovec, 2> parts{
      {{const_cast<uint8_t*>(head.data()), head.size()}, {const_cast<uint8_t*>(data.data()), data.size()}}};
  const msghdr message{.msg_iov = parts.data(), .msg_iovlen = parts.size()};
  if (sendmsg(socket_.get(), &message, 0) < 0) drops_.add(Drop::kAdapterBusy);
}

bool PacketSocket::read() {
  std::array<iovec, kBatch> parts{};
  std::array<mmsghdr, kBatch> messages{};
  for (size_t i = 0; i < kBatch; ++i) {
    parts[i] = {(*buffers_)[i].data(), packet::kMaxFrame};
    messages[i].msg_hdr = {.msg_iov = &parts[i], .msg_iovlen = 1};
  }
  for (size_t batch = 0; batch < kMaxBatches; ++batch) {
    const auto count =
        static_cast<size_t>(std::max(0, recvmmsg(socket_.get(), messages.data(), kBatch, 0, nullptr)));
    for (size_t i = 0; i < count; ++i) handler_({(*buffers_)[i].data(), messages[i].msg_len});
    if (count < kBatch) return false;
  }
  return true;
}

void PacketSocket::count_overflow() {
  tpacket_stats stats{};
  socklen_t size = sizeof stats;
  if (getsockopt(socket_.get(), SOL_PACKET, PACKET_STATISTICS, &stats, &size) != 0) return;
  drops_.add(Drop::kAdapterOverflow, stats.tp_drops);
}

}  // namespace relan::launcher
