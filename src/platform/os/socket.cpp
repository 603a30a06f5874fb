#include "platform/os/socket.h"

#include <algorithm>
#include <cstring>

namespace relan::os {
namespace {

#ifdef _WIN32
using Size = int;
std::string describe_lookup(int error) { return describe(error); }
#else
using Size = size_t;
std::string describe_lookup(int error) { return error == EAI_SYSTEM ? describe(errno) : gai_strerror(error); }
#endif

template <typename Call>
SocketAddress query_address(Call call, int fd) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (call(native(fd), reinterpret_cast<sockaddr*>(&address), &size) != 0) return {};
  return {reinterpret_cast<sockaddr*>(&address), size};
}

}  // namespace

SocketAddress::SocketAddress(Endpoint endpoint) {
  sockaddr_in address{.sin_family = AF_INET, .sin_port = htons(endpoint.port)};
  address.sin_addr.s_addr = htonl(endpoint.address.value);
  std::memcpy(&storage_, &address, sizeof address);
}

SocketAddress::SocketAddress(const IpEndpoint& endpoint, int family) {
  if (const auto v4 = endpoint.ipv4(); v4 && family != AF_INET6) {
    *this = SocketAddress(Endpoint{*v4, endpoint.port});
    return;
  }
  storage_.sin6_family = AF_INET6;
  set_port(endpoint.port);
  std::memcpy(&storage_.sin6_addr, endpoint.ip.data(), endpoint.ip.size());
}

SocketAddress::SocketAddress(const sockaddr* address, socklen_t size) {
  std::memcpy(&storage_, address, std::min(static_cast<size_t>(size), sizeof storage_));
}

std::optional<SocketAddress> SocketAddress::parse(std::string_view text) {
  const std::string terminated(text);
  if (text.find('\0') != std::string_view::npos) return std::nullopt;
  if (in_addr v4{}; inet_pton(AF_INET, terminated.c_str(), &v4) == 1) {
    return SocketAddress(Endpoint{{ntohl(v4.s_addr)}});
  }
  SocketAddress address;
  address.storage_.sin6_family = AF_INET6;
  if (inet_pton(AF_INET6, terminated.c_str(), &address.storage_.sin6_addr) != 1) return std::nullopt;
  return address;
}

SocketAddress SocketAddress::local_of(int fd) { return query_address(getsockname, fd); }
SocketAddress SocketAddress::peer_of(int fd) { return query_address(getpeername, fd); }

std::array<uint8_t, 16> SocketAddress::bytes() const {
  std::array<uint8_t, 16> bytes{};
  if (family() == AF_INET6) {
    std::memcpy(bytes.data(), &storage_.sin6_addr, bytes.size());
  } else {
    sockaddr_in address{};
    std::memcpy(&address, &storage_, sizeof address);
    bytes[10] = bytes[11] = 0xFF;
    std::memcpy(&bytes[12], &address.sin_addr, 4);
  }
  return bytes;
}

std::array<uint8_t, 16> SocketAddress::prefix(size_t bits) const {
  auto kept = bytes();
  for (uint8_t& byte : kept) {
    const size_t here = std::min<size_t>(bits, 8);
    byte &= static_cast<uint8_t>(0xFF00 >> here);
    bits -= here;
  }
  return kept;
}

std::string SocketAddress::host() const {
  if (const auto v4 = ipv4()) return relan::to_string(*v4);
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, &storage_.sin6_addr, text.data(), text.size());
}

std::string SocketAddress::to_string() const {
  return (ipv4() ? host() : "[" + host() + "]") + ":" + std::to_string(port());
}

Resolved resolve(const std::string& host, uint16_t port, bool numeric_only) {
  const addrinfo hints{.ai_flags = numeric_only ? AI_NUMERICHOST : 0, .ai_socktype = SOCK_STREAM};
  addrinfo* list = nullptr;
  if (const int error = getaddrinfo(host.c_str(), nullptr, &hints, &list); error != 0) {
    return {.error = describe_lookup(error)};
  }
  Resolved resolved;
  for (const addrinfo* item = list; item != nullptr; item = item->ai_next) {
    resolved.addresses.emplace_back(item->ai_addr, static_cast<socklen_t>(item->ai_addrlen)).set_port(port);
  }
  freeaddrinfo(list);
  return resolved;
}

Fd udp_socket(const SocketAddress& address) {
  constexpr int kBufferSize = 4 * kMiB;  // the system may grant less
  Fd socket = make_socket(address.family(), SOCK_DGRAM);
  if (!socket) return {};
  if (address.family() == AF_INET6) set_option(socket.get(), IPPROTO_IPV6, IPV6_V6ONLY, 0);
  set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, kBufferSize);
  set_option(socket.get(), SOL_SOCKET, SO_SNDBUF, kBufferSize / 4);
  if (bind_to(socket.get(), address) != 0) socket.reset();
  return socket;
}

ssize_t receive(int fd, MutableBytes buffer, int flags, SocketAddress* from) {
  auto* const space = reinterpret_cast<char*>(buffer.data());
  if (from == nullptr) return recv(native(fd), space, static_cast<Size>(buffer.size()), flags);
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  auto* const name = reinterpret_cast<sockaddr*>(&address);
  const ssize_t received = recvfrom(native(fd), space, static_cast<Size>(buffer.size()), flags, name, &size);
  *from = {name, size};
  return received;
}

ssize_t send_to(int fd, ByteView bytes, const SocketAddress& to) {
  return sendto(native(fd), reinterpret_cast<const char*>(bytes.data()), static_cast<Size>(bytes.size()),
                kSendFlags, to.get(), to.size());
}

void send_one(Send& send) {
  const ssize_t sent = ::send(native(send.fd), reinterpret_cast<const char*>(send.bytes.data()),
                              static_cast<Size>(send.bytes.size()), send.flags | kSendFlags);
  send.sent = static_cast<size_t>(std::max<ssize_t>(sent, 0));
}

int take_error(int fd) {
  int error = 0;
  socklen_t size = sizeof error;
  return getsockopt(native(fd), SOL_SOCKET, SO_ERROR, reinterpret_cast<char*>(&error), &size) == 0
             ? error
             : last_error();
}

}  // namespace relan::os
