// WinsockSocket's send and receive calls.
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

Result<size_t> WinsockSocket::send(ByteView data, std::optional<Endpoint> to, int flags,
                                   std::optional<uint8_t> ipx_type) {
  if ((flags & RELAN_MSG_OOB) != 0) return WsaError{RELAN_WSAEOPNOTSUPP};
  poll_connect();
  if (!sending_) return WsaError{RELAN_WSAESHUTDOWN};
  const auto sent = is_stream(protocol())
                        ? send_stream(data)
                        : send_datagram(data, to, ipx_type.value_or(static_cast<uint8_t>(options_.ipx_type)));
  if (sent.error == RELAN_WSAEWOULDBLOCK) armed_ |= RELAN_FD_WRITE;
  return sent;
}

Result<size_t> WinsockSocket::send_datagram(ByteView data, std::optional<Endpoint> to, uint8_t ipx_type) {
  if (!to) to = peer_;
  if (!to) return WsaError{RELAN_WSAENOTCONN};
  to->address = host_.real_address(to->address);
  int error = 0;
  if (to->address == kAnyAddress) error = RELAN_WSAEADDRNOTAVAIL;
  if (options_.broadcast == 0 && to->address == kLimitedBroadcast) error = RELAN_WSAEACCES;
  if (data.size() > kMaxDatagram) error = RELAN_WSAEMSGSIZE;
  if (error == 0) error = ensure_bound();

  const auto body = protocol() == Protocol::kEcho ? echo_request_body(data) : data;
  if (error == 0 && body) error = endpoint_->send(*to, *body, ipx_type);
  if (!body) host_.drops().add(Drop::kNotCarried);
  // IPX reports no unreachable destination: the datagram is silently lost.
  if (protocol() == Protocol::kIpx && error == RELAN_WSAENETUNREACH) error = 0;
  host_.trace("sendto", *this, to, error, data);
  if (error != 0) return WsaError{error};
  return data.size();
}

bool WinsockSocket::has_send_space() const {
  return connection_->unsent() < static_cast<size_t>(std::clamp<int32_t>(options_.send_buffer, 1, kMaxSend));
}

Result<size_t> WinsockSocket::send_stream(ByteView data) {
  if (state_ != State::kConnected) return WsaError{RELAN_WSAENOTCONN};
  if (const int error = connection_->stream().status().error; error != 0) return WsaError{error};
  if (keeps_boundaries() && data.size() > BufferedStream::kMaxMessage) return WsaError{RELAN_WSAEMSGSIZE};
  if (!data.empty() && !has_send_space()) return WsaError{RELAN_WSAEWOULDBLOCK};
  data = data.first(std::min(data.size(), kMaxSend));
  connection_->send(data);
  if (host_.switches().trace > 1) host_.trace("send", *this, connection_->stream().remote, 0, data);
  return data.size();
}

WinsockSocket::Received WinsockSocket::receive(MutableBytes buffer, int flags) {
  if ((flags & RELAN_MSG_OOB) != 0) return {RELAN_WSAEOPNOTSUPP};
  poll_connect();
  if (!receiving_) return {RELAN_WSAESHUTDOWN};
  armed_ |= RELAN_FD_READ;
  const bool peek = (flags & RELAN_MSG_PEEK) != 0;
  const Received received =
      is_stream(protocol()) ? receive_stream(buffer, peek) : receive_datagram(buffer, peek);
  if (host_.switches().trace > 1 && !peek && (received.error == 0 || received.size > 0))
    host_.trace("recv", *this, received.from, received.error, buffer.first(received.size));
  return received;
}

WinsockSocket::Received WinsockSocket::receive_datagram(MutableBytes buffer, bool peek) {
  if (!endpoint_) return {RELAN_WSAEINVAL};
  if (!has_packet()) return {RELAN_WSAEWOULDBLOCK};
  const ReceivedDatagram& packet = packets_.front();
  const size_t size = copy_what_fits(packet.data, buffer);
  const Received received{size < packet.data.size() ? RELAN_WSAEMSGSIZE : 0, size, packet.from,
                          packet.ipx_type, packet.is_broadcast_or_multicast};
  if (!peek) packets_.pop_front();
  return received;
}

WinsockSocket::Received WinsockSocket::receive_stream(MutableBytes buffer, bool peek) {
  if (state_ != State::kConnected) return {RELAN_WSAENOTCONN};
  ByteStream& stream = connection_->stream();
  // Read the status first. Otherwise bytes that arrive with the close, between the two calls, would be lost.
  const ByteStream::Status status = stream.status();
  const ByteView unread = connection_->unread();
  if (unread.empty() && status.peer_finished) return {.from = stream.remote};
  if (unread.empty()) return {status.error != 0 ? status.error : RELAN_WSAEWOULDBLOCK};
  const size_t size = copy_what_fits(unread, buffer);
  // A reliable protocol keeps a message queued if the buffer is too small.
  if (keeps_boundaries() && size < unread.size()) return {RELAN_WSAEMSGSIZE, size, stream.remote};
  if (!peek) connection_->consume(size);
  return {0, size, stream.remote};
}

size_t WinsockSocket::available() {
  poll_connect();
  if (state_ == State::kConnected) return connection_->unread().size();
  if (!has_packet()) return 0;
  size_t total = 0;
  for (const ReceivedDatagram& packet : packets_) total += packet.data.size();
  while (total < kMaxDatagram && packets_.size() < kMaxCounted && fetch_packet())
    total += packets_.back().data.size();
  return total;
}

// Filters the fetched datagrams again, since connect(), shutdown() or an option may have changed the filter.
bool WinsockSocket::has_packet() {
  if (!endpoint_ || is_stream(protocol())) return false;
  for (; !packets_.empty() && !passes_filter(packets_.front()); packets_.pop_front())
    host_.drops().add(Drop::kFiltered);
  return !packets_.empty() || fetch_packet();
}

bool WinsockSocket::fetch_packet() {
  // Bounded, so that a flood of filtered datagrams cannot stall the caller.
  for (int i = 0; i < 16384; ++i) {
    auto packet = endpoint_->receive();
    if (!packet) return false;
    if (!passes_filter(*packet)) {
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

bool WinsockSocket::passes_filter(const ReceivedDatagram& packet) const {
  if (!receiving_) return false;
  if (protocol() == Protocol::kIpx) {
    if (options_.ipx_filter >= 0 && packet.ipx_type != options_.ipx_filter) return false;
    if (options_.ipx_broadcasts == 0 && packet.is_broadcast_or_multicast) return false;
  }
  if (!peer_) return true;
  return packet.from.address == peer_->address &&
         (packet.from.port == peer_->port || protocol() == Protocol::kEcho);
}

}  // namespace relan::winsock
