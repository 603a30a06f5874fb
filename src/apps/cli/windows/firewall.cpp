#include "apps/cli/firewall.h"

#include "platform/os/win32.h"
// Needs the Windows headers above.
#include <netfw.h>

namespace relan::cli {
namespace {

// IsPortAllowed() weighs the rules for programs and for ports, the active profile, and whether the firewall
// is on.
FirewallAccess ask_about_port(INetFwMgr& firewall, NET_FW_IP_PROTOCOL protocol, uint16_t port) {
  const std::unique_ptr<wchar_t, decltype(&SysFreeString)> program(
      SysAllocString(os::file_of(nullptr).c_str()), SysFreeString);
  VARIANT allowed{};
  VARIANT restricted{};
  const HRESULT result = firewall.IsPortAllowed(program.get(), NET_FW_IP_VERSION_ANY, port, nullptr, protocol,
                                                &allowed, &restricted);
  if (result != S_OK || allowed.vt != VT_BOOL) return FirewallAccess::kUnknown;
  if (allowed.boolVal == VARIANT_FALSE) return FirewallAccess::kBlocked;
  return restricted.vt == VT_BOOL && restricted.boolVal != VARIANT_FALSE ? FirewallAccess::kRestricted
                                                                         : FirewallAccess::kAllowed;
}

}  // namespace

FirewallState ask_firewall(uint16_t tcp_port, std::optional<uint16_t> udp_port) {
  const HRESULT started = CoInitializeEx(nullptr, COINIT_MULTITHREADED);
  FirewallState state;
  if (INetFwMgr* firewall = nullptr;
      CoCreateInstance(__uuidof(NetFwMgr), nullptr, CLSCTX_INPROC_SERVER, __uuidof(INetFwMgr),
                       reinterpret_cast<void**>(&firewall)) == S_OK) {
    state.tcp = ask_about_port(*firewall, NET_FW_IP_PROTOCOL_TCP, tcp_port);
    if (udp_port) state.udp = ask_about_port(*firewall, NET_FW_IP_PROTOCOL_UDP, *udp_port);
    firewall->Release();
  }
  if (SUCCEEDED(started)) CoUninitialize();
  return state;
}

}  // namespace relan::cli
