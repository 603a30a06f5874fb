#include "apps/reach/portmap/system.h"

#include <net/route.h>

#include <csignal>
#include <cstdio>
#include <memory>
#include <sstream>

#include "platform/os/system.h"

namespace relan::portmap {

std::optional<Ipv4> default_gateway() {
  // Unlike std::ifstream, fopen() can set close-on-exec.
  const auto close_file = [](FILE* file) { static_cast<void>(std::fclose(file)); };
  const std::unique_ptr<FILE, decltype(close_file)> table(std::fopen("/proc/thread-self/net/route", "re"));
  // The kernel lists the routes to one destination in order of preference.
  for (std::array<char, 256> line{}; table && std::fgets(line.data(), line.size(), table.get()) != nullptr;) {
    std::istringstream fields(line.data());
    std::string unused;
    uint32_t destination = 0;
    uint32_t gateway = 0;
    uint32_t flags = 0;
    uint32_t mask = 0;
    fields >> unused >> std::hex >> destination >> gateway >> flags >> unused >> unused >> unused >> mask;
    if (!fields || destination != 0 || mask != 0) continue;
    if ((flags & RTF_GATEWAY) == 0 || gateway == 0) break;
    return Ipv4{ntohl(gateway)};
  }
  return std::nullopt;
}

std::thread start_thread(std::function<void()> body) {
  // A new thread inherits its creator's mask.
  struct AllBlocked {
    AllBlocked() {
      sigset_t all;
      sigfillset(&all);
      pthread_sigmask(SIG_SETMASK, &all, &before);
    }
    ~AllBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
    sigset_t before{};
  };
  const AllBlocked blocked;
  return std::thread(std::move(body));
}

void before_console_closes(const std::function<void()>& /*action*/) {}

int blocking_socket(int family, int type, int protocol) {
  return socket(family, type | SOCK_CLOEXEC, protocol);
}

}  // namespace relan::portmap
