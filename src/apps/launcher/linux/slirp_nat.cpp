#include "apps/launcher/linux/slirp_nat.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <slirp/libslirp.h>

#include "apps/launcher/common/error.h"
#include "core/lan/addresses.h"
#include "platform/os/library.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

constexpr uint16_t kDnsPort = 53;

constexpr std::array<std::pair<int, uint32_t>, 5> kEventBits{{{SLIRP_POLL_IN, POLLIN},
                                                              {SLIRP_POLL_OUT, POLLOUT},
                                                              {SLIRP_POLL_PRI, POLLPRI},
                                                              {SLIRP_POLL_ERR, POLLERR},
                                                              {SLIRP_POLL_HUP, POLLHUP}}};

struct Libslirp : os::Library {
  using Library::Library;

  RELAN_IMPORT(slirp_new);
  RELAN_IMPORT(slirp_cleanup);
  RELAN_IMPORT(slirp_input);
  RELAN_IMPORT(slirp_pollfds_fill);
  RELAN_IMPORT(slirp_pollfds_poll);
};

const Libslirp& libslirp() {
  static const Libslirp kLibrary({"libslirp.so.0"});
  return kLibrary;
}

in_addr native(Ipv4 address) { return {htonl(address.value)}; }

SlirpNat& self(void* opaque) { return *static_cast<SlirpNat*>(opaque); }

bool real_network_overlaps_room() {
  ifaddrs* list = nullptr;
  if (getifaddrs(&list) != 0) return false;
  const std::unique_ptr<ifaddrs, void (*)(ifaddrs*)> owner(list, freeifaddrs);
  const auto value_of = [](const sockaddr* address) {
    return os::SocketAddress(address, sizeof(sockaddr_in)).ipv4().value_or(kAnyAddress).value;
  };
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || entry->ifa_addr->sa_family != AF_INET) continue;
    const uint32_t mask = value_of(entry->ifa_netmask) & lan::kNetmask.value;
    if ((entry->ifa_flags & IFF_UP) != 0 && ((value_of(entry->ifa_addr) ^ lan::kNetwork.value) & mask) == 0)
      return true;
  }
  return false;
}

}  // namespace

SlirpNat::Socket::Socket(os::EventLoop& loop, SlirpNat& owner)
    : watch(loop, [this, &owner](uint32_t events) {
        ready = events;
        owner.has_work_ = true;
      }) {}

SlirpNat::SlirpNat(os::EventLoop& loop, PacketSocket& output, Ipv4 game, Drops& drops, Notify notify)
    : loop_(loop), output_(output), drops_(drops), notify_(std::move(notify)) {
  set_address(game);
  if (real_network_overlaps_room()) report_hidden_network();
}

void SlirpNat::set_address(Ipv4 game) {
  game_ = game;
  if (slirp_ != nullptr) libslirp().slirp_cleanup(slirp_);
  sockets_.clear();
  // The timer callbacks are left out, because libslirp uses timers only for IPv6.
  static const SlirpCb kCallbacks{
      .send_packet =
          [](const void* frame, size_t size, void* opaque) {
            self(opaque).send_to_game({static_cast<const uint8_t*>(frame), size});
            return static_cast<ssize_t>(size);
          },
      .guest_error = [](const char*, void*) {},
      .clock_get_ns = [](void*) -> int64_t {
        return std::chrono::nanoseconds(os::clock_now().time_since_epoch()).count();
      },
      .register_poll_fd = [](int, void*) {},
      .unregister_poll_fd = [](int fd, void* opaque) { self(opaque).sockets_.erase(fd); },
      .notify = [](void*) {},
  };
  const SlirpConfig config{.version = 4,
                           .in_enabled = true,
                           .vnetwork = native(kGateway),
                           .vnetmask = native(kOutsideNetmask),
                           .vhost = native(kGateway),
                           .vnameserver = native(kNameServer),
                           .disable_host_loopback = true,
                           .disable_dhcp = true};
  if (libslirp().is_complete()) slirp_ = libslirp().slirp_new(&config, &kCallbacks, this);
  if (slirp_ == nullptr)
    throw CommandError(
        "--internet needs libslirp 4.7 or later. Install it (libslirp0 on Debian), or leave the option out.");
  handle_frame(packet::arp_announcement(game).view());  // tells libslirp the game's MAC address
}

SlirpNat::~SlirpNat() { libslirp().slirp_cleanup(slirp_); }

// libslirp would deliver 0.0.0.0/8, 127.0.0.0/8 and the gateway's address to this machine.
bool SlirpNat::may_forward(const packet::Ip& ip) {
  const uint32_t first_octet = ip.destination.value >> 24;
  return first_octet != 0 && first_octet != 127 && ip.destination != kGateway;
}

void SlirpNat::handle_packet(const packet::Ip& ip, ByteView frame) {
  const auto* udp = std::get_if<packet::Udp>(&ip.body);
  if (udp == nullptr || ip.destination != kNameServer || udp->destination_port != kDnsPort)
    return handle_frame(frame);
  names_.handle_query({ip.source, udp->source_port}, udp->data);
}

// A machine on a real 10.0.0.0/24 could otherwise send to the game in a member's name.
void SlirpNat::send_to_game(ByteView frame) {
  const packet::Frame parsed = packet::parse(frame);
  const auto* ip = std::get_if<packet::Ip>(&parsed);
  if (ip != nullptr && lan::on_subnet(ip->source)) return drops_.add(Drop::kOutsideLan);
  output_.send(frame);
}

void SlirpNat::send_answer(const NameServer::Answer& answer) {
  if (answer.names_room_address) report_hidden_network();
  const lan::IpPacket packet{.ip = {.from = kNameServer, .to = answer.to.address},
                             .source_port = kDnsPort,
                             .destination_port = answer.to.port,
                             .data = answer.message};
  output_.send(packet::head_of(game_, packet).view(), packet.data);
}

void SlirpNat::report_hidden_network() {
  if (const Notify notify = std::exchange(notify_, nullptr)) {
    notify(
        "your real network also uses the addresses 10.0.0.x. For the game they belong to the room, so the "
        "game reaches the internet but no real machine at 10.0.0.x. To play with such a machine, let it join "
        "the "
        "room.");
  }
}

void SlirpNat::handle_frame(ByteView frame) {
  libslirp().slirp_input(slirp_, frame.data(), static_cast<int>(frame.size()));
  has_work_ = true;
}

void SlirpNat::run_once() {
  if (!std::exchange(has_work_, false) && loop_.now() < deadline_) return;
  // libslirp identifies a socket by an index of our choice. We use the descriptor.
  const auto ready = [](int fd, void* opaque) {
    const auto found = self(opaque).sockets_.find(fd);
    const uint32_t events = found == self(opaque).sockets_.end() ? 0 : std::exchange(found->second.ready, 0);
    int bits = 0;
    for (const auto& [slirp_bit, poll_bit] : kEventBits) bits |= (events & poll_bit) != 0 ? slirp_bit : 0;
    return bits;
  };
  libslirp().slirp_pollfds_poll(slirp_, 0, ready, this);
  watch_sockets();
}

void SlirpNat::watch_sockets() {
  const auto want = [](int fd, int bits, void* opaque) {
    SlirpNat& nat = self(opaque);
    uint32_t events = 0;
    for (const auto& [slirp_bit, poll_bit] : kEventBits) events |= (bits & slirp_bit) != 0 ? poll_bit : 0;
    Socket& socket = nat.sockets_.try_emplace(fd, nat.loop_, nat).first->second;
    socket.wanted = true;
    socket.watch.set(fd, events);
    return fd;
  };
  for (auto& [fd, socket] : sockets_) socket.wanted = false;
  uint32_t timeout_ms = UINT32_MAX;
  libslirp().slirp_pollfds_fill(slirp_, &timeout_ms, want, this);
  std::erase_if(sockets_, [](const auto& entry) { return !entry.second.wanted; });
  deadline_ = loop_.now() + std::chrono::milliseconds(timeout_ms);
}

}  // namespace relan::launcher
