#include "games/blur/cli/sockets.h"

#include <relan/base.h>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "core/winsock/addresses.h"
#include "games/blur/protocol/discovery.h"
#include "platform/os/event_loop.h"
#include "platform/os/random.h"

namespace relan::blur {
namespace {

constexpr int kReadsPerWakeUp = 256;

const relan_sockaddr* as_sockaddr(const relan_sockaddr_in& name) {
  return reinterpret_cast<const relan_sockaddr*>(&name);
}

Endpoint endpoint_of(const relan_sockaddr_in& name) {
  return {winsock::from_windows(name.sin_addr.S_un.S_addr), winsock::swapped(name.sin_port)};
}

launcher::CommandError failure(const std::string& action) {
  return launcher::CommandError("cannot " + action + ": WinSock error " +
                                std::to_string(relan_WSAGetLastError()) +
                                ". Check your network, and the RELAN_ variables that are set.");
}

relan_SOCKET open_socket() {
  const relan_SOCKET socket = relan_socket(RELAN_AF_INET, RELAN_SOCK_DGRAM, 0);
  uint32_t yes = 1;
  if (relan_ioctlsocket(socket, RELAN_FIONBIO, &yes) != 0 ||
      relan_setsockopt(socket, RELAN_SOL_SOCKET, RELAN_SO_BROADCAST, reinterpret_cast<const char*>(&yes),
                       sizeof yes) != 0)
    throw failure("open a socket");
  return socket;
}

// Returns false if the port is in use.
bool bind_to(relan_SOCKET socket, uint16_t port) {
  const relan_sockaddr_in name = winsock::to_inet({kAnyAddress, port});
  if (relan_bind(socket, as_sockaddr(name), sizeof name) == 0) return true;
  if (port == 0 || relan_WSAGetLastError() != RELAN_WSAEADDRINUSE)
    throw failure("bind UDP " + std::to_string(port));
  return false;
}

// Returns the addresses to advertise: like Blur, those of the first three adapters.
CommonAddress address_of(relan_SOCKET socket) {
  relan_sockaddr_in name{};
  int name_size = sizeof name;
  relan_getsockname(socket, reinterpret_cast<relan_sockaddr*>(&name), &name_size);
  uint32_t size = 0;
  relan_GetAdaptersInfo(nullptr, &size);
  std::vector<relan_IP_ADAPTER_INFO> adapters(size / sizeof(relan_IP_ADAPTER_INFO) + 1);
  const relan_IP_ADAPTER_INFO* adapter =
      relan_GetAdaptersInfo(adapters.data(), &size) == 0 ? adapters.data() : nullptr;
  CommonAddress address;
  address.local[0] = {kLoopback, endpoint_of(name).port};
  for (size_t slot = 0; slot < address.local.size() && adapter != nullptr; ++slot, adapter = adapter->Next)
    address.local[slot] = {parse_ipv4(adapter->IpAddressList.IpAddress.String).value_or(kAnyAddress),
                           endpoint_of(name).port};
  return address;
}

}  // namespace

GameSockets::GameSockets(Role role, bool verbose) {
  relan_WSAData data{};
  if (relan_WSAStartup(0x0202, &data) != 0) throw launcher::CommandError(relan_error());
  sockets_ = {open_socket(), open_socket()};
  const auto [discovery, peer] = sockets_;
  context_.has_discovery_port = role != Role::kScanner && bind_to(discovery, kDiscoveryPort);
  if (!context_.has_discovery_port && role == Role::kHost) {
    throw launcher::CommandError(
        "another process holds UDP 50001, so nobody would find this game. Close it, or give each "
        "peer on this machine its own RELAN_LANSIM, from 1 to 20.");
  }
  if (!context_.has_discovery_port) bind_to(discovery, 0);
  if (role == Role::kScanner || (!bind_to(peer, kPeerPort) && !bind_to(peer, kSparePeerPort)))
    bind_to(peer, 0);
  context_.address = address_of(peer);
  context_.entropy = os::fill_random;
  context_.log = [verbose](Severity level, const std::string& line) {
    if (verbose || level != Severity::kVerbose) launcher::print_notice(line);
  };
  // A failed send counts as packet loss, which retransmission handles.
  context_.send = [this](SocketKind socket, Endpoint to, ByteView datagram) {
    const relan_sockaddr_in name = winsock::to_inet(to);
    if (relan_sendto(sockets_[static_cast<size_t>(socket)], reinterpret_cast<const char*>(datagram.data()),
                     static_cast<int>(datagram.size()), 0, as_sockaddr(name), sizeof name) < 0) {
      context_.log(Severity::kVerbose, "cannot send to " + to_string(to) + ": WinSock error " +
                                           std::to_string(relan_WSAGetLastError()));
    }
  };
}

void GameSockets::run(ProtocolTask& task) const {
  constexpr int32_t kMillion = 1'000'000;
  Bytes buffer(UINT16_MAX);
  while (!task.is_done()) {
    const Time now = os::clock_now();
    const auto wait = static_cast<int32_t>(
        (std::clamp(task.next_deadline(), now, now + std::chrono::seconds(1)) - now).count());
    const relan_timeval timeout{wait / kMillion, wait % kMillion};
    relan_fd_set readable{2, {sockets_[0], sockets_[1]}};
    if (relan_select(0, &readable, nullptr, nullptr, &timeout) < 0) throw failure("wait for the network");
    for (const relan_SOCKET ready : std::span(readable.fd_array, readable.fd_count)) {
      const SocketKind kind = ready == sockets_[0] ? SocketKind::kDiscovery : SocketKind::kPeer;
      for (int i = 0; i < kReadsPerWakeUp; ++i) {
        relan_sockaddr_in from{};
        int from_size = sizeof from;
        const int size =
            relan_recvfrom(ready, reinterpret_cast<char*>(buffer.data()), static_cast<int>(buffer.size()), 0,
                           reinterpret_cast<relan_sockaddr*>(&from), &from_size);
        if (size < 0) break;
        task.handle_datagram(kind, endpoint_of(from), {buffer.data(), static_cast<size_t>(size)},
                             os::clock_now());
      }
    }
    task.handle_timeout(os::clock_now());
  }
}

}  // namespace relan::blur
