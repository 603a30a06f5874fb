// The results of the getXbyY calls, each laid out in one buffer with all that it points at.
#pragma once

#include "core/winsock/host.h"

namespace relan::winsock {

struct Service {
  std::string_view name;
  uint16_t port = 0;
  std::string_view protocol;
};

struct ProtocolName {
  std::string_view name;
  int16_t number = 0;
};

// Those of Windows' own files that a game could ask for. An empty protocol stands for any.
std::optional<Service> find_service(std::string_view name, std::string_view protocol);
std::optional<Service> find_service(uint16_t port, std::string_view protocol);
std::optional<ProtocolName> find_protocol(std::string_view name);
std::optional<ProtocolName> find_protocol(int number);

// Each gives the size that it needs. It is of use only if that is no more than the buffer's.
size_t lay_out(const Host::Names& names, MutableBytes buffer);
size_t lay_out(const Service& service, MutableBytes buffer);
size_t lay_out(const ProtocolName& protocol, MutableBytes buffer);

}  // namespace relan::winsock
