#include "platform/winsock/windows/outgoing_network.h"

#include "platform/winsock/transfers.h"

namespace relan::os_winsock {
namespace {

class TcpCaller final : public winsock::BoundEndpoint {
 public:
  explicit TcpCaller(os::EventLoop& loop) : loop_(loop) {}

  [[nodiscard]] Endpoint local() const override { return {}; }
  void configure(const winsock::EndpointOptions& /*options*/) override {}

  winsock::Result<std::unique_ptr<winsock::ByteStream>> connect(Endpoint to) override {
    os::Fd fd = os::tcp_socket(AF_INET);
    if (!fd) return winsock::WsaError{os::last_error()};
    return connect_stream(loop_, std::move(fd), to);
  }

 private:
  os::EventLoop& loop_;
};

}  // namespace

class OutgoingNetwork::UdpSender final : public winsock::BoundEndpoint {
 public:
  UdpSender(OutgoingNetwork& network, os::Fd fd) : network_(network), socket_(network.loop_, std::move(fd)) {}

  [[nodiscard]] Endpoint local() const override {
    return endpoint_of(os::SocketAddress::local_of(socket_.get()));
  }
  void configure(const winsock::EndpointOptions& options) override {
    os::set_option(socket_.get(), IPPROTO_IP, IP_TTL, options.ttl);
  }
  int send(Endpoint to, ByteView data, uint8_t /*ipx_type*/) override {
    return send_to(socket_.get(), to, data, network_.drops_);
  }
  std::optional<winsock::ReceivedDatagram> receive() override {
    return receive_from(socket_, network_.scratch_);
  }

 private:
  OutgoingNetwork& network_;
  Descriptor socket_;
};

int to_winsock(int error) { return error; }

winsock::Result<std::unique_ptr<winsock::BoundEndpoint>> OutgoingNetwork::bind(
    winsock::Protocol protocol, Endpoint /*local*/, const winsock::EndpointOptions& options) {
  if (protocol == winsock::Protocol::kTcp) return {std::make_unique<TcpCaller>(loop_)};
  os::Fd fd = os::udp_socket(os::SocketAddress(Endpoint()));
  if (!fd) return winsock::WsaError{RELAN_WSAENOBUFS};
  auto sender = std::make_unique<UdpSender>(*this, std::move(fd));
  sender->configure(options);
  return {std::move(sender)};
}

}  // namespace relan::os_winsock
