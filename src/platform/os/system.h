// Includes the system's socket headers, and defines common names for what differs between POSIX and Windows.
#pragma once

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>
#endif

#include <cerrno>
#include <string>

namespace relan::os {

#ifdef _WIN32
// On Windows, this module's `int fd` always holds a SOCKET, never a file. A SOCKET's value fits in 32 bits.
inline SOCKET native(int fd) { return static_cast<SOCKET>(fd); }
inline void close_descriptor(int fd) { closesocket(native(fd)); }
inline int last_error() { return WSAGetLastError(); }

inline constexpr int kWouldBlock = WSAEWOULDBLOCK;
inline constexpr int kConnecting = WSAEWOULDBLOCK;
inline constexpr int kAddressInUse = WSAEADDRINUSE;
inline constexpr int kDenied = WSAEACCES;
inline constexpr int kPortClosed = WSAECONNRESET;
inline constexpr int kShutdownWrite = SD_SEND;
inline bool is_exhaustion(int error) { return error == WSAEMFILE || error == WSAENOBUFS; }
#else
inline int native(int fd) { return fd; }
inline void close_descriptor(int fd) { ::close(fd); }
inline int last_error() { return errno; }

inline constexpr int kWouldBlock = EAGAIN;
inline constexpr int kConnecting = EINPROGRESS;  // a non-blocking connect() has started
inline constexpr int kAddressInUse = EADDRINUSE;
inline constexpr int kDenied = EACCES;
inline constexpr int kPortClosed = ECONNREFUSED;  // ICMP port unreachable, on a datagram socket
inline constexpr int kShutdownWrite = SHUT_WR;
inline bool is_exhaustion(int error) {
  return error == EMFILE || error == ENFILE || error == ENOBUFS || error == ENOMEM;
}
#endif

std::string describe(int error);  // the system's text for a last_error() code

// Whether a failed call on a non-blocking descriptor should be retried.
inline bool try_again(int error) { return error == kWouldBlock || error == EINTR; }

}  // namespace relan::os
