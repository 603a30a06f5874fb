// Small helpers over BSD sockets.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes/ip_endpoint.h"
#include "platform/os/fd.h"

namespace relan::os {

// An IPv4 or IPv6 address with a port.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(Endpoint endpoint);
  // With AF_INET6, an IPv4 address keeps its mapped form, as a dual-stack socket needs.
  explicit SocketAddress(const IpEndpoint& endpoint, int family = AF_UNSPEC);
  SocketAddress(const sockaddr* address, socklen_t size);

  // Parses a numeric address without brackets or port.
  static std::optional<SocketAddress> parse(std::string_view text);
  static SocketAddress local_of(int fd);
  static SocketAddress peer_of(int fd);

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage_); }
  [[nodiscard]] socklen_t size() const {
    return family() == AF_INET6 ? sizeof(sockaddr_in6) : sizeof(sockaddr_in);
  }
  [[nodiscard]] int family() const { return storage_.sin6_family; }
  [[nodiscard]] uint16_t port() const { return ntohs(storage_.sin6_port); }
  void set_port(uint16_t port) { storage_.sin6_port = htons(port); }

  // Returns the 16 bytes of the address. An IPv4 address is in its IPv4-mapped IPv6 form.
  [[nodiscard]] std::array<uint8_t, 16> bytes() const;
  // Returns bytes() with all but the first `bits` bits cleared.
  [[nodiscard]] std::array<uint8_t, 16> prefix(size_t bits) const;
  [[nodiscard]] IpEndpoint endpoint() const { return {bytes(), port()}; }
  // These four are as in IpEndpoint.
  [[nodiscard]] std::optional<Ipv4> ipv4() const { return endpoint().ipv4(); }
  [[nodiscard]] bool is_loopback() const { return endpoint().is_loopback(); }
  [[nodiscard]] bool is_unspecified() const { return endpoint().is_unspecified(); }
  [[nodiscard]] bool is_public() const { return endpoint().is_public(); }

  [[nodiscard]] std::string host() const;
  // As in a URL: "192.0.2.1:80", "[::1]:80".
  [[nodiscard]] std::string to_string() const;

 private:
  sockaddr_in6 storage_{};  // also holds a sockaddr_in, whose family and port have the same offsets
};

struct Resolved {
  std::vector<SocketAddress> addresses;
  std::string error;  // set if `addresses` is empty
};

// Blocks on the resolver, unless `numeric_only`.
Resolved resolve(const std::string& host, uint16_t port, bool numeric_only = false);

// Returns the addresses of the machine's adapters that are up.
std::vector<SocketAddress> adapter_addresses();

// These return non-blocking, close-on-exec sockets. On failure the Fd is invalid and last_error() is set.
Fd make_socket(int family, int type, int protocol = 0);
inline Fd tcp_socket(int family) { return make_socket(family, SOCK_STREAM); }
// Bound to `address`, with large buffers. An IPv6 socket also carries IPv4.
Fd udp_socket(const SocketAddress& address);
Fd accept_from(int listener, SocketAddress* peer = nullptr);

// These return the result of the underlying system call.
inline int bind_to(int fd, const SocketAddress& address) {
  return bind(native(fd), address.get(), address.size());
}
inline int connect_to(int fd, const SocketAddress& address) {
  return connect(native(fd), address.get(), address.size());
}
ssize_t receive(int fd, MutableBytes buffer, int flags = 0, SocketAddress* from = nullptr);
ssize_t send_to(int fd, ByteView bytes, const SocketAddress& to);

// Sets TCP_NODELAY and, where supported, TCP_NOTSENT_LOWAT. Accepted sockets inherit both options.
void set_low_latency(int fd, int max_unsent);
// Lets a restarted server bind its port at once, without letting another process share the port.
void allow_rebinding(int fd);

#ifdef __linux__
inline constexpr int kSendFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
// Stops the kernel from coalescing a later write with this one.
inline constexpr int kSendNoCoalesce = MSG_EOR;
#elif defined(_WIN32)
inline constexpr int kSendFlags = 0;
inline constexpr int kSendNoCoalesce = 0;
#else
inline constexpr int kSendFlags = MSG_DONTWAIT;  // make_socket() sets SO_NOSIGPIPE
inline constexpr int kSendNoCoalesce = 0;
#endif

struct Send {
  int fd = -1;
  ByteView bytes;
  int flags = 0;
  size_t sent = 0;  // result: bytes sent, or zero on failure
};

// Never blocks.
void send_one(Send& send);

template <typename Value>
bool set_option(int fd, int level, int name, const Value& value) {
  return setsockopt(native(fd), level, name, reinterpret_cast<const char*>(&value), sizeof value) == 0;
}

// Reads and clears SO_ERROR.
int take_error(int fd);

// What the next read of a TCP socket with SO_OOBINLINE starts with. A read stops before any later urgent
// byte. Windows does not tell, so the answer there is always kOrdinary.
enum class NextByte : uint8_t { kNone, kOrdinary, kUrgent };
NextByte next_byte(int fd);

// Returns the bytes written but not yet acknowledged by the TCP peer. Always zero on Windows.
size_t unacknowledged(int fd);

// Raises the soft limit on open files to the hard one, and returns the limit.
size_t raise_file_limit();

}  // namespace relan::os
