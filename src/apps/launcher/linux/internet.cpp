#include "apps/launcher/linux/internet.h"

#include <slirp/libslirp.h>

#include "apps/launcher/common/error.h"
#include "core/lan/addresses.h"
#include "platform/os/library.h"

namespace relan::launcher {
namespace {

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

Internet& self(void* opaque) { return *static_cast<Internet*>(opaque); }

}  // namespace

Internet::Socket::Socket(os::EventLoop& loop, Internet& owner)
    : watch(loop, [this, &owner](uint32_t events) {
        ready = events;
        owner.stirred_ = true;
      }) {}

Internet::Internet(os::EventLoop& loop, PacketSocket& tap, Ipv4 game) : loop_(loop), tap_(tap) {
  // Timers are for IPv6 alone.
  static const SlirpCb kCallbacks{
      .send_packet =
          [](const void* frame, size_t size, void* opaque) {
            self(opaque).tap_.send({static_cast<const uint8_t*>(frame), size});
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
                           .vnetwork = native(kOutsideNetwork),
                           .vnetmask = native(lan::kNetmask),
                           .vhost = native(kGateway),
                           .vnameserver = native(kNameServer),
                           .disable_host_loopback = true,
                           .disable_dhcp = true};
  if (libslirp().is_whole()) slirp_ = libslirp().slirp_new(&config, &kCallbacks, this);
  if (slirp_ == nullptr)
    throw Error(
        "--internet needs libslirp 4.7 or later. Install it (libslirp0 on Debian), or leave the option out.");
  handle_frame(packet::arp_announcement(game).view());
}

Internet::~Internet() { libslirp().slirp_cleanup(slirp_); }

// libslirp would take its own network's other addresses, and these two ranges, for the machine itself.
bool Internet::admits(const packet::Ip& ip) {
  const uint32_t first_octet = ip.destination.value >> 24;
  if (first_octet == 0 || first_octet == 127) return false;
  return ip.destination == kNameServer ||
         (ip.destination.value & lan::kNetmask.value) != kOutsideNetwork.value;
}

void Internet::handle_frame(ByteView frame) {
  libslirp().slirp_input(slirp_, frame.data(), static_cast<int>(frame.size()));
  stirred_ = true;
}

void Internet::run_once() {
  if (!std::exchange(stirred_, false) && loop_.now() < deadline_) return;
  // What libslirp calls a socket's index is its descriptor here.
  const auto ready = [](int fd, void* opaque) {
    const auto found = self(opaque).sockets_.find(fd);
    const uint32_t events = found == self(opaque).sockets_.end() ? 0 : std::exchange(found->second.ready, 0);
    int bits = 0;
    for (const auto& [theirs, ours] : kEventBits) bits |= (events & ours) != 0 ? theirs : 0;
    return bits;
  };
  libslirp().slirp_pollfds_poll(slirp_, 0, ready, this);
  watch_sockets();
}

void Internet::watch_sockets() {
  const auto want = [](int fd, int bits, void* opaque) {
    Internet& internet = self(opaque);
    uint32_t events = 0;
    for (const auto& [theirs, ours] : kEventBits) events |= (bits & theirs) != 0 ? ours : 0;
    Socket& socket = internet.sockets_.try_emplace(fd, internet.loop_, internet).first->second;
    socket.wanted = true;
    socket.watch.set(fd, events);
    return fd;
  };
  uint32_t timeout_ms = UINT32_MAX;
  libslirp().slirp_pollfds_fill(slirp_, &timeout_ms, want, this);
  for (auto next = sockets_.begin(); next != sockets_.end();) {
    next = std::exchange(next->second.wanted, false) ? std::next(next) : sockets_.erase(next);
  }
  deadline_ = loop_.now() + std::chrono::milliseconds(timeout_ms);
}

}  // namespace relan::launcher
