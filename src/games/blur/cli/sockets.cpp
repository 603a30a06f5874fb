#include "games/blur/cli/sockets.h"

#include <relan/base.h>

#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "core/winsock/addresses.h"
#include "games/blur/protocol/discovery.h"
#include "platform/os/event_loop.h"
#include "platform/os/random.h"

namespace relan::cli {
namespace {

using blur::Level;
using blur::Socket;

constexpr int kReadsPerWakeUp = 256;

const relan_sockaddr* generic(const relan_sockaddr_in& name) {
  return reinterpret_cast<const relan_sockaddr*>(&name);
}

Endpoint endpoint_of(const relan_sockaddr_in& name) {
  return {winsock::from_windows(name.sin_addr.S_un.S_addr), winsock::swapped(name.sin_port)};
}

launcher::Error failure(const std::string& action) {
  return launcher::Error("cannot " + action + ": WinSock error " + std::to_string(relan_WSAGetLastError()) +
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

// Gives false if the port is in use.
bool bind_to(relan_SOCKET socket, uint16_t port) {
  const relan_sockaddr_in name = winsock::to_inet({kAnyAddress, port});
  if (relan_bind(socket, generic(name), sizeof name) == 0) return true;
  if (port == 0 || relan_WSAGetLastError() != RELAN_WSAEADDRINUSE)
    throw failure("bind UDP " + std::to_string(port));
  return false;
}

// As the game does, it takes the first three adapters.
blur::CommonAddress address_of(relan_SOCKET socket) {
  relan_sockaddr_in name{};
  int name_size = sizeof name;
  relan_getsockname(socket, reinterpret_cast<relan_sockaddr*>(&name), &name_size);
  uint32_t size = 0;
  relan_GetAdaptersInfo(nullptr, &size);
  std::vector<relan_IP_ADAPTER_INFO> adapters(size / sizeof(relan_IP_ADAPTER_INFO) + 1);
  const relan_IP_ADAPTER_INFO* adapter =
      relan_GetAdaptersInfo(adapters.data(), &size) == 0 ? adapters.data() : nullptr;
  blur::CommonAddress address;
  address.local[0] = {kLoopback, endpoint_of(name).port};
  for (size_t slot = 0; slot < address.local.size() && adapter != nullptr; ++slot, adapter = adapter->Next)
    address.local[slot] = {parse_ipv4(adapter->IpAddressList.IpAddress.String).value_or(kAnyAddress),
                           endpoint_of(name).port};
  return address;
}

}  // namespace

BlurSockets::BlurSockets(Role role, bool verbose) {
  relan_WSAData data{};
  if (relan_WSAStartup(0x0202, &data) != 0) throw launcher::Error(relan_error());
  sockets_ = {open_socket(), open_socket()};
  const auto [discovery, peer] = sockets_;
  machine_.has_discovery_port = role != Role::kOnlooker && bind_to(discovery, blur::kDiscoveryPort);
  if (!machine_.has_discovery_port && role == Role::kHost) {
    throw launcher::Error(
        "another process holds UDP 50001, so nobody would find this game. Close it, or give each "
        "peer on this machine its own RELAN_LANSIM, from 1 to 20.");
  }
  if (!machine_.has_discovery_port) bind_to(discovery, 0);
  if (role == Role::kOnlooker || (!bind_to(peer, blur::kPeerPort) && !bind_to(peer, blur::kSparePeerPort)))
    bind_to(peer, 0);
  machine_.address = address_of(peer);
  machine_.entropy = os::fill_random;
  machine_.log = [verbose](Level level, const std::string& line) {
    if (verbose || level != Level::kStep) launcher::tell(line);
  };
  // A datagram that cannot be sent is as one that was lost, which the timers deal with.
  machine_.send = [this](Socket socket, Endpoint to, ByteView datagram) {
    const relan_sockaddr_in name = winsock::to_inet(to);
    if (relan_sendto(sockets_[static_cast<size_t>(socket)], reinterpret_cast<const char*>(datagram.data()),
                     static_cast<int>(datagram.size()), 0, generic(name), sizeof name) < 0) {
      machine_.log(Level::kStep, "cannot send to " + to_string(to) + ": WinSock error " +
                                     std::to_string(relan_WSAGetLastError()));
    }
  };
}

void BlurSockets::run(blur::Agent& agent) const {
  constexpr int32_t kMillion = 1'000'000;
  Bytes buffer(UINT16_MAX);
  while (!agent.is_done()) {
    const Time now = os::clock_now();
    const auto wait = static_cast<int32_t>(
        (std::clamp(agent.next_deadline(), now, now + std::chrono::seconds(1)) - now).count());
    const relan_timeval timeout{wait / kMillion, wait % kMillion};
    relan_fd_set readable{2, {sockets_[0], sockets_[1]}};
    if (relan_select(0, &readable, nullptr, nullptr, &timeout) < 0) throw failure("wait for the network");
    for (const relan_SOCKET ready : std::span(readable.fd_array, readable.fd_count)) {
      for (int i = 0; i < kReadsPerWakeUp; ++i) {
        relan_sockaddr_in from{};
        int from_size = sizeof from;
        const int size =
            relan_recvfrom(ready, reinterpret_cast<char*>(buffer.data()), static_cast<int>(buffer.size()), 0,
                           reinterpret_cast<relan_sockaddr*>(&from), &from_size);
        if (size < 0) break;
        agent.handle_datagram(ready == sockets_[0] ? Socket::kDiscovery : Socket::kPeer, endpoint_of(from),
                              ByteView(buffer).first(static_cast<size_t>(size)), os::clock_now());
      }
    }
    agent.handle_timeout(os::clock_now());
  }
}

}  // namespace relan::cli
