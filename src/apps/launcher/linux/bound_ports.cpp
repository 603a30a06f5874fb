#include "apps/launcher/linux/bound_ports.h"

#include <sys/stat.h>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/processes.h"
#include "platform/os/socket_table.h"

namespace relan::launcher {
namespace {

// Returns the folder in /proc of any process in the namespace.
std::optional<std::string> find_process_in(int network_namespace) {
  struct stat wanted{};
  if (fstat(network_namespace, &wanted) != 0) return std::nullopt;
  for (const pid_t process : all_processes()) {
    std::string folder = "/proc/" + std::to_string(process);
    struct stat found{};
    if (stat((folder + "/ns/net").c_str(), &found) == 0 && found.st_ino == wanted.st_ino &&
        found.st_dev == wanted.st_dev)
      return folder;
  }
  return std::nullopt;
}

}  // namespace

diagnostics::Advisor::BoundPorts bound_ports(int network_namespace) {
  diagnostics::Advisor::BoundPorts ports;
  const auto process = find_process_in(network_namespace);
  if (!process) return ports;
  const auto rows_of = [&](const std::string& table) {
    return os::parse_socket_table(read_file(*process + table) + read_file(*process + table + "6"));
  };
  for (const os::SocketRow& row : rows_of("/net/udp")) ports.udp.insert(row.local.port);
  ports.has_tcp_listener = std::ranges::any_of(rows_of("/net/tcp"), [](const os::SocketRow& row) {
    return row.state == os::SocketRow::kListening && !row.local.is_loopback();
  });
  return ports;
}

}  // namespace relan::launcher
