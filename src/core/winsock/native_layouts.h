// Results whose layout depends on the size of a pointer. relan.exe is 64-bit and its game may be 32-bit, so
// both librelan and the game's DLL build these from parts that have one layout.
#pragma once

#include <algorithm>

#include "core/winsock/addresses.h"

namespace relan::winsock {

// What WSARecvMsg() reports besides a datagram and its sender.
struct PacketInfo {
  struct Message {
    int32_t level = 0;
    int32_t type = 0;
    uint32_t size = 0;
    std::array<uint8_t, sizeof(relan_in6_pktinfo)> data{};
  };

  template <typename Value>
  void add(int32_t level, int32_t type, const Value& value) {
    Message& message = messages.at(count++) = {level, type, sizeof value};
    store(value, message.data);
  }

  uint32_t flags = 0;  // MSG_BCAST or MSG_MCAST
  uint32_t count = 0;
  std::array<Message, 3> messages{};
};

// Fills the control buffer and the flags of `message`. `error` is that of the receive: zero or WSAEMSGSIZE.
// Returns the error of WSARecvMsg().
inline int write_control_messages(const PacketInfo& info, int error, relan_WSAMSG& message) {
  const MutableBytes space = space_of(message.Control.buf, message.Control.len);
  message.dwFlags = info.flags | (error != 0 ? uint32_t{RELAN_MSG_TRUNC} : 0);
  message.Control.len = 0;
  for (const PacketInfo::Message& control : std::span(info.messages).first(info.count)) {
    const relan_cmsghdr header{sizeof header + control.size, control.level, control.type};
    const size_t aligned = (header.cmsg_len + sizeof(size_t) - 1) / sizeof(size_t) * sizeof(size_t);
    const MutableBytes rest = space.subspan(message.Control.len);
    if (rest.size() < aligned) {
      message.dwFlags |= RELAN_MSG_CTRUNC;
      return RELAN_WSAEMSGSIZE;
    }
    store(header, rest);
    std::memcpy(&rest[sizeof header], control.data.data(), control.size);
    message.Control.len += static_cast<uint32_t>(aligned);
  }
  return error;
}

// Returns how many bytes setsockopt() reads. At SOL_SOCKET, Windows takes a flag of any size, even zero or
// less. No option has a longer value than a multicast request, and some games pass a size that is far too
// large.
constexpr int option_size(int level, int size) {
  if (level == RELAN_SOL_SOCKET && size <= 0) return size == 0 ? 1 : 4;
  return std::min<int>(size, sizeof(relan_ipv6_mreq));
}

struct IoctlResult {
  int error = 0;
  std::optional<uint32_t> size;  // for WSAIoctl()'s count of bytes, which some failures leave unchanged
};

// Implements SIO_ADDRESS_LIST_QUERY. `names` is a series of sockaddrs of `name_size` bytes.
inline IoctlResult write_address_list(ByteView names, size_t name_size, MutableBytes output) {
  constexpr size_t kHeadSize = offsetof(relan_SOCKET_ADDRESS_LIST, Address);
  const size_t count = names.size() / name_size;
  const size_t names_at = kHeadSize + count * sizeof(relan_SOCKET_ADDRESS);
  const auto size = static_cast<uint32_t>(names_at + names.size());
  if (!output.empty() && output.size() < kHeadSize) return {RELAN_WSAEINVAL, 0};
  if (output.size() < size) return {RELAN_WSAEFAULT, size};
  store(static_cast<int>(count), output);
  std::ranges::copy(names, output.subspan(names_at).begin());
  for (size_t i = 0; i < count; ++i) {
    auto* const name = reinterpret_cast<relan_sockaddr*>(&output[names_at + i * name_size]);
    store(relan_SOCKET_ADDRESS{name, static_cast<int>(name_size)},
          output.subspan(kHeadSize + i * sizeof(relan_SOCKET_ADDRESS)));
  }
  return {0, size};
}

}  // namespace relan::winsock
