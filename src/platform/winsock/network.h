#pragma once

#include "core/winsock/drops.h"
#include "core/winsock/network.h"
#include "platform/os/event_loop.h"

namespace relan::posix_winsock {

class PosixPort;

// Implements winsock::Network on the machine's real network. Call EventLoop::wait() before each use.
class PosixNetwork final : public winsock::Network {
 public:
  static constexpr Duration kAdapterLifetime = std::chrono::seconds(1);

  PosixNetwork(os::EventLoop& event_loop, winsock::Drops& counters) : loop(event_loop), drops(counters) {}

  winsock::Result<std::unique_ptr<winsock::Port>> bind(winsock::Protocol protocol, Endpoint local,
                                                       const winsock::PortOptions& options) override;
  winsock::Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<winsock::Adapter>& adapters() override;
  std::string host_name() override;
  [[nodiscard]] bool uses_resolver() const override { return true; }

  // Shared with the PosixPort objects.
  os::EventLoop& loop;
  winsock::Drops& drops;
  std::vector<PosixPort*> ports;
  Bytes scratch = Bytes(64 * kKiB);

 private:
  std::vector<winsock::Adapter> adapters_;
  Time adapters_expire_;
};

}  // namespace relan::posix_winsock
