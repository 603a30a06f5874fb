// Service and protocol tables for the getXbyY calls, and the layout of those calls' results.
#pragma once

#include "core/winsock/host.h"

namespace relan::winsock {

struct ServiceEntry {
  std::string_view name;
  uint16_t port = 0;
  std::string_view protocol;
};

struct ProtocolName {
  std::string_view name;  // the alias. The official name is the same in lower case
  int16_t number = 0;
};

// Search the subset of Windows' services and protocol files that games use. An empty protocol matches any.
std::optional<ServiceEntry> find_service(std::string_view name, std::string_view protocol);
std::optional<ServiceEntry> find_service(uint16_t port, std::string_view protocol);
std::optional<ProtocolName> find_protocol(std::string_view name);
std::optional<ProtocolName> find_protocol(int number);

// Each writes a struct and the data that it points to into `buffer`, and returns the size needed. The
// contents are valid only if that size fits.
size_t pack_entry(const HostEntry& names, MutableBytes buffer);
size_t pack_entry(const ServiceEntry& service, MutableBytes buffer);
size_t pack_entry(const ProtocolName& protocol, MutableBytes buffer);

}  // namespace relan::winsock
