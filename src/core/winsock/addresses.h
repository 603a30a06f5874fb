// Converts addresses to and from WinSock's forms. A game's buffers may be short or unaligned.
#pragma once

#include <relan/winsock_types.h>

#include <bit>
#include <cstring>

#include "core/winsock/backend.h"

namespace relan::winsock {

static_assert(std::endian::native == std::endian::little, "WinSock's structs are little-endian");

// Views of a C caller's buffer. A null pointer or a negative size makes an empty view.
ByteView view_of(const void* data, std::integral auto size) {
  return {static_cast<const uint8_t*>(data), data == nullptr || size <= 0 ? 0 : static_cast<size_t>(size)};
}
MutableBytes space_of(void* data, std::integral auto size) {
  return {static_cast<uint8_t*>(data), view_of(data, size).size()};
}

inline std::string_view text_or(const char* text, std::string_view otherwise = {}) {
  return text == nullptr ? otherwise : text;
}

template <typename Value>
std::optional<Value> load(ByteView bytes) {
  Value value{};
  if (bytes.size() < sizeof value) return std::nullopt;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <typename Value>
bool store(const Value& value, MutableBytes bytes) {
  if (bytes.size() < sizeof value) return false;
  std::memcpy(bytes.data(), static_cast<const void*>(&value), sizeof value);
  return true;
}

constexpr uint16_t swapped(uint16_t value) { return static_cast<uint16_t>(value << 8 | value >> 8); }
constexpr uint32_t swapped(uint32_t value) {
  return uint32_t{swapped(static_cast<uint16_t>(value))} << 16 | swapped(static_cast<uint16_t>(value >> 16));
}

constexpr uint32_t to_windows(Ipv4 address) { return swapped(address.value); }
constexpr Ipv4 from_windows(uint32_t address) { return {swapped(address)}; }

relan_sockaddr_in to_inet(Endpoint endpoint);
relan_sockaddr_ipx to_ipx(Endpoint endpoint);

constexpr size_t address_size(Protocol protocol) {
  return is_ipx(protocol) ? sizeof(relan_sockaddr_ipx) : sizeof(relan_sockaddr_in);
}

Result<Endpoint> read_address(Protocol protocol, ByteView bytes);
// Returns false if `bytes` is too short.
bool write_address(Protocol protocol, Endpoint endpoint, MutableBytes bytes);

// Parses inet_addr()'s syntax: one to four decimal, octal or hex numbers. The last fills the remaining bytes.
std::optional<Ipv4> parse_classic_address(std::string_view text);

// Implements inet_addr(). Microsoft documents that " " returns zero.
inline uint32_t classic_address_or_none(std::string_view text) {
  return text == " " ? 0 : to_windows(parse_classic_address(text).value_or(kLimitedBroadcast));
}

}  // namespace relan::winsock
