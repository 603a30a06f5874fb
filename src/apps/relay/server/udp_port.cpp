#include "apps/relay/server/udp_port.h"

#include "apps/relay/server/flow_socket.h"
#include "platform/os/random.h"

namespace relan::server {
namespace {

// Bounded so that a flood of packets does not delay the loop's other sockets.
constexpr int kPacketsPerWakeUp = 64;
constexpr int kUdpSendBuffer = 4 * kMiB;  // the system may grant less
// Any UDP packet fits, so no system truncates a packet or reports an error for its size.
constexpr size_t kUdpReadSize = 64 * kKiB;

crypto::Key random_cookie_key() {
  crypto::Key key;
  os::fill_random(key);
  return key;
}

}  // namespace

UdpPort::UdpPort(os::EventLoop& loop, os::Fd socket, const room::RelayLimits& limits)
    : loop_(loop),
      socket_(std::move(socket)),
      address_(os::SocketAddress::local_of(socket_.get())),
      watch_(loop, [this](uint32_t) { receive_some(); }),
      buffer_(kUdpReadSize),
      relay_(random_cookie_key(), limits.max_rate, limits.max_rate > 0 ? limits.address_rate() : 0) {
  os::set_option(socket_.get(), SOL_SOCKET, SO_SNDBUF, kUdpSendBuffer);
  report_local_addresses(socket_.get(), address_.family());
  watch_.set(socket_.get(), POLLIN);
}

room::Relay::UdpPort UdpPort::offer(const std::optional<IpEndpoint>& advertised) {
  const auto add = [this](const room::UdpMember& member) {
    const std::scoped_lock lock(mutex_);
    relay_.add(member);
  };
  const auto remove = [this](uint64_t id) {
    const std::scoped_lock lock(mutex_);
    relay_.remove(id);
  };
  return {advertised.value_or(IpEndpoint{.port = address_.port()}), add, remove};
}

UdpTotals UdpPort::totals() const {
  UdpTotals totals = totals_;
  totals.drops.add(room::Drop::kDatagramOverflow, receive_overflows(socket_.get()));
  const std::scoped_lock lock(mutex_);
  totals.drops += relay_.drops();
  return totals;
}

void UdpPort::receive_some() {
  for (int i = 0; i < kPacketsPerWakeUp; ++i) {
    room::UdpRelay::Flow flow;
    const ssize_t size = receive_flow(socket_.get(), buffer_, flow);
    if (size < 0 && os::last_error() == os::kWouldBlock) return;
    // Windows reports an ICMP error for an earlier send here. More packets may wait behind the error.
    if (size < 0) continue;
    totals_.received += static_cast<size_t>(size);
    const auto output = handle_packet(flow, ByteView(buffer_).first(static_cast<size_t>(size)));
    if (!output) continue;
    if (send_flow(socket_.get(), address_.family(), output->packet, output->flow) < 0) {
      totals_.drops.add(room::Drop::kUdpSendFailed);
    } else {
      totals_.sent += output->packet.size();
    }
  }
}

// The output stays valid without the lock, because only this thread handles packets.
std::optional<room::UdpRelay::Output> UdpPort::handle_packet(const room::UdpRelay::Flow& flow,
                                                             ByteView packet) {
  const std::scoped_lock lock(mutex_);
  return relay_.handle_packet(flow, packet, loop_.now());
}

}  // namespace relan::server
