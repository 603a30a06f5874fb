// Maps ports on one router by UPnP IGD, with miniupnpc. Each request blocks, for seconds if the router is
// slow.
#pragma once

#include <vector>

#include "apps/reach/portmap/lease.h"

namespace relan::portmap {

class UpnpClient {
 public:
  // Once `is_stopping` returns true, map() adds no further mapping.
  UpnpClient(Ipv4 gateway, Ipv4 local, const std::vector<Port>& ports, std::function<bool()> is_stopping);

  // Reads the device's description at `location`, which is on the gateway, and makes or renews the mappings.
  Outcome map(const std::string& location);
  void remove();

 private:
  enum class Owner : uint8_t { kNobody, kUs, kAnother, kNoAnswer };

  struct Mapping {
    Port port;
    uint16_t external_port = 0;  // nonzero if the mapping may exist
  };

  std::optional<Ipv4> find_service(const std::string& location);
  State add(Mapping& mapping);
  int request(const Mapping& mapping);
  void erase(const Mapping& mapping);
  Owner owner_of(const Mapping& mapping, uint16_t external_port);

  Ipv4 gateway_;
  std::string local_;
  std::function<bool()> is_stopping_;
  std::vector<Mapping> mappings_;
  std::string control_url_;
  std::string service_;
};

}  // namespace relan::portmap
