// Simulates a LAN on one machine's loopback (RELAN_LANSIM), for several instances of a game.
#pragma once

#include <bitset>

#include "core/winsock/backend.h"

namespace relan::winsock {

// Instance k sees itself as 10.77.0.k, and its port p is really 127.0.0.1, port p + 100k.
class LanSim final : public SocketBackend {
 public:
  static constexpr uint8_t kInstances = 20;

  LanSim(std::unique_ptr<SocketBackend> real, uint8_t instance);

  Result<std::unique_ptr<BoundEndpoint>> bind(Protocol protocol, Endpoint local,
                                              const EndpointOptions& options) override;
  Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<AdapterInfo>& adapters() override { return adapters_; }
  std::string host_name() override { return *name_of(adapters_.front().address); }
  std::optional<Ipv4> find(std::string_view name) override;
  std::optional<std::string> name_of(Ipv4 address) override;

 private:
  class SimulatedEndpoint;

  Result<std::unique_ptr<BoundEndpoint>> bind_exactly(Protocol protocol, Endpoint local,
                                                      const EndpointOptions& options);
  Result<Endpoint> to_wire(Endpoint seen);  // maps a simulated endpoint to the real one on loopback
  [[nodiscard]] Endpoint from_wire(uint16_t port) const;

  std::unique_ptr<SocketBackend> real_;
  uint8_t instance_;
  std::vector<AdapterInfo> adapters_;
  // The simulated ports that are known to be in use. A loopback port could belong to several instances, so
  // from_wire() picks the first instance for which the simulated port is in this set.
  std::bitset<65536> known_ports_;
  size_t next_ephemeral_ = 0;
};

}  // namespace relan::winsock
