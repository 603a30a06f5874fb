#include "apps/reach/service/dht_nodes.h"

#include <fstream>

#include "core/bytes/ini.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::reach {
namespace {

constexpr std::string_view kWellKnownNodes =
    "dht.libtorrent.org:25401 dht.transmissionbt.com:6881 router.bittorrent.com:6881 "
    "router.utorrent.com:6881";
constexpr size_t kMaxNodesFile = 4 * kKiB;

std::string_view first_line(bool is_public) {
  return is_public ? "relan DHT nodes, version 1, public\n" : "relan DHT nodes, version 1, RELAN_DHT\n";
}

std::filesystem::path cache_folder() {
#ifdef _WIN32
  const wchar_t* folder = _wgetenv(L"LOCALAPPDATA");
  return folder == nullptr ? L"" : folder;
#else
  if (const char* folder = std::getenv("XDG_CACHE_HOME"); folder != nullptr && *folder == '/') return folder;
  const char* home = std::getenv("HOME");
  return home == nullptr ? "" : std::filesystem::path(home) / ".cache";
#endif
}

}  // namespace

std::variant<std::vector<link::HostPort>, std::string> parse_dht_nodes(std::string_view text) {
  std::string list(text);
  std::ranges::replace_if(list, [](char c) { return trim({&c, 1}).empty(); }, ',');
  std::vector<link::HostPort> nodes;
  for (std::string_view rest = list; !rest.empty();) {
    const std::string_view entry = take_until(rest, ',');
    if (entry.empty()) continue;
    auto parsed = link::parse_host_port(entry);
    if (auto* problem = std::get_if<std::string>(&parsed)) return std::move(*problem);
    const link::HostPort& node = nodes.emplace_back(std::get<link::HostPort>(std::move(parsed)));
    if (node.port.value_or(0) == 0) return "an entry has no port";
    if (node.host.find(':') != std::string::npos) return "relan uses the DHT over IPv4 only";
    if (nodes.size() > kMaxDhtNodes) return "the list has more than 32 entries";
  }
  if (nodes.empty()) return "the list names no node";
  return nodes;
}

DhtNodes DhtNodes::from_environment() {
  const char* variable = std::getenv(kDhtVariable);
  const std::string_view setting = ini_value(variable == nullptr ? "" : variable);
  auto parsed = parse_dht_nodes(setting.empty() ? kWellKnownNodes : setting);
  if (const auto* problem = std::get_if<std::string>(&parsed)) {
    throw std::runtime_error("bad RELAN_DHT: " + *problem +
                             ". Write the list as in RELAN_DHT=dht.example.com:6881,203.0.113.5:6881");
  }
  const std::filesystem::path folder = cache_folder();
  return {std::get<0>(std::move(parsed)), setting.empty(),
          folder.is_absolute() ? folder / "relan" / "dht-nodes" : std::filesystem::path()};
}

std::vector<IpEndpoint> DhtNodes::recall() const {
  std::string text(kMaxNodesFile, 0);
  std::ifstream stream(file, std::ios::binary);
  text.resize(static_cast<size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  if (!text.starts_with(first_line(is_public))) return {};
  const auto parsed = parse_dht_nodes(std::string_view(text).substr(first_line(is_public).size()));
  if (!std::holds_alternative<std::vector<link::HostPort>>(parsed)) return {};
  std::vector<IpEndpoint> nodes;
  for (const link::HostPort& node : std::get<0>(parsed)) {
    if (const auto ip = parse_ipv4(node.host)) nodes.push_back(IpEndpoint::of({*ip, node.port.value()}));
  }
  return nodes;
}

// Several processes may write at once, so the file is replaced by renaming.
void DhtNodes::remember(const std::vector<IpEndpoint>& nodes) const {
  if (file.empty() || nodes.empty()) return;
  std::error_code ignored;
  std::filesystem::create_directories(file.parent_path(), ignored);
  std::filesystem::path next = file;
  next += "." + to_hex(os::random_bytes<8>());
  std::ofstream stream(next, std::ios::binary);
  stream << first_line(is_public);
  for (const IpEndpoint& node : nodes) stream << os::SocketAddress(node).to_string() << "\n";
  stream.close();
  if (stream) std::filesystem::rename(next, file, ignored);
  std::filesystem::remove(next, ignored);
}

}  // namespace relan::reach
