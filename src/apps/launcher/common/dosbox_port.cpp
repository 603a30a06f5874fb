#include "apps/launcher/common/dosbox_port.h"

#include "platform/os/socket_table.h"

namespace relan::launcher {

DosboxPort::DosboxPort() : socket_(os::udp_socket(os::SocketAddress(Endpoint{kLoopback}))) {
  os::check(socket_.get(), "open a port for DOSBox");
}

void DosboxPort::read(lan::LanStack& stack, Counters<dosbox::Drop>& drops, Time now) {
  constexpr int kReadsPerWakeUp = 256;
  os::SocketAddress from;
  for (int i = 0; i < kReadsPerWakeUp; ++i) {
    const ssize_t size = os::receive(fd(), buffer_, 0, &from);
    if (size < 0) return;
    const auto packet = ipx::parse(ByteView(buffer_).first(static_cast<size_t>(size)));
    if (packet && packet->is_registration() && !client_ && from.ipv4() == kLoopback) {
      if (os::is_own_users_socket(os::Protocol::kUdp, port(), from.port())) client_ = from;
      i = kReadsPerWakeUp;  // that check is slow, so the room has its turn first
    }
    if (!packet) {
      drops.add(dosbox::Drop::kMalformed);
    } else if (!client_ || client_->endpoint() != from.endpoint()) {
      drops.add(dosbox::Drop::kUnregistered);
    } else if (packet->is_registration()) {
      node_ = stack.address();
      os::send_to(fd(), dosbox::registration_reply(node_), from);
    } else {
      dosbox::send_to_room(stack, *packet, drops, now);
    }
  }
}

void DosboxPort::handle_frame(room::Index from, const lan::Frame& frame, Counters<dosbox::Drop>& drops) {
  const lan::Header& header = frame.header;
  if (!client_ || (header.kind != lan::Kind::kIpx && header.kind != lan::Kind::kTypedIpx)) return;
  Reader reader(frame.data);
  const uint8_t type = header.kind == lan::Kind::kTypedIpx ? reader.u8() : 0;
  const lan::Datagram datagram{{lan::address_of(from), header.source_port},
                               {header.destination, header.destination_port},
                               reader.rest()};
  if (!reader.ok()) return;  // the stack has counted the frame
  const auto bytes = dosbox::datagram_for_client({datagram, type}, node_.value);
  if (!bytes) return drops.add(dosbox::Drop::kTooLarge);
  os::send_to(fd(), *bytes, *client_);
}

}  // namespace relan::launcher
