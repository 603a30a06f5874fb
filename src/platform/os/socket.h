// Small helpers over BSD sockets.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "core/bytes/address.h"
#include "core/bytes/bytes.h"
#include "platform/os/fd.h"

namespace relan::os {

// An IPv4 or IPv6 address with a port.
class SocketAddress {
 public:
  SocketAddress() = default;
  explicit SocketAddress(Endpoint endpoint);
  SocketAddress(const sockaddr* address, socklen_t size);

  // An address in digits, with no brackets or port.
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

  // An IPv4 address is given in its IPv6-mapped form.
  [[nodiscard]] std::array<uint8_t, 16> bytes() const;
  // The same, with all but the first `bits` cleared.
  [[nodiscard]] std::array<uint8_t, 16> prefix(size_t bits) const;
  // Nothing for an IPv6 address, unless it maps an IPv4 one.
  [[nodiscard]] std::optional<Ipv4> ipv4() const;
  [[nodiscard]] bool is_loopback() const;
  [[nodiscard]] bool is_unspecified() const;
  // Whether it means the same anywhere on the internet.
  [[nodiscard]] bool is_public() const;

  [[nodiscard]] std::string host() const;
  // As in a URL: "192.0.2.1:80", "[::1]:80".
  [[nodiscard]] std::string to_string() const;

 private:
  sockaddr_in6 storage_{};  // sockaddr_in fits, and has its family and port in the same places
};

struct Resolved {
  std::vector<SocketAddress> addresses;
  std::string error;  // set if there are none
};

// Blocks on the resolver, unless `numeric_only`.
Resolved resolve(const std::string& host, uint16_t port, bool numeric_only = false);

// Non-blocking and close-on-exec. Each is invalid, with last_error() set, on failure.
Fd make_socket(int family, int type, int protocol = 0);
inline Fd tcp_socket(int family) { return make_socket(family, SOCK_STREAM); }
Fd accept_from(int listener, SocketAddress* peer = nullptr);

// These give what the system's calls do.
inline int bind_to(int fd, const SocketAddress& address) {
  return bind(native(fd), address.get(), address.size());
}
inline int connect_to(int fd, const SocketAddress& address) {
  return connect(native(fd), address.get(), address.size());
}
ssize_t receive(int fd, MutableBytes buffer, int flags = 0, SocketAddress* from = nullptr);
ssize_t send_to(int fd, ByteView bytes, const SocketAddress& to);

// Turns Nagle off, and where the system can, keeps no more than that unsent. Accepted sockets inherit both.
void make_prompt(int fd, int most_unsent);
// So that a server can start again at once, without letting another share its port.
void allow_rebinding(int fd);

#ifdef __linux__
inline constexpr int kSendFlags = MSG_DONTWAIT | MSG_NOSIGNAL;
// Keeps the kernel from joining a later write to this one.
inline constexpr int kSendApart = MSG_EOR;
#elif defined(_WIN32)
inline constexpr int kSendFlags = 0;
inline constexpr int kSendApart = 0;
#else
inline constexpr int kSendFlags = MSG_DONTWAIT;  // our sockets have SO_NOSIGPIPE
inline constexpr int kSendApart = 0;
#endif

struct Send {
  int fd = -1;
  ByteView bytes;
  int flags = 0;
  size_t sent = 0;  // zero also for a failure
};

// Never blocks.
void send_one(Send& send);

template <typename Value>
bool set_option(int fd, int level, int name, const Value& value) {
  return setsockopt(native(fd), level, name, reinterpret_cast<const char*>(&value), sizeof value) == 0;
}

// Reads and clears SO_ERROR.
int take_error(int fd);

// Bytes that were written and are not yet acknowledged. Windows does not say.
size_t unacknowledged(int fd);

// Raises the soft limit on open files to the hard one.
void raise_file_limit();

}  // namespace relan::os
