#include "apps/launcher/linux/desktop_helper.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/tcp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>

#include "apps/launcher/linux/device_notices.h"
#include "apps/launcher/linux/helper_process.h"
#include "apps/launcher/linux/packaged_games.h"
#include "apps/launcher/linux/processes.h"
#include "apps/launcher/linux/system_bus.h"
#include "core/bytes/reader.h"
#include "platform/os/signals.h"

namespace relan::launcher {
namespace {

using Kind = SupervisorMessage::Kind;

constexpr uint32_t kResetSize = 40;  // the kernel's RST has no IP or TCP options

// Returns a raw socket that gets each RST with which 127.0.0.1 refuses a connection. Only such a RST has the
// sequence number zero. Invalid on failure.
os::Fd open_refusal_watch() {
  std::array<sock_filter, 6> filter{{
      {BPF_LD | BPF_B | BPF_ABS, 0, 0, 20 + 13},  // the TCP flags
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 3, TH_RST | TH_ACK},
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, 20 + 4},  // the sequence number
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0},
      {BPF_RET | BPF_K, 0, 0, kResetSize},
      {BPF_RET | BPF_K, 0, 0, 0},
  }};
  os::Fd socket = os::make_socket(AF_INET, SOCK_RAW, IPPROTO_TCP);
  const os::SocketAddress loopback(Endpoint{ipv4(127, 0, 0, 1), 0});
  const bool is_set =
      socket &&
      os::set_option(socket.get(), SOL_SOCKET, SO_ATTACH_FILTER, sock_fprog{filter.size(), filter.data()}) &&
      os::bind_to(socket.get(), loopback) == 0 && os::connect_to(socket.get(), loopback) == 0;
  return is_set ? std::move(socket) : os::Fd();
}

void enter_game_namespaces(const DesktopHelperSetup& setup) {
  const std::filesystem::path theirs = "/proc/self/fd/" + std::to_string(setup.supervisor) + "/ns";
  // The user namespace comes first, because entering it gives the right to enter the others.
  for (const char* name : {"user", "uts", "mnt"}) {
    if (std::filesystem::equivalent(theirs / name, std::filesystem::path("/proc/self/ns") / name)) continue;
    const os::Fd space(os::check(open((theirs / name).c_str(), O_RDONLY | O_CLOEXEC), "open a namespace"));
    os::check(setns(space.get(), 0), "enter the game's namespaces");
  }
  os::check(setns(setup.game_network, CLONE_NEWNET), "enter the game's namespaces");
}

void serve_desktop(const SupervisorChannel& requests, const SupervisorChannel& hints,
                   const DesktopHelperSetup& setup) {
  os::EventLoop loop;
  const auto hint = [&](const std::string& text) { hints.send({.text = text}); };
  os::Fd subscription = DeviceNotices::subscribe();
  SystemBus::MachineBus machine_bus = SystemBus::MachineBus::open(setup.machine_bus);
  enter_game_namespaces(setup);
  const DeviceNotices devices(loop, std::move(subscription));
  const SystemBus bus(loop, std::move(machine_bus), hint);
  try {
    share_names_with_flatpak();
  } catch (const std::system_error& failure) {
    hint("a game from Flatpak will not know the members' names (" + printable(failure.what()) +
         "). Type their addresses instead.");
  }
  const auto reply_with = [&](os::Fd socket) {
    SupervisorMessage reply;
    if (socket) reply.fds.push_back(std::move(socket));
    requests.send(reply);
  };
  reply_with(open_refusal_watch());

  const os::SignalReader children(std::array{SIGCHLD});
  os::Watch child_watch(loop, [&](uint32_t) {
    while (children.next() || waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  });
  child_watch.set(children.fd(), POLLIN);
  bool is_open = true;
  os::Watch request_watch(loop, [&](uint32_t) {
    const auto request = requests.receive();
    is_open = request.has_value();
    if (is_open) reply_with(os::make_socket(request->value, SOCK_STREAM));
  });
  request_watch.set(requests.fd(), POLLIN);
  while (is_open) loop.wait(kNever);
}

}  // namespace

void run_desktop_helper(const SupervisorChannel& requests, const SupervisorChannel& hints,
                        const DesktopHelperSetup& setup) {
  set_process_title("lan-desktop");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  setsid();  // the terminal's signals are not for the daemons
  umask(S_IWGRP | S_IWOTH);
  static_cast<void>(std::signal(SIGCHLD, SIG_DFL));
  try {
    close_descriptors_except({requests.fd(), hints.fd(), setup.supervisor, setup.game_network});
    detach_stdin_and_stdout();
    serve_desktop(requests, hints, setup);
  } catch (const std::system_error& failure) {
    requests.send({.kind = Kind::kFailed, .text = failure.what()});
  }
  if (waitpid(-1, nullptr, WNOHANG) >= 0) kill_descendants();
}

std::optional<uint16_t> read_refused_port(int socket) {
  std::array<uint8_t, kResetSize> packet{};
  if (os::receive(socket, packet) != kResetSize) return std::nullopt;
  Reader reader(packet);
  reader.skip(20);  // the IP header
  return reader.u16();
}

}  // namespace relan::launcher
