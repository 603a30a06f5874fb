#include "apps/launcher/linux/listening_sockets.h"

#include "apps/launcher/linux/files.h"
#include "platform/os/socket_table.h"

namespace relan::launcher {
namespace {

constexpr size_t kMaxSocketTable = 16 * kMiB;

}  // namespace

// Listeners come first, so a table that is cut off still has them.
bool machine_listens_on(uint16_t port) {
  const std::string tables = read_file("/proc/self/net/tcp") + "\n" + read_file("/proc/self/net/tcp6");
  return std::ranges::any_of(os::parse_socket_table(tables), [&](const os::SocketRow& row) {
    return row.state == os::SocketRow::kListening && row.local.port == port &&
           (row.local.is_unspecified() || row.local.ipv4() == kLoopback);
  });
}

bool machine_has_unix_socket(const std::string& name) {
  return read_file("/proc/self/net/unix", kMaxSocketTable).find(" " + name + "\n") != std::string::npos;
}

}  // namespace relan::launcher
