#include "apps/launcher/windows/gateway.h"

#include "core/bytes/text.h"
#include "core/lan/addresses.h"
#include "core/lan/names.h"

namespace relan::windows {
namespace {

using winsock::Protocol;

// Broadcasts and multicasts stay in the room. Windows would take an address in 0.0.0.0/8 for the machine.
bool is_outside_room(Ipv4 address) {
  return address.value >> 24 != 0 && !address.is_loopback() && !lan::on_subnet(address) &&
         !lan::is_group(address);
}

}  // namespace

// An endpoint in the room, which gets a real socket as well when the game first sends something out.
class Gateway::RoutedEndpoint final : public winsock::BoundEndpoint {
 public:
  RoutedEndpoint(Gateway& gateway, Protocol protocol, std::unique_ptr<BoundEndpoint> inside,
                 winsock::EndpointOptions options)
      : gateway_(gateway), protocol_(protocol), inside_(std::move(inside)), options_(std::move(options)) {}

  [[nodiscard]] Endpoint local() const override { return inside_->local(); }
  int listen() override { return inside_->listen(); }
  std::unique_ptr<winsock::ByteStream> accept() override { return inside_->accept(); }
  [[nodiscard]] size_t backlog() const override { return inside_->backlog(); }

  void configure(const winsock::EndpointOptions& options) override {
    options_ = options;
    inside_->configure(options);
    if (outside_) outside_->configure(options);
  }

  int send(Endpoint to, ByteView data, uint8_t ipx_type) override {
    if (!may_leave(to, data)) return inside_->send(to, data, ipx_type);
    const int error = open_outside();
    return error != 0 ? error : outside_->send(to, data, ipx_type);
  }

  // The two sides take turns, so that a flood from outside cannot keep the room's datagrams from the game.
  std::optional<winsock::ReceivedDatagram> receive() override {
    if (!outside_) return inside_->receive();
    is_outside_first_ = !is_outside_first_;
    auto packet = is_outside_first_ ? receive_outside() : inside_->receive();
    if (packet) return packet;
    return is_outside_first_ ? inside_->receive() : receive_outside();
  }

  winsock::Result<std::unique_ptr<winsock::ByteStream>> connect(Endpoint to) override {
    const bool is_local = to.address == kLoopback;
    if (is_local ? !gateway_.local_ports_.contains(to.port) : !may_leave(to, {})) {
      auto stream = inside_->connect(to);
      if (is_local && stream.error == 0 && gateway_.observer != nullptr &&
          stream.value->status().error == RELAN_WSAECONNREFUSED)
        gateway_.observer->handle_closed_local_port(to.port);
      return stream;
    }
    if (const int error = open_outside(); error != 0) return winsock::WsaError{error};
    auto stream = outside_->connect(to);
    // A game may tell its peers the address of its socket, so it must not learn the real one.
    if (stream.error == 0) stream.value->local = {gateway_.source_for(to.address).value, local().port};
    return stream;
  }

 private:
  bool may_leave(Endpoint to, ByteView datagram) {
    if (!is_outside_room(to.address) || local().address.is_loopback()) return false;
    if (!gateway_.has_internet && gateway_.observer != nullptr)
      gateway_.observer->handle_outside_address(to, datagram);
    return gateway_.has_internet;
  }

  int open_outside() {
    if (outside_) return 0;
    auto made = gateway_.machine_->bind(protocol_, {}, options_);
    outside_ = std::move(made.value);
    return made.error;
  }

  // A machine on a real 10.0.0.0/24 could otherwise send to the game in a member's name.
  std::optional<winsock::ReceivedDatagram> receive_outside() {
    constexpr int kMaxDiscarded = 1024;  // in one call
    for (int discarded = 0; discarded < kMaxDiscarded; ++discarded) {
      auto packet = outside_->receive();
      if (!packet || is_outside_room(packet->from.address)) return packet;
      if (gateway_.observer != nullptr) gateway_.observer->handle_false_sender();
    }
    return std::nullopt;
  }

  Gateway& gateway_;
  Protocol protocol_;
  std::unique_ptr<BoundEndpoint> inside_;
  std::unique_ptr<BoundEndpoint> outside_;
  winsock::EndpointOptions options_;
  bool is_outside_first_ = false;
};

void Gateway::allow_local(const std::vector<uint16_t>& ports) {
  for (const uint16_t port : ports) {
    if (local_ports_.size() < kMaxLocalPorts) local_ports_.insert(port);
  }
}

winsock::Result<std::unique_ptr<winsock::BoundEndpoint>> Gateway::bind(
    Protocol protocol, Endpoint local, const winsock::EndpointOptions& options) {
  auto inside = room_->bind(protocol, local, options);
  if (inside.error != 0 || !machine_->carries(protocol)) return inside;
  return {std::make_unique<RoutedEndpoint>(*this, protocol, std::move(inside.value), options)};
}

winsock::Result<Ipv4> Gateway::source_for(Ipv4 to) {
  return room_->source_for(has_internet && is_outside_room(to) ? kLimitedBroadcast : to);
}

std::optional<Ipv4> Gateway::find(std::string_view name) {
  const auto found = room_->find(name);
  const std::string lower = to_lower(name);
  if (!found && !has_internet && observer != nullptr && lower.find('.') != std::string::npos &&
      !lower.ends_with(lan::kLocalDomain))
    observer->handle_outside_name(lower);
  return found;
}

}  // namespace relan::windows
