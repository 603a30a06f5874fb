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

Result<size_t> WinsockSocket::send(ByteView data, std::optional<SocketName> to, int flags,
                                   std::optional<uint8_t> ipx_type) {
  const bool is_urgent = (flags & RELAN_MSG_OOB) != 0;
  if (is_urgent && protocol() != Protocol::kTcp) return WsaError{RELAN_WSAEOPNOTSUPP};
  poll_connect();
  if (!sending_) return WsaError{RELAN_WSAESHUTDOWN};
  const auto sent = is_stream(protocol())
                        ? send_stream(data, is_urgent)
                        : send_datagram(data, to, ipx_type.value_or(static_cast<uint8_t>(options_.ipx_type)));
  if (sent.error == RELAN_WSAEWOULDBLOCK) armed_ |= RELAN_FD_WRITE;
  return sent;
}

Result<size_t> WinsockSocket::send_datagram(ByteView data, std::optional<SocketName> to, uint8_t ipx_type) {
  if (!to) to = peer_;
  if (!to) return WsaError{RELAN_WSAENOTCONN};
  if (!to->ipv6) to->address = host_.real_address(to->address);
  int error = 0;
  if (to->address == kAnyAddress) error = RELAN_WSAEADDRNOTAVAIL;
  if (!may_broadcast() && to->address == kLimitedBroadcast) error = RELAN_WSAEACCES;
  if (data.size() > kMaxDatagram) error = RELAN_WSAEMSGSIZE;
  const Result<BoundEndpoint*> endpoint = error == 0 ? endpoint_for(*to) : WsaError{error};
  error = endpoint.error;

  const auto body = protocol() == Protocol::kEcho ? echo_request_body(data) : data;
  if (error == 0 && body) {
    error = to->is_ipv6_group() ? endpoint.value->send_to_ipv6_group(to->group, to->port, *body)
                                : endpoint.value->send(*to, *body, ipx_type);
  }
  if (!body) host_.drops().add(Drop::kNotCarried);
  // IPX reports no unreachable destination: the datagram is silently lost.
  if (protocol() == Protocol::kIpx && error == RELAN_WSAENETUNREACH) error = 0;
  host_.trace("sendto", *this, to, error, data);
  if (error != 0) return WsaError{error};
  return data.size();
}

bool WinsockSocket::has_send_space() const {
  return connection_->can_send_urgent() &&
         connection_->unsent() < static_cast<size_t>(std::clamp<int32_t>(options_.send_buffer, 1, kMaxSend));
}

Result<size_t> WinsockSocket::send_stream(ByteView data, bool is_urgent) {
  if (state_ != State::kConnected) return WsaError{RELAN_WSAENOTCONN};
  if (const int error = connection_->stream().status().error; error != 0) return WsaError{error};
  if (keeps_boundaries() && data.size() > BufferedStream::kMaxMessage) return WsaError{RELAN_WSAEMSGSIZE};
  if (!data.empty() && !has_send_space()) return WsaError{RELAN_WSAEWOULDBLOCK};
  data = data.first(std::min(data.size(), kMaxSend));
  is_urgent ? connection_->send_urgent(data) : connection_->send(data);
  if (host_.switches().trace > 1) host_.trace("send", *this, connection_->stream().remote, 0, data);
  return data.size();
}

WinsockSocket::Received WinsockSocket::receive(MutableBytes buffer, int flags) {
  const bool is_urgent = (flags & RELAN_MSG_OOB) != 0;
  if (is_urgent && protocol() != Protocol::kTcp) return {RELAN_WSAEOPNOTSUPP};
  poll_connect();
  if (!receiving_ && ((flags & kResumed) == 0 || !connection_)) return {RELAN_WSAESHUTDOWN};
  if (is_stream(protocol()) && state_ != State::kConnected) return {RELAN_WSAENOTCONN};
  reenable(is_urgent ? kUrgent : kData);
  const bool peek = (flags & RELAN_MSG_PEEK) != 0;
  if (is_urgent) return receive_urgent(buffer, peek);
  const Received received =
      is_stream(protocol()) ? receive_stream(buffer, peek) : receive_datagram(buffer, peek);
  if (host_.switches().trace > 1 && !peek && (received.error == 0 || received.size > 0))
    host_.trace("recv", *this, received.from, received.error, buffer.first(received.size));
  return received;
}

WinsockSocket::Received WinsockSocket::receive_datagram(MutableBytes buffer, bool peek) {
  if (!is_bound()) return {RELAN_WSAEINVAL};
  if (!has_packet()) return {RELAN_WSAEWOULDBLOCK};
  const auto& [packet, ipv6] = packets_.front();
  const size_t size = copy_what_fits(packet.data, buffer);
  Received received{size < packet.data.size() ? RELAN_WSAEMSGSIZE : 0,
                    size,
                    {packet.from, ipv6},
                    packet.ipx_type,
                    packet.is_broadcast_or_multicast,
                    {{packet.to}, ipv6},
                    packet.ttl};
  received.to.group = packet.group;
  if (!peek) packets_.pop_front();
  return received;
}

PacketInfo WinsockSocket::packet_info(const Received& received) const {
  SocketName to = received.to;
  if (to.address == kAnyAddress) to.address = host_.network().source_for(received.from.address).value;
  PacketInfo info;
  if (received.is_broadcast_or_multicast)
    info.flags = to.ipv6 || to.address.is_multicast() ? RELAN_MSG_MCAST : RELAN_MSG_BCAST;
  const int32_t level = to.ipv6 ? RELAN_IPPROTO_IPV6 : RELAN_IPPROTO_IP;
  const uint32_t index = to.address.is_loopback() ? kLoopbackIndex : kAdapterIndex;
  if (options_.packet_info != 0 && to.ipv6) {
    info.add(level, RELAN_IPV6_PKTINFO,
             relan_in6_pktinfo{std::bit_cast<relan_in6_addr>(ipv6_address_of(to)), index});
  } else if (options_.packet_info != 0) {
    info.add(level, RELAN_IP_PKTINFO, relan_in_pktinfo{to_inet(to).sin_addr, index});
  }
  if (options_.receive_ttl != 0)
    info.add(level, to.ipv6 ? RELAN_IPV6_HOPLIMIT : RELAN_IP_TTL, int32_t{received.ttl});
  // A room does not carry the type of service.
  if (options_.receive_tos != 0) info.add(level, to.ipv6 ? RELAN_IPV6_TCLASS : RELAN_IP_TOS, int32_t{0});
  return info;
}

WinsockSocket::Received WinsockSocket::receive_urgent(MutableBytes buffer, bool peek) {
  if (options_.oob_inline != 0) return {RELAN_WSAEINVAL};
  const ByteStream::Status status = connection_->stream().status();
  ByteQueue& urgent = connection_->urgent();
  if (urgent.empty() && !status.peer_finished)
    return {status.error != 0 ? status.error : RELAN_WSAEWOULDBLOCK};
  const size_t size = copy_what_fits(urgent.view().first(std::min<size_t>(urgent.size(), 1)), buffer);
  if (!peek) urgent.consume(size);
  return {0, size, connection_->stream().remote};
}

WinsockSocket::Received WinsockSocket::receive_stream(MutableBytes buffer, bool peek) {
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
  if (state_ == State::kConnected) return connection_->available();
  if (!has_packet()) return 0;
  size_t total = 0;
  for (const auto& packet : packets_) total += packet.value.data.size();
  while (total < kMaxDatagram && packets_.size() < kMaxCounted && fetch_packet())
    total += packets_.back().value.data.size();
  return total;
}

// Filters the fetched datagrams again, since connect(), shutdown() or an option may have changed the filter.
bool WinsockSocket::has_packet() {
  if (!is_bound() || is_stream(protocol())) return false;
  for (; !packets_.empty() && !passes_filter(packets_.front()); packets_.pop_front())
    host_.drops().add(Drop::kFiltered);
  return !packets_.empty() || fetch_packet();
}

bool WinsockSocket::fetch_packet() {
  // Bounded, so that a flood of filtered datagrams cannot stall the caller.
  for (int i = 0, empty_endpoints = 0; i < 16384 && empty_endpoints < 2; ++i) {
    const bool ipv6 = std::exchange(ipv6_goes_first_, !ipv6_goes_first_);
    const auto& endpoint = endpoints_.at(ipv6 ? 1 : 0);
    auto datagram = endpoint ? endpoint->receive() : std::nullopt;
    empty_endpoints = datagram ? 0 : empty_endpoints + 1;
    if (!datagram) continue;
    Arrived<ReceivedDatagram> packet{std::move(*datagram), ipv6};
    if (!passes_filter(packet)) {
      host_.drops().add(Drop::kFiltered);
      continue;
    }
    if (protocol() == Protocol::kEcho) {
      const Ipv4 from = packet.value.from.address;
      packet.value.data = echo_reply_packet(from, host_.network().source_for(from).value, packet.value.data);
    }
    packets_.push_back(std::move(packet));
    return true;
  }
  return false;
}

bool WinsockSocket::passes_filter(const Arrived<ReceivedDatagram>& packet) const {
  const ReceivedDatagram& datagram = packet.value;
  if (!receiving_) return false;
  if (protocol() == Protocol::kIpx) {
    if (options_.ipx_filter >= 0 && datagram.ipx_type != options_.ipx_filter) return false;
    if (options_.ipx_broadcasts == 0 && datagram.is_broadcast_or_multicast) return false;
  }
  if (!peer_) return true;
  return packet.ipv6 == peer_->ipv6 && datagram.from.address == peer_->address &&
         (datagram.from.port == peer_->port || protocol() == Protocol::kEcho);
}

}  // namespace relan::winsock
