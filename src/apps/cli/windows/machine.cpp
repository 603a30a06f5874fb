#include "apps/cli/machine.h"

#include "apps/cli/arguments.h"
#include "platform/os/win32.h"

namespace relan::cli {

std::string login_name() { return environment("USERNAME"); }
std::string default_shell() { return "cmd.exe"; }
void hide_token() { SetEnvironmentVariableW(L"RELAN_TOKEN", nullptr); }

MachineCheck check_machine() {
  for (const wchar_t* name : {L"relan32.dll", L"relan64.dll"}) {
    if (GetFileAttributesW((os::folder_of(nullptr) + name).c_str()) == INVALID_FILE_ATTRIBUTES)
      return {"DLLs", false, os::narrow(name) + " is missing. Unpack all of relan into one folder."};
  }
  return {"DLLs", true, "both are beside relan.exe"};
}

// Connecting a UDP socket (to a reserved address) sends nothing, and shows the default route's adapter.
os::SocketAddress advertised_address(const os::SocketAddress& listening) {
  if (!listening.is_unspecified()) return listening;
  os::SocketAddress best(Endpoint{kLoopback});
  const os::Fd socket = os::make_socket(AF_INET, SOCK_DGRAM);
  if (os::connect_to(socket.get(), os::SocketAddress(Endpoint{ipv4(192, 0, 2, 1), 9})) == 0) {
    best = os::SocketAddress::local_of(socket.get());
  } else {
    for (const os::SocketAddress& own : os::resolve("", 0).addresses) {
      if (own.ipv4() && best.is_loopback()) best = own;
    }
  }
  best.set_port(listening.port());
  return best;
}

}  // namespace relan::cli
