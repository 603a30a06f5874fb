// Implements the send and receive calls of <relan/winsock.h>.
#include "apps/librelan/wsa.h"

namespace relan::librelan {
namespace {

using Buffers = std::span<const relan_WSABUF>;

// With IPX_EXTENDED_ADDRESS, an address is followed by the packet's type and, on a receive, by a flags byte.
constexpr size_t kIpxTypeAt = sizeof(relan_sockaddr_ipx);

void extend_address(WinsockSocket& socket, const WinsockSocket::Received& received, MutableBytes space,
                    int& size) {
  if (socket.options().ipx_extended == 0 || space.size() < kIpxTypeAt + 2) return;
  const bool is_local = received.from.address == socket.local().value.address;
  space[kIpxTypeAt] = received.ipx_type;
  space[kIpxTypeAt + 1] =
      static_cast<uint8_t>((received.is_broadcast_or_multicast ? 1 : 0) | (is_local ? 2 : 0));  // flags
  size = kIpxTypeAt + 2;
}

Result<int> send(SocketHandle& open, ByteView data, int flags, const relan_sockaddr* name, int name_size) {
  std::optional<winsock::SocketName> to;
  if (name != nullptr && !is_stream(open.socket->protocol())) {
    const auto address = winsock::read_name(open.socket->family(), view_of(name, name_size));
    if (address.error != 0) return WsaError{address.error};
    to = address.value;
  }
  const ByteView whole = view_of(name, name_size);
  const bool typed = open.socket->options().ipx_extended != 0 && whole.size() > kIpxTypeAt;
  const Time deadline = deadline_after(open.socket->options().send_timeout);
  const bool blocks = !open.socket->nonblocking;
  size_t total = 0;
  do {
    const int error = perform(open, deadline, [&](WinsockSocket& socket) {
      const auto sent = socket.send(data.subspan(total), to, flags,
                                    typed ? std::optional(whole[kIpxTypeAt]) : std::nullopt);
      total += sent.value;
      return sent.error;
    });
    if (error != 0 && total == 0) return WsaError{error};
    if (error != 0) break;
  } while (blocks && total < data.size());
  return static_cast<int>(total);
}

// On WSAEMSGSIZE, the buffer holds the truncated datagram.
WinsockSocket::Received receive(SocketHandle& open, MutableBytes buffer, int flags, relan_sockaddr* from,
                                int* from_size) {
  const winsock::Protocol protocol = open.socket->protocol();
  const winsock::Family family = open.socket->family();
  // Some IPX games pass an address without its size.
  const bool wants_source =
      from != nullptr && !is_stream(protocol) && (from_size != nullptr || !is_ipx(protocol));
  if (wants_source && !can_hold_name(family, from, from_size)) return {RELAN_WSAEFAULT};
  const bool wait_all = (flags & RELAN_MSG_WAITALL) != 0;
  if (wait_all &&
      (open.socket->keeps_boundaries() || open.socket->nonblocking || (flags & RELAN_MSG_PEEK) != 0)) {
    return {RELAN_WSAEOPNOTSUPP};
  }
  const Time deadline = deadline_after(open.socket->options().receive_timeout);
  size_t total = 0;
  WinsockSocket::Received last;
  do {
    last = {};
    last.error = perform(open, deadline, [&](WinsockSocket& socket) {
      last = socket.receive(buffer.subspan(total), flags);
      return last.error;
    });
    total += last.size;
  } while (wait_all && last.size > 0 && total < buffer.size());
  if (last.error == RELAN_WSAEINTR && !open.socket && is_stream(protocol)) last.error = RELAN_WSAECONNABORTED;
  if (wants_source && (last.error == 0 || last.error == RELAN_WSAEMSGSIZE)) {
    const MutableBytes space = space_of(from, *from_size);
    store_name(family, last.from, from, from_size);
    if (open.socket) extend_address(*open.socket, last, space, *from_size);
  }
  if (wait_all && total > 0) last.error = 0;
  last.size = total;
  return last;
}

// Returns the total size of the buffers, capped at kMaxSend.
Result<size_t> check_buffers(const relan_WSABUF* buffers, uint32_t count, const uint32_t* transferred,
                             bool overlapped) {
  if (overlapped) return WsaError{RELAN_WSAEOPNOTSUPP};
  if (count == 0) return WsaError{RELAN_WSAEINVAL};
  if (buffers == nullptr || transferred == nullptr) return WsaError{RELAN_WSAEFAULT};
  uint64_t total = 0;
  for (const relan_WSABUF& buffer : Buffers(buffers, count)) {
    if (buffer.buf == nullptr && buffer.len > 0) return WsaError{RELAN_WSAEFAULT};
    total += buffer.len;
  }
  return static_cast<size_t>(std::min<uint64_t>(total, WinsockSocket::kMaxSend));
}

std::string gather(Buffers buffers, size_t size) {
  std::string joined;
  for (const relan_WSABUF& buffer : buffers)
    joined.append(buffer.buf, std::min<size_t>(buffer.len, size - joined.size()));
  return joined;
}

void scatter(std::string_view joined, Buffers buffers) {
  for (const relan_WSABUF& buffer : buffers) joined.remove_prefix(joined.copy(buffer.buf, buffer.len));
}

bool is_buffer(const void* data, int size) { return size == 0 || (size > 0 && data != nullptr); }

// Implements WSARecvFrom(), apart from its flags.
WinsockSocket::Received receive_buffers(SocketHandle& open, const relan_WSABUF* buffers, uint32_t count,
                                        uint32_t* received, int flags, relan_sockaddr* from, int* from_size,
                                        bool overlapped) {
  const auto size = check_buffers(buffers, count, received, overlapped);
  if (size.error != 0) return {size.error};
  Bytes joined(count == 1 ? 0 : size.value);
  const auto result =
      receive(open, count == 1 ? space_of(buffers->buf, size.value) : joined, flags, from, from_size);
  if (result.error != 0 && result.error != RELAN_WSAEMSGSIZE) return result;
  if (count > 1) scatter(text_of(joined).substr(0, result.size), {buffers, count});
  *received = static_cast<uint32_t>(result.size);
  return result;
}

}  // namespace

int receive_from(relan_SOCKET s, char* buffer, int capacity, int flags, relan_sockaddr* from, int* from_size,
                 winsock::PacketInfo* info) {
  return socket_call(s, [&](SocketHandle& open) -> Result<int> {
    if (!is_buffer(buffer, capacity)) {
      open.socket->note_failed_receive();
      return WsaError{RELAN_WSAEFAULT};
    }
    const WinsockSocket::Received received =
        receive(open, space_of(buffer, capacity), flags, from, from_size);
    if (info != nullptr && open.socket) *info = open.socket->packet_info(received);
    if (received.error != 0) return WsaError{received.error};
    return static_cast<int>(received.size);
  });
}

}  // namespace relan::librelan

using namespace relan::librelan;

int relan_send(relan_SOCKET s, const char* data, int size, int flags) {
  return relan_sendto(s, data, size, flags, nullptr, 0);
}

int relan_sendto(relan_SOCKET s, const char* data, int size, int flags, const relan_sockaddr* to,
                 int to_size) {
  return socket_call(s, [&](SocketHandle& open) {
    return is_buffer(data, size) ? send(open, view_of(data, size), flags, to, to_size)
                                 : WsaError{RELAN_WSAEFAULT};
  });
}

int relan_recv(relan_SOCKET s, char* buffer, int capacity, int flags) {
  return relan_recvfrom(s, buffer, capacity, flags, nullptr, nullptr);
}

int relan_recvfrom(relan_SOCKET s, char* buffer, int capacity, int flags, relan_sockaddr* from,
                   int* from_size) {
  return receive_from(s, buffer, capacity, flags, from, from_size, nullptr);
}

int relan_WSASend(relan_SOCKET s, const relan_WSABUF* buffers, uint32_t count, uint32_t* sent, uint32_t flags,
                  void* overlapped, void* routine) {
  return relan_WSASendTo(s, buffers, count, sent, flags, nullptr, 0, overlapped, routine);
}

int relan_WSASendTo(relan_SOCKET s, const relan_WSABUF* buffers, uint32_t count, uint32_t* sent,
                    uint32_t flags, const relan_sockaddr* to, int to_size, void* overlapped, void* routine) {
  return plain_socket_call(s, [&](SocketHandle& open) {
    const auto size = check_buffers(buffers, count, sent, overlapped != nullptr || routine != nullptr);
    if (size.error != 0) return size.error;
    const auto result = send(open, relan::bytes_of(gather({buffers, count}, size.value)),
                             static_cast<int>(flags), to, to_size);
    if (result.error == 0) *sent = static_cast<uint32_t>(result.value);
    return result.error;
  });
}

int relan_WSARecv(relan_SOCKET s, const relan_WSABUF* buffers, uint32_t count, uint32_t* received,
                  uint32_t* flags, void* overlapped, void* routine) {
  return relan_WSARecvFrom(s, buffers, count, received, flags, nullptr, nullptr, overlapped, routine);
}

int relan_WSARecvFrom(relan_SOCKET s, const relan_WSABUF* buffers, uint32_t count, uint32_t* received,
                      uint32_t* flags, relan_sockaddr* from, int* from_size, void* overlapped,
                      void* routine) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (flags == nullptr) return RELAN_WSAEFAULT;
    const int error = receive_buffers(open, buffers, count, received, static_cast<int>(*flags), from,
                                      from_size, overlapped != nullptr || routine != nullptr)
                          .error;
    if (error == 0 || error == RELAN_WSAEMSGSIZE) *flags = 0;
    return error;
  });
}

int relan_WSARecvMsg(relan_SOCKET s, relan_WSAMSG* message, uint32_t* received, void* overlapped,
                     void* routine) {
  return plain_socket_call(s, [&](SocketHandle& open) -> int {
    if (message == nullptr) return RELAN_WSAEFAULT;
    if (is_stream(open.socket->protocol())) return RELAN_WSAEINVAL;
    const auto result = receive_buffers(open, message->lpBuffers, message->dwBufferCount, received,
                                        static_cast<int>(message->dwFlags & RELAN_MSG_PEEK), message->name,
                                        &message->namelen, overlapped != nullptr || routine != nullptr);
    if (!open.socket || (result.error != 0 && result.error != RELAN_WSAEMSGSIZE)) return result.error;
    return relan::winsock::write_control_messages(open.socket->packet_info(result), result.error, *message);
  });
}
