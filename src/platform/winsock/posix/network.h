#pragma once

#include "core/winsock/backend.h"
#include "core/winsock/drops.h"
#include "platform/os/event_loop.h"

namespace relan::os_winsock {

class PosixEndpoint;

// Runs the WinSock emulation on the operating system's sockets. A socket that returned EAGAIN is not tried
// again until the event loop reports it ready, so call EventLoop::wait() before polling the endpoints.
class PosixNetwork final : public winsock::SocketBackend {
 public:
  static constexpr Duration kAdapterCacheTime = std::chrono::seconds(1);

  PosixNetwork(os::EventLoop& event_loop, winsock::Drops& counters) : loop(event_loop), drops(counters) {}

  winsock::Result<std::unique_ptr<winsock::BoundEndpoint>> bind(
      winsock::Protocol protocol, Endpoint local, const winsock::EndpointOptions& options) override;
  winsock::Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<winsock::AdapterInfo>& adapters() override;
  std::string host_name() override;
  [[nodiscard]] bool uses_resolver() const override { return true; }

  // Shared with the PosixEndpoint objects.
  os::EventLoop& loop;
  winsock::Drops& drops;
  std::vector<PosixEndpoint*> endpoints;
  Bytes scratch = Bytes(64 * kKiB);  // receive buffer for one datagram

 private:
  std::vector<winsock::AdapterInfo> adapters_;
  Time adapters_expire_;
};

}  // namespace relan::os_winsock
