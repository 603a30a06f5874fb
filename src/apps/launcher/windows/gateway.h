#pragma once

#include <functional>
#include <set>

#include "core/winsock/backend.h"

namespace relan::windows {

// The network of a Windows game: the room, and the ways out that --internet and --allow-local open. Only UDP
// and TCP over IPv4 lead out, and nothing outside can connect in. Guarded by librelan's global lock.
class Gateway final : public winsock::SocketBackend {
 public:
  static constexpr size_t kMaxLocalPorts = 256;

  // Hears what the gateway has refused.
  class Observer {
   public:
    virtual ~Observer() = default;

    virtual void handle_outside_address(Endpoint to, ByteView datagram) = 0;  // `datagram` is empty for TCP
    virtual void handle_outside_name(const std::string& name) = 0;
    virtual void handle_closed_local_port(uint16_t port) = 0;
    // A datagram from the real network had an address that belongs to the room, or to loopback.
    virtual void handle_false_sender() = 0;
  };

  Gateway(std::unique_ptr<SocketBackend> room, std::unique_ptr<SocketBackend> machine)
      : room_(std::move(room)), machine_(std::move(machine)) {}

  // Leads these TCP ports of the game's 127.0.0.1 to the machine's.
  void allow_local(const std::vector<uint16_t>& ports);

  bool has_internet = false;
  Observer* observer = nullptr;

  [[nodiscard]] bool carries(winsock::Protocol protocol) const override { return room_->carries(protocol); }
  winsock::Result<std::unique_ptr<winsock::BoundEndpoint>> bind(
      winsock::Protocol protocol, Endpoint local, const winsock::EndpointOptions& options) override;
  winsock::Result<Ipv4> source_for(Ipv4 to) override;
  const std::vector<winsock::AdapterInfo>& adapters() override { return room_->adapters(); }
  std::string host_name() override { return room_->host_name(); }
  [[nodiscard]] bool uses_resolver() const override { return has_internet; }
  std::optional<Ipv4> find(std::string_view name) override;
  std::optional<std::string> name_of(Ipv4 address) override { return room_->name_of(address); }

 private:
  class RoutedEndpoint;

  std::unique_ptr<SocketBackend> room_;
  std::unique_ptr<SocketBackend> machine_;
  std::set<uint16_t> local_ports_;
};

}  // namespace relan::windows
