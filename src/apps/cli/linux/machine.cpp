#include "apps/cli/machine.h"

#include <ifaddrs.h>
#include <net/if.h>
#include <pwd.h>

#include "apps/cli/invite.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/game_process.h"
#include "core/lan/addresses.h"

namespace relan::cli {
namespace {

// Names the adapter with the default route. An invite should use that adapter, not a Docker bridge.
std::string default_route_device() {
  const std::string table = launcher::read_file("/proc/net/route");  // by rising metric
  for (std::string_view rest = table; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string_view device = take_until(line, '\t');
    if (take_until(line, '\t') == "00000000") return std::string(device);
  }
  return {};
}

}  // namespace

std::string login_name() {
  if (std::string name = environment("USER"); !name.empty()) return name;
  const passwd* entry = getpwuid(geteuid());
  return entry == nullptr ? "" : entry->pw_name;
}

std::string default_shell() {
  const std::string shell = environment("SHELL");
  return shell.empty() ? "/bin/sh" : shell;
}

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    std::string_view rest = *entry;
    names.emplace_back(take_until(rest, '='));
  }
  return names;
}

void hide_token() { unsetenv(kTokenVariable); }

MachineCheck check_machine() try {
  launcher::GameProcess({"/bin/sh"}, launcher::JobIdentity::of_this_process(), /*internet=*/false)
      .set_address(lan::address_of(0));
  return {"namespaces", true, "a game can have a network of its own"};
} catch (const launcher::CommandError& error) {
  return {"namespaces", false, error.what()};
}

os::SocketAddress advertised_address(const os::SocketAddress& listening) {
  if (!listening.is_unspecified()) return listening;
  ifaddrs* list = nullptr;
  os::check(getifaddrs(&list), "list this machine's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(list, freeifaddrs);

  const std::string main_device = default_route_device();
  os::SocketAddress best(Endpoint{kLoopback});
  std::tuple best_rank(Reach::kThisMachine, true, true);  // reach, has the default route, is IPv4
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_RUNNING) == 0) continue;
    const bool is_v4 = entry->ifa_addr->sa_family == AF_INET;
    if (!is_v4 && (entry->ifa_addr->sa_family != AF_INET6 || listening.family() != AF_INET6)) continue;
    const os::SocketAddress address(entry->ifa_addr, is_v4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    if (!is_v4 && address.bytes()[0] == 0xFE) continue;  // link-local: needs a zone that we cannot know
    const std::tuple rank(reach_of(address), main_device == entry->ifa_name, is_v4);
    if (rank <= best_rank) continue;
    best = address;
    best_rank = rank;
  }
  best.set_port(listening.port());
  return best;
}

}  // namespace relan::cli
