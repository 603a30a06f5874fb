#pragma once

#include "core/winsock/backend.h"
#include "core/winsock/drops.h"
#include "platform/os/event_loop.h"

namespace relan::os_winsock {

// Windows' own sockets, for outgoing UDP and TCP only. An endpoint cannot listen, and the system chooses its
// address and port. Call EventLoop::wait() before polling the endpoints.
class OutgoingNetwork final : public winsock::SocketBackend {
 public:
  OutgoingNetwork(os::EventLoop& loop, winsock::Drops& drops) : loop_(loop), drops_(drops) {}

  [[nodiscard]] bool carries(winsock::Protocol protocol) const override {
    return protocol == winsock::Protocol::kUdp || protocol == winsock::Protocol::kTcp;
  }
  winsock::Result<std::unique_ptr<winsock::BoundEndpoint>> bind(
      winsock::Protocol protocol, Endpoint local, const winsock::EndpointOptions& options) override;
  winsock::Result<Ipv4> source_for(Ipv4 /*to*/) override { return kAnyAddress; }
  const std::vector<winsock::AdapterInfo>& adapters() override { return no_adapters_; }
  std::string host_name() override { return {}; }
  [[nodiscard]] bool uses_resolver() const override { return true; }

 private:
  class UdpSender;

  os::EventLoop& loop_;
  winsock::Drops& drops_;
  Bytes scratch_ = Bytes(64 * kKiB);  // receive buffer for one datagram
  std::vector<winsock::AdapterInfo> no_adapters_;
};

}  // namespace relan::os_winsock
