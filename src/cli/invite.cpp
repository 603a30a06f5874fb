#include "cli/invite.h"

#include <ifaddrs.h>
#include <net/if.h>

#include <algorithm>
#include <memory>

#include "launch/files.h"
#include "os/random.h"
#include "wire/text.h"

namespace relan::cli {
namespace {

// Docker's and libvirt's bridges have private addresses too, but friends are behind this adapter.
std::string default_route_device() {
  const std::string table = launch::read_file("/proc/net/route");  // by rising metric
  for (std::string_view rest = table; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    const std::string_view device = take_until(line, '\t');
    if (take_until(line, '\t') == "00000000") return std::string(device);
  }
  return {};
}

}  // namespace

std::string make_room_name() {
  constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string name;
  for (const uint8_t byte : os::random_bytes<20>()) name += kAlphabet[byte % kAlphabet.size()];
  return name;
}

link::Url room_url(link::Url relay, std::string_view room) {
  const size_t query = std::min(relay.target.find('?'), relay.target.size());
  std::string path = relay.target.substr(0, query);
  if (!path.ends_with('/')) path += '/';
  relay.target = path + std::string(room) + relay.target.substr(query);
  return relay;
}

Reach reach_of(const os::SocketAddress& address) {
  if (address.is_loopback() || address.is_unspecified()) return Reach::kThisMachine;
  return address.is_public() ? Reach::kAnyone : Reach::kThisLan;
}

os::SocketAddress advertised_address(const os::SocketAddress& listening) {
  if (!listening.is_unspecified()) return listening;
  ifaddrs* list = nullptr;
  os::check(getifaddrs(&list), "list this machine's addresses");
  const std::unique_ptr<ifaddrs, decltype(&freeifaddrs)> owner(list, freeifaddrs);

  const std::string main_device = default_route_device();
  os::SocketAddress best(Endpoint{ipv4(127, 0, 0, 1)});
  std::tuple best_rank(Reach::kThisMachine, true, true);
  for (const ifaddrs* entry = list; entry != nullptr; entry = entry->ifa_next) {
    if (entry->ifa_addr == nullptr || (entry->ifa_flags & IFF_RUNNING) == 0) continue;
    const bool is_v4 = entry->ifa_addr->sa_family == AF_INET;
    if (!is_v4 && (entry->ifa_addr->sa_family != AF_INET6 || listening.family() != AF_INET6)) continue;
    const os::SocketAddress address(entry->ifa_addr, is_v4 ? sizeof(sockaddr_in) : sizeof(sockaddr_in6));
    if (!is_v4 && address.bytes()[0] == 0xFE) continue;  // link-local: useless without the friend's adapter
    const std::tuple rank(reach_of(address), main_device == entry->ifa_name, is_v4);
    if (rank <= best_rank) continue;
    best = address;
    best_rank = rank;
  }
  best.set_port(listening.port());
  return best;
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("-_./:").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) {
    // Within quotes, fish gives a backslash a meaning that the others do not.
    quoted += c == '\'' || c == '\\' ? std::string("'\\") + c + "'" : std::string(1, c);
  }
  return quoted + "'";
}

}  // namespace relan::cli
