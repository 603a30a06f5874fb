// Sending and receiving.
#include <algorithm>

#include "core/winsock/host.h"
#include "core/winsock/icmp.h"
#include "core/winsock/socket.h"

namespace relan::winsock {
namespace {

size_t copy_what_fits(ByteView from, MutableBytes to) {
  const size_t count = std::min(from.size(), to.size());
  std::copy_n(from.begin(), count, to.begin());
  return count;
}

}  // namespace

Result<size_t> Socket::send(ByteView data, std::optional<Endpoint> to, int flags,
                            std::optional<uint8_t> ipx_type) {
  if ((flags & RELAN_MSG_OOB) != 0) return Error{RELAN_WSAEOPNOTSUPP};
  follow_connect();
  if (!sending_) return Error{RELAN_WSAESHUTDOWN};
  const auto sent = is_stream(protocol())
                        ? send_stream(data)
                        : send_datagram(data, to, ipx_type.value_or(static_cast<uint8_t>(options_.ipx_type)));
  if (sent.error == RELAN_WSAEWOULDBLOCK) armed_ |= RELAN_FD_WRITE;
  return sent;
}

Result<size_t> Socket::send_datagram(ByteView data, std::optional<Endpoint> to, uint8_t ipx_type) {
  if (!to) to = peer_;
  if (!to) return Error{RELAN_WSAENOTCONN};
  to->address = host_.real_address(to->address);
  int error = 0;
  if (to->address == kAnyAddress) error = RELAN_WSAEADDRNOTAVAIL;
  if (options_.broadcast == 0 && to->address == kLimitedBroadcast) error = RELAN_WSAEACCES;
  if (data.size() > kMaxDatagram) error = RELAN_WSAEMSGSIZE;
  if (error == 0) error = bind_if_need_be();

  const auto body = protocol() == Protocol::kEcho ? echo_request_body(data) : data;
  if (error == 0 && body) error = port_->send(*to, *body, ipx_type);
  if (!body) host_.drops().add(Drop::kNotCarried);
  // No IPX node is unreachable: it is only not there.
  if (protocol() == Protocol::kIpx && error == RELAN_WSAENETUNREACH) error = 0;
  host_.trace("sendto", *this, to, error, data);
  if (error != 0) return Error{error};
  return data.size();
}

bool Socket::has_send_room() const {
  return connection_->unsent() < static_cast<size_t>(std::clamp<int32_t>(options_.send_buffer, 1, kMaxSend));
}

Result<size_t> Socket::send_stream(ByteView data) {
  if (state_ != State::kConnected) return Error{RELAN_WSAENOTCONN};
  if (const int error = connection_->channel().status().error; error != 0) return Error{error};
  if (keeps_boundaries() && data.size() > Connection::kMaxMessage) return Error{RELAN_WSAEMSGSIZE};
  if (!data.empty() && !has_send_room()) return Error{RELAN_WSAEWOULDBLOCK};
  data = data.first(std::min(data.size(), kMaxSend));
  connection_->send(data);
  if (host_.switches().trace > 1) host_.trace("send", *this, connection_->channel().remote, 0, data);
  return data.size();
}

Socket::Received Socket::receive(MutableBytes buffer, int flags) {
  if ((flags & RELAN_MSG_OOB) != 0) return {RELAN_WSAEOPNOTSUPP};
  follow_connect();
  if (!receiving_) return {RELAN_WSAESHUTDOWN};
  armed_ |= RELAN_FD_READ;
  const bool peek = (flags & RELAN_MSG_PEEK) != 0;
  const Received received =
      is_stream(protocol()) ? receive_stream(buffer, peek) : receive_datagram(buffer, peek);
  if (host_.switches().trace > 1 && !peek && (received.error == 0 || received.size > 0)) {
    host_.trace("recv", *this, received.from, received.error, buffer.first(received.size));
  }
  return received;
}

Socket::Received Socket::receive_datagram(MutableBytes buffer, bool peek) {
  if (!port_) return {RELAN_WSAEINVAL};
  if (!has_packet()) return {RELAN_WSAEWOULDBLOCK};
  const Packet& packet = packets_.front();
  const size_t size = copy_what_fits(packet.data, buffer);
  const Received received{size < packet.data.size() ? RELAN_WSAEMSGSIZE : 0, size, packet.from,
                          packet.ipx_type, packet.to_group};
  if (!peek) packets_.pop_front();
  return received;
}

Socket::Received Socket::receive_stream(MutableBytes buffer, bool peek) {
  if (state_ != State::kConnected) return {RELAN_WSAENOTCONN};
  Channel& channel = connection_->channel();
  // In this order, or bytes could arrive between the two and be missed before an end.
  const Channel::Status status = channel.status();
  const ByteView unread = connection_->unread();
  if (unread.empty() && status.peer_finished) return {.from = channel.remote};
  if (unread.empty()) return {status.error != 0 ? status.error : RELAN_WSAEWOULDBLOCK};
  const size_t size = copy_what_fits(unread, buffer);
  // A reliable protocol keeps a message that does not fit.
  if (keeps_boundaries() && size < unread.size()) return {RELAN_WSAEMSGSIZE, size, channel.remote};
  if (!peek) connection_->consume(size);
  return {0, size, channel.remote};
}

size_t Socket::available() {
  follow_connect();
  if (state_ == State::kConnected) return connection_->unread().size();
  if (!has_packet()) return 0;
  size_t total = 0;
  for (const Packet& packet : packets_) total += packet.data.size();
  while (total < kMaxDatagram && packets_.size() < kMaxCounted && fetch_packet())
    total += packets_.back().data.size();
  return total;
}

// What is wanted may have changed since they were fetched.
bool Socket::has_packet() {
  if (!port_ || is_stream(protocol())) return false;
  for (; !packets_.empty() && !wants(packets_.front()); packets_.pop_front())
    host_.drops().add(Drop::kFiltered);
  return !packets_.empty() || fetch_packet();
}

bool Socket::fetch_packet() {
  // A flood from strangers must not keep the caller here.
  for (int turns = 0; turns < 16384; ++turns) {
    auto packet = port_->receive();
    if (!packet) return false;
    if (!wants(*packet)) {
      host_.drops().add(Drop::kFiltered);
      continue;
    }
    if (protocol() == Protocol::kEcho) {
      const Ipv4 own = host_.network().source_for(packet->from.address).value;
      packet->data = echo_reply_packet(packet->from.address, own, packet->data);
    }
    packets_.push_back(std::move(*packet));
    return true;
  }
  return false;
}

bool Socket::wants(const Packet& packet) const {
  if (!receiving_) return false;
  if (protocol() == Protocol::kIpx) {
    if (options_.ipx_filter >= 0 && packet.ipx_type != options_.ipx_filter) return false;
    if (options_.ipx_broadcasts == 0 && packet.to_group) return false;
  }
  if (!peer_) return true;
  return packet.from.address == peer_->address &&
         (packet.from.port == peer_->port || protocol() == Protocol::kEcho);
}

}  // namespace relan::winsock
