#include "apps/launcher/linux/bound_ports.h"

#include <sys/stat.h>

#include <filesystem>

#include "apps/launcher/linux/files.h"
#include "core/bytes/reader.h"

namespace relan::launcher {
namespace {

// Returns the folder in /proc of any process in the namespace.
std::optional<std::filesystem::path> find_process_in(int network_namespace) {
  struct stat wanted{};
  if (fstat(network_namespace, &wanted) != 0) return std::nullopt;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    struct stat found{};
    if (stat((entry->path() / "ns/net").c_str(), &found) == 0 && found.st_ino == wanted.st_ino &&
        found.st_dev == wanted.st_dev)
      return entry->path();
  }
  return std::nullopt;
}

// After a heading, each line of `table` starts with "SLOT: ADDRESS:PORT ", with the port in hex.
void add_local_ports(std::string_view table, std::set<uint16_t>& ports) {
  while (!table.empty()) {
    std::string_view line = take_until(table, '\n');
    take_until(line, ':');
    take_until(line, ':');
    std::array<uint8_t, 2> port{};
    if (parse_hex(to_lower(take_until(line, ' ')), port)) ports.insert(Reader(port).u16());
  }
}

// A listener has no remote address, and the state 0A. The words of an address are in the machine's byte
// order.
bool has_outward_listener(std::string_view table) {
  while (!table.empty()) {
    const std::string_view line = take_until(table, '\n');
    const bool is_loopback = line.find("7F:") != std::string_view::npos ||
                             line.find("0000000001000000:") != std::string_view::npos;
    if (!is_loopback && line.find(":0000 0A ") != std::string_view::npos) return true;
  }
  return false;
}

}  // namespace

diagnostics::Advisor::BoundPorts bound_ports(int network_namespace) {
  diagnostics::Advisor::BoundPorts ports;
  const auto process = find_process_in(network_namespace);
  if (!process) return ports;
  for (const char* table : {"net/udp", "net/udp6"}) add_local_ports(read_file(*process / table), ports.udp);
  ports.has_tcp_listener =
      has_outward_listener(read_file(*process / "net/tcp") + read_file(*process / "net/tcp6"));
  return ports;
}

}  // namespace relan::launcher
