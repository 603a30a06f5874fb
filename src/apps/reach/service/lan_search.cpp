#include "apps/reach/service/lan_search.h"

#include <thread>

#include "core/room/join_request.h"
#include "platform/os/random.h"

namespace relan::reach {

LanSearch::LanSearch(const room::RoomSecret& secret)
    : secret_(secret), query_{.nonce = os::random_number(), .rank = room::kAnyRank} {}

std::optional<IpEndpoint> LanSearch::poll(Time now) {
  for (const os::Fd& socket : sockets_) receive(socket.get(), now);
  if (now >= next_query_) {
    next_query_ = now + std::exchange(interval_, std::min(2 * interval_, kLastInterval));
    send_queries();
  }
  if (found_ && (now >= found_->time + kAnswerLifetime || found_->rank >= query_.rank)) found_.reset();
  return found_ ? std::optional(found_->address) : std::nullopt;
}

std::optional<IpEndpoint> LanSearch::wait(Duration limit) {
  for (const Time end = os::clock_now() + limit; os::clock_now() < end;) {
    if (const auto address = poll(os::clock_now())) return address;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return std::nullopt;
}

void LanSearch::send_queries() {
  const os::SocketAddress everyone(Endpoint{kLimitedBroadcast, tunnel::kLanSearchPort});
  for (const os::SocketAddress& adapter : os::adapter_addresses()) {
    const auto is_bound_there = [&](const os::Fd& socket) {
      return os::SocketAddress::local_of(socket.get()).bytes() == adapter.bytes();
    };
    if (!adapter.ipv4() || adapter.is_loopback() || adapter.is_public() || sockets_.size() == kMaxAdapters ||
        std::ranges::any_of(sockets_, is_bound_there))
      continue;
    os::Fd socket = os::udp_socket(adapter);
    if (socket && os::set_option(socket.get(), SOL_SOCKET, SO_BROADCAST, 1))
      sockets_.push_back(std::move(socket));
  }
  for (const os::Fd& socket : sockets_) os::send_to(socket.get(), query_.encode(secret_), everyone);
}

void LanSearch::receive(int socket, Time now) {
  std::array<uint8_t, 64> buffer{};
  for (int i = 0; i < UdpPort::kReadsPerWakeUp; ++i) {
    os::SocketAddress from;
    const ssize_t size = os::receive(socket, buffer, 0, &from);
    if (size < 0) return;
    const auto answer =
        tunnel::LanMessage::decode(secret_, ByteView(buffer).first(static_cast<size_t>(size)));
    if (!answer || answer->is_query() || answer->nonce != query_.nonce) continue;
    if (!found_ || answer->rank <= found_->rank) found_ = {{from.bytes(), answer->port}, answer->rank, now};
  }
}

// Every socket that shares the port gets a broadcast, so several relays can run on one machine.
LanResponder::LanResponder(os::EventLoop& loop, uint64_t rank, uint16_t relay_port)
    : rank_(rank), relay_port_(relay_port) {
  os::Fd socket = os::make_socket(AF_INET, SOCK_DGRAM);
  if (socket && os::set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR, 1) &&
      os::bind_to(socket.get(), os::SocketAddress(Endpoint{{}, tunnel::kLanSearchPort})) == 0)
    socket_.emplace(loop, std::move(socket));
}

void LanResponder::run(const std::vector<room::RoomSecret>& rooms, Time now) {
  if (!socket_) return;
  socket_->receive([&](const IpEndpoint& from, ByteView packet) {
    for (const room::RoomSecret& secret : rooms) {
      const auto query = from.is_public() ? std::nullopt : tunnel::LanMessage::decode(secret, packet);
      if (!query || !query->is_query()) continue;
      if (rank_ >= query->rank) return;
      if (answers_.try_spend(kAnswerCost, std::chrono::seconds(1), now) &&
          socket_->send(from, tunnel::LanMessage{query->nonce, rank_, relay_port_}.encode(secret)))
        return;
    }
    ++unanswered_;
  });
}

}  // namespace relan::reach
