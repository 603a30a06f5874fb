// The Service Advertising Protocol (SAP), by which IPX clients find servers.
#pragma once

#include "core/winsock/backend.h"

namespace relan::winsock::sap {

inline constexpr uint16_t kSocket = 0x0452;
inline constexpr uint8_t kPacketType = 4;
inline constexpr uint16_t kAnyType = 0xFFFF;
inline constexpr size_t kMaxNameLength = 47;

struct Advertisement {
  uint16_t type = 0;
  std::string name;
  Endpoint address;
  bool going_down = false;

  friend bool operator==(const Advertisement&, const Advertisement&) = default;
};

Bytes encode_query(uint16_t type);
// `to_nearest_query` answers SAP's "get nearest server" query instead of a general query.
Bytes encode_response(const Advertisement& service, bool to_nearest_query = false);
// Returns no services if `packet` is not a response.
std::vector<Advertisement> parse_response(ByteView packet);

// Broadcasts this machine's services, and answers queries for them.
class Advertiser {
 public:
  static constexpr Duration kInterval = std::chrono::seconds(60);

  explicit Advertiser(SocketBackend& network) : network_(network) {}

  // `id` is the id of the service's socket. Each announcement carries this machine's current address.
  int add(uint32_t id, Advertisement service);  // returns zero or a WinSock error
  void remove(uint32_t id);

  void run(Time now);
  [[nodiscard]] Time next_deadline() const { return port_ ? next_broadcast_ : kNever; }

 private:
  void announce(Advertisement service, Endpoint to, bool to_nearest_query = false);

  SocketBackend& network_;
  std::unique_ptr<BoundEndpoint> port_;  // bound while there are services
  std::vector<std::pair<uint32_t, Advertisement>> services_;
  Time next_broadcast_;
};

}  // namespace relan::winsock::sap
