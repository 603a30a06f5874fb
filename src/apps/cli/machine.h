// What the commands ask of the machine, which Linux and Windows answer differently.
#pragma once

#include "platform/os/socket.h"

namespace relan::cli {

#ifdef _WIN32
inline constexpr bool kOffersInternet = false;
#else
inline constexpr bool kOffersInternet = true;
#endif

std::string login_name();
std::string default_shell();
// RELAN_TOKEN is no business of the game's.
void hide_token();

// For the doctor: whether a game could be started in a room.
struct MachineCheck {
  std::string_view stage;
  bool is_sound = false;
  std::string text;
};

MachineCheck check_machine();

// The address to give out for a listener: its own, or else the machine's that reaches furthest.
os::SocketAddress advertised_address(const os::SocketAddress& listening);

}  // namespace relan::cli
