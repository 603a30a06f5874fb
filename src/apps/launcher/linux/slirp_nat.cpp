#include "apps/launcher/linux/slirp_nat.h"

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

SlirpNat& self(void* opaque) { return *static_cast<SlirpNat*>(opaque); }

}  // namespace

SlirpNat::Socket::Socket(os::EventLoop& loop, SlirpNat& owner)
    : watch(loop, [this, &owner](uint32_t events) {
        ready = events;
        owner.has_work_ = true;
      }) {}

SlirpNat::SlirpNat(os::EventLoop& loop, PacketSocket& output, Ipv4 game) : loop_(loop), output_(output) {
  // The timer callbacks are left out, because libslirp uses timers only for IPv6.
  static const SlirpCb kCallbacks{
      .send_packet =
          [](const void* frame, size_t size, void* opaque) {
            self(opaque).output_.send({static_cast<const uint8_t*>(frame), size});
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
  if (libslirp().is_complete()) slirp_ = libslirp().slirp_new(&config, &kCallbacks, this);
  if (slirp_ == nullptr)
    throw CommandError(
        "--internet needs libslirp 4.7 or later. Install it (libslirp0 on Debian), or leave the option out.");
  handle_frame(packet::arp_announcement(game).view());  // tells libslirp the game's MAC address
}

SlirpNat::~SlirpNat() { libslirp().slirp_cleanup(slirp_); }

// libslirp would deliver 0.0.0.0/8, 127.0.0.0/8 and addresses in kOutsideNetwork to this machine.
bool SlirpNat::may_forward(const packet::Ip& ip) {
  const uint32_t first_octet = ip.destination.value >> 24;
  if (first_octet == 0 || first_octet == 127) return false;
  return ip.destination == kNameServer ||
         (ip.destination.value & lan::kNetmask.value) != kOutsideNetwork.value;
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
