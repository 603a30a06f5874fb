#include "apps/launcher/linux/listening_sockets.h"

#include <arpa/inet.h>

#include "apps/launcher/linux/files.h"
#include "core/bytes/writer.h"

namespace relan::launcher {
namespace {

constexpr size_t kMaxSocketTable = 16 * kMiB;

}  // namespace

// A line has the local ADDRESS:PORT, the remote one and the state, in hex. The state 0A is LISTEN, and
// listeners come first. An address consists of 32-bit words in the machine's byte order.
bool machine_listens_on(uint16_t port) {
  const std::string tables = to_lower(read_file("/proc/self/net/tcp") + read_file("/proc/self/net/tcp6"));
  const std::string any4(8, '0');
  const std::string any6(32, '0');
  const auto has = [&](const std::string& local, const std::string& remote) {
    const std::string line =
        " " + local + ":" + to_hex(Writer<2>().u16(port).view()) + " " + remote + ":0000 0a ";
    return tables.find(line) != std::string::npos;
  };
  return has(to_hex(Writer<4>().u32(htonl(INADDR_LOOPBACK)).view()), any4) || has(any4, any4) ||
         has(any6, any6);
}

bool machine_has_unix_socket(const std::string& name) {
  return read_file("/proc/self/net/unix", kMaxSocketTable).find(" " + name + "\n") != std::string::npos;
}

}  // namespace relan::launcher
