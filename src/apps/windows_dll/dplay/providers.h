// DirectPlay's service providers and their addresses. Every provider connects to the room.
#pragma once

#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

struct ServiceProvider {
  const GUID& guid;
  const char* name;
};

// Games look for a service provider by GUID, and some by name.
inline const std::array<ServiceProvider, 4> kProviders{
    {{DPSPGUID_IPX, "IPX Connection For DirectPlay"},
     {DPSPGUID_TCPIP, "Internet TCP/IP Connection For DirectPlay"},
     {DPSPGUID_MODEM, "Modem Connection For DirectPlay"},
     {DPSPGUID_SERIAL, "Serial Connection For DirectPlay"}}};

// Builds a DirectPlay address: a total-size chunk, then `elements`.
Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements);
// The address that EnumConnections() offers, which ends with an empty chunk.
Bytes provider_address(GUID provider);
// `inet` is an IPv4 address as text, or empty.
Bytes player_address(GUID provider, std::string inet);
// Finds the provider in a game's address. Returns DPERR_UNAVAILABLE if the address names none.
HRESULT read_provider(const void* address, GUID& provider);

}  // namespace relan::windows::dll
