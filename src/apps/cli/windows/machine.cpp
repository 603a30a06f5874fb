#include "apps/cli/machine.h"

#include "apps/cli/variables.h"
#include "apps/reach/service/driver.h"
#include "platform/os/win32.h"

namespace relan::cli {

std::string login_name() { return environment("USERNAME"); }
std::string default_shell() { return "cmd.exe"; }
void hide_token() { SetEnvironmentVariableA(kTokenVariable, nullptr); }

std::vector<std::string> variable_names() {
  std::vector<std::string> names;
  wchar_t* const block = GetEnvironmentStringsW();
  if (block == nullptr) return names;
  for (const wchar_t* entry = block; *entry != 0; entry += std::wstring_view(entry).size() + 1) {
    std::string name = os::narrow(entry);
    name.erase(std::min(name.find('='), name.size()));
    for (char& letter : name)
      letter = letter >= 'a' && letter <= 'z' ? static_cast<char>(letter - 'a' + 'A') : letter;
    names.push_back(std::move(name));
  }
  FreeEnvironmentStringsW(block);
  return names;
}

MachineCheck check_machine() {
  for (const wchar_t* name : {L"relan32.dll", L"relan64.dll"}) {
    if (GetFileAttributesW((os::folder_of(nullptr) + name).c_str()) == INVALID_FILE_ATTRIBUTES)
      return {"DLLs", false, os::narrow(name) + " is missing. Unpack all of relan into one folder."};
  }
  return {"DLLs", true, "both are beside relan.exe"};
}

os::SocketAddress advertised_address(const os::SocketAddress& listening) {
  if (!listening.is_unspecified()) return listening;
  os::SocketAddress best(Endpoint{kLoopback});
  if (const auto outgoing = reach::outgoing_address(AF_INET)) {
    best = os::SocketAddress(*outgoing);
  } else {
    for (const os::SocketAddress& own : os::resolve("", 0).addresses) {
      if (own.ipv4() && best.is_loopback()) best = own;
    }
  }
  best.set_port(listening.port());
  return best;
}

}  // namespace relan::cli
