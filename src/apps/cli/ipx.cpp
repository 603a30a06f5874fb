// "relan ipx": connects DOSBox's IPX network to a room, by running a dosbox::Gateway on a UDP socket.
#include <map>

#include "apps/cli/commands.h"
#include "apps/cli/listen.h"
#include "apps/cli/player.h"
#include "apps/dosbox/gateway.h"
#include "apps/launcher/common/messages.h"
#include "platform/os/stop_requests.h"

namespace relan::cli {
namespace {

// DOSBox's default port is 213, which needs root on Linux.
constexpr const char* kDefaultAddress = "127.0.0.1:9213";
constexpr Duration kProbeInterval = std::chrono::seconds(2);
constexpr int kReadsPerWakeUp = 256;

os::Fd open_udp_socket(const os::SocketAddress& address) {
  if (address.family() != AF_INET)
    throw UsageError("DOSBox speaks only IPv4, so --listen takes such an address");
  os::Fd socket = os::make_socket(AF_INET, SOCK_DGRAM);
  if (!socket || os::bind_to(socket.get(), address) != 0) throw cannot_listen(address, os::last_error());
  os::set_option(socket.get(), SOL_SOCKET, SO_RCVBUF, static_cast<int>(kMiB));
  return socket;
}

// Detects clients whose UDP port has closed, by sending each a packet for an unused IPX socket. Each probe
// has its own socket, because only a connected socket reports the ICMP "port unreachable".
class ClosedPortProber {
 public:
  void run(dosbox::Gateway& gateway, Time now) {
    if (now < due) return;
    due = now + kProbeInterval;
    auto earlier = std::exchange(sockets_, {});
    for (const Endpoint client : gateway.quiet_clients(now)) {
      os::Fd socket = std::move(earlier[client]);
      if (std::array<uint8_t, 1> byte{};
          socket && os::receive(socket.get(), byte) < 0 && os::last_error() == os::kPortClosed) {
        gateway.remove(client, now);
        continue;
      }
      if (!socket) socket = os::make_socket(AF_INET, SOCK_DGRAM);
      const Bytes probe = ipx::encode({});
      os::Send send{socket.get(), probe};
      if (os::connect_to(socket.get(), os::SocketAddress(client)) == 0) os::send_one(send);
      sockets_[client] = std::move(socket);
    }
  }

  Time due;  // of the next round of probes

 private:
  std::map<Endpoint, os::Fd> sockets_;
};

std::string describe(const dosbox::ClientChanged& change) {
  using What = dosbox::ClientChanged::What;
  const std::string game = "the game at " + to_string(change.client);
  if (change.what == What::kRegistered) return game + " is " + to_string(change.address);
  if (change.what == What::kRemoved) return game + " has gone";
  return "rejoined the room with another address. Connect " + game + " again.";
}

int run_gateway(const launcher::LaunchOptions& player, const link::Invite& invite,
                const os::SocketAddress& address) {
  const os::Fd socket = open_udp_socket(address);
  os::EventLoop loop;
  const os::StopRequests requests(loop);
  const auto notify = [&](const std::string& line) {
    if (!player.quiet) launcher::print_notice(line);
  };
  dosbox::Gateway gateway({{player.network(loop), invite, player.name, player.hold_seconds, /*rejoin=*/true,
                            /*make_transport=*/{}, player.profile()},
                           [&](Endpoint client, ByteView datagram) {
                             os::send_to(socket.get(), datagram, os::SocketAddress(client));
                           },
                           [&](const dosbox::ClientChanged& change) { notify(describe(change)); },
                           [&](const lan::MemberChanged& change) { notify(messages::describe(change)); },
                           [&](const link::Failure& failure) {
                             launcher::print_notice(launcher::explain_to_player(failure, invite.url));
                           }},
                          loop.now());
  Bytes buffer(UINT16_MAX);
  os::Watch watch(loop, [&](uint32_t) {
    os::SocketAddress from;
    for (int i = 0; i < kReadsPerWakeUp; ++i) {
      const ssize_t size = os::receive(socket.get(), buffer, 0, &from);
      if (size < 0) break;
      gateway.handle_datagram({from.ipv4().value(), from.port()},
                              ByteView(buffer).first(static_cast<size_t>(size)), loop.now());
    }
  });
  ClosedPortProber prober;
  const auto run_until = [&](const auto& done) {
    while (!done() && !os::StopRequests::take()) {
      loop.wait(std::min(gateway.next_deadline(), prober.due));
      prober.run(gateway, loop.now());
      gateway.run(loop.now());
    }
  };

  run_until([&] { return gateway.has_joined() || gateway.has_ended(); });
  if (!gateway.has_joined()) return launcher::exit_status_for(1);
  print_privacy_notices(player, invite);
  const auto local = os::SocketAddress::local_of(socket.get());
  launcher::print_notice("ready. In DOSBox, with ipx=true, type: ipxnet connect " +
                         (local.is_unspecified() ? "THIS-MACHINE" : local.host()) + " " +
                         std::to_string(local.port()));
  watch.set(socket.get(), POLLIN);
  run_until([] { return false; });  // until Ctrl-C or another stop request
  watch.stop();
  gateway.leave(loop.now());
  run_until([&] { return gateway.has_ended(); });
  if (const std::string drops = gateway.drops().summary(); !drops.empty()) notify("dropped:" + drops);
  return 0;
}

}  // namespace

int ipx_gateway(const Words& words) {
  Arguments arguments(
      "relan ipx INVITE [OPTIONS]",
      R"(Connects DOS games in DOSBox, and Windows games that use IPXWrapper, to a room. INVITE is the address
that 'relan host' prints. Leave this command running while you play. Each DOSBox joins as a separate player.)");
  arguments.example("relan ipx relan://CODE",
                    "Then, in DOSBox with ipx=true, type: ipxnet connect 127.0.0.1 9213");
  std::optional<std::string> address;
  arguments.option(
      "--listen", "ADDR:PORT", address,
      "The UDP address for DOSBox to connect to (default: " + std::string(kDefaultAddress) + ")");
  auto player = parse_member(arguments, words);
  if (!player) return 0;
  const link::Invite invite = invite_to_join(*player);
  return run_gateway(player->options, invite, parse_listen_address(address.value_or(kDefaultAddress)));
}

}  // namespace relan::cli
