#include "core/winsock/lansim.h"

namespace relan::winsock {
namespace {

constexpr Ipv4 kSubnet = ipv4(10, 77, 0, 0);
// Source address for a sender that maps to no instance. Its real port is kept, so that replies reach it.
constexpr Ipv4 kUnknownSender = ipv4(10, 77, 0, 254);
constexpr uint32_t kStride = 100;  // offset between the real ports of consecutive instances
// Pre-registered in known_ports_, because the game Blur uses these ports.
constexpr std::array<uint16_t, 3> kWellKnownPorts{3074, 3075, 50001};
constexpr size_t kEphemeralPortsPerInstance = 500;

// Ephemeral ports are five blocks of 100, spaced so that instances never collide, and below the OS's range.
uint16_t ephemeral_port(size_t number) {
  return static_cast<uint16_t>(20000 + number / kStride * kStride * LanSim::kInstances + number % kStride);
}

uint32_t instance_at(Ipv4 address) {
  const uint32_t instance = address.value - kSubnet.value;
  return instance <= LanSim::kInstances ? instance : 0;
}

}  // namespace

class LanSim::SimulatedEndpoint final : public BoundEndpoint {
 public:
  SimulatedEndpoint(LanSim& lan, std::unique_ptr<BoundEndpoint> real, Endpoint local, bool echoes)
      : lan_(lan), real_(std::move(real)), local_(local), echoes_(echoes) {}

  [[nodiscard]] Endpoint local() const override { return local_; }

  void configure(const EndpointOptions& options) override {
    if (real_) real_->configure(without_multicast(options));
  }

  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    if (echoes_) return echo(to.address, data);
    if (to.address != kLimitedBroadcast && to.address != lan_.adapters_.front().broadcast() &&
        !to.address.is_multicast()) {
      const auto wire = lan_.to_wire(to);
      return wire.error != 0 ? wire.error : real_->send(wire.value, data, 0);
    }
    for (uint32_t instance = 1; instance <= kInstances; ++instance) {
      const auto wire = lan_.to_wire({{kSubnet.value + instance}, to.port});
      if (wire.error == 0) real_->send(wire.value, data, 0);
    }
    return 0;
  }

  std::optional<ReceivedDatagram> receive() override {
    if (echoes_) return std::exchange(reply_, std::nullopt);
    auto packet = real_->receive();
    if (packet) packet->from = lan_.from_wire(packet->from.port);
    return packet;
  }

  int listen() override { return real_->listen(); }

  std::unique_ptr<ByteStream> accept() override {
    auto stream = real_->accept();
    if (stream) set_simulated_ends(*stream, lan_.from_wire(stream->remote.port));
    return stream;
  }

  Result<std::unique_ptr<ByteStream>> connect(Endpoint to) override {
    const auto wire = lan_.to_wire(to);
    if (wire.error != 0) return WsaError{wire.error};
    auto stream = real_->connect(wire.value);
    if (stream.error == 0) set_simulated_ends(*stream.value, to);
    return stream;
  }

  static EndpointOptions without_multicast(EndpointOptions options) {
    options.groups.clear();
    options.multicast_adapter = {};
    return options;
  }

 private:
  // Every instance is on this machine, so a ping succeeds whether or not the instance is running.
  int echo(Ipv4 to, ByteView data) {
    const int error = lan_.source_for(to).error;
    if (error == 0) reply_ = ReceivedDatagram{{to}, Bytes(data.begin(), data.end())};
    return error;
  }

  void set_simulated_ends(ByteStream& stream, Endpoint remote) const {
    stream.local = {lan_.source_for(remote.address).value, local_.port};
    stream.remote = remote;
  }

  LanSim& lan_;
  std::unique_ptr<BoundEndpoint> real_;
  Endpoint local_;
  bool echoes_;
  std::optional<ReceivedDatagram> reply_;
};

LanSim::LanSim(std::unique_ptr<SocketBackend> real, uint8_t instance)
    : real_(std::move(real)), instance_(instance), adapters_{virtual_adapter({kSubnet.value + instance})} {
  for (const uint16_t port : kWellKnownPorts) known_ports_[port] = true;
  for (size_t number = 0; number < kEphemeralPortsPerInstance; ++number)
    known_ports_[ephemeral_port(number)] = true;
}

Result<std::unique_ptr<BoundEndpoint>> LanSim::bind(Protocol protocol, Endpoint local,
                                                    const EndpointOptions& options) {
  if (protocol == Protocol::kEcho) return {std::make_unique<SimulatedEndpoint>(*this, nullptr, local, true)};
  if (local.port != 0) return bind_exactly(protocol, local, options);
  EndpointOptions unshared = options;
  unshared.share = 0;
  for (size_t tries = 0; tries < kEphemeralPortsPerInstance; ++tries) {
    local.port = ephemeral_port(next_ephemeral_++ % kEphemeralPortsPerInstance);
    auto port = bind_exactly(protocol, local, unshared);
    if (port.error != RELAN_WSAEADDRINUSE) return port;
  }
  return WsaError{RELAN_WSAENOBUFS};
}

Result<std::unique_ptr<BoundEndpoint>> LanSim::bind_exactly(Protocol protocol, Endpoint local,
                                                            const EndpointOptions& options) {
  const auto wire = to_wire({adapters_.front().address, local.port});
  if (wire.error != 0) return WsaError{wire.error};
  auto real = real_->bind(protocol, wire.value, SimulatedEndpoint::without_multicast(options));
  if (real.error != 0) return real;
  return {std::make_unique<SimulatedEndpoint>(*this, std::move(real.value), local, false)};
}

Result<Ipv4> LanSim::source_for(Ipv4 to) {
  const AdapterInfo& adapter = adapters_.front();
  if (to.is_loopback()) return kLoopback;
  const bool on_subnet = (to.value & adapter.netmask.value) == kSubnet.value;
  if (on_subnet || to == kLimitedBroadcast || to.is_multicast()) return adapter.address;
  return WsaError{RELAN_WSAENETUNREACH};
}

std::optional<Ipv4> LanSim::find(std::string_view name) {
  if (!equals_ignoring_case(take_until(name, '-'), "lansim")) return std::nullopt;
  const auto instance = static_cast<uint32_t>(parse_decimal(name, kInstances).value_or(0));
  if (instance == 0) return std::nullopt;
  return Ipv4{kSubnet.value + instance};
}

std::optional<std::string> LanSim::name_of(Ipv4 address) {
  if (instance_at(address) == 0) return std::nullopt;
  return std::string("lansim-").append(std::to_string(instance_at(address)));
}

Result<Endpoint> LanSim::to_wire(Endpoint seen) {
  if (seen.address == kUnknownSender) return Endpoint{kLoopback, seen.port};
  const uint32_t instance = seen.address.is_loopback() ? instance_ : instance_at(seen.address);
  if (instance == 0)
    return WsaError{source_for(seen.address).error == 0 ? RELAN_WSAEHOSTUNREACH : RELAN_WSAENETUNREACH};
  const uint32_t port = seen.port + kStride * instance;
  if (port > UINT16_MAX) return WsaError{RELAN_WSAEADDRNOTAVAIL};
  known_ports_[seen.port] = true;
  return Endpoint{kLoopback, static_cast<uint16_t>(port)};
}

Endpoint LanSim::from_wire(uint16_t port) const {
  for (uint32_t instance = 1; instance <= kInstances && kStride * instance < port; ++instance) {
    const auto seen = static_cast<uint16_t>(port - kStride * instance);
    if (known_ports_[seen]) return {{kSubnet.value + instance}, seen};
  }
  return {kUnknownSender, port};
}

}  // namespace relan::winsock
