// The Service Advertising Protocol, by which IPX servers are found.
#pragma once

#include "core/winsock/network.h"

namespace relan::winsock::sap {

inline constexpr uint16_t kSocket = 0x0452;
inline constexpr uint8_t kPacketType = 4;
inline constexpr uint16_t kAnyType = 0xFFFF;
inline constexpr size_t kMaxNameLength = 47;

struct Service {
  uint16_t type = 0;
  std::string name;
  Endpoint address;
  bool going_down = false;

  friend bool operator==(const Service&, const Service&) = default;
};

Bytes encode_query(uint16_t type);
Bytes encode_response(const Service& service, bool to_nearest_query = false);
// Empty for anything but a response.
std::vector<Service> parse_response(ByteView packet);

// Announces a host's services, and answers queries about them.
class Advertiser {
 public:
  static constexpr Duration kInterval = std::chrono::seconds(60);

  explicit Advertiser(Network& network) : network_(network) {}

  // Each is known by the id of its socket, and has the host's address of the moment.
  int add(uint32_t id, Service service);
  void remove(uint32_t id);

  void run(Time now);
  [[nodiscard]] Time next_deadline() const { return port_ ? next_broadcast_ : kNever; }

 private:
  void announce(Service service, Endpoint to, bool to_nearest_query = false);

  Network& network_;
  std::unique_ptr<Port> port_;  // while there are services
  std::vector<std::pair<uint32_t, Service>> services_;
  Time next_broadcast_;
};

}  // namespace relan::winsock::sap
