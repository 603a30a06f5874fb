#include "apps/launcher/linux/game_environment.h"

#include <cstdlib>

#include "apps/launcher/linux/system_bus.h"
#include "apps/launcher/linux/x_authority.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// Writes the cookies of a display on another host, and returns the file's path. Returns an empty string if
// the display has no cookie under that host's address.
std::string save_display_cookies(const XDisplay& display) {
  std::vector<std::array<uint8_t, 16>> addresses;
  for (const os::SocketAddress& address : os::resolve(display.host, 0).addresses)
    addresses.push_back(address.bytes());
  const std::string cookies = cookies_for_any_host(read_x_authority(), addresses, display.number);
  return cookies.empty() ? ""
                         : store_x_authority(cookies, display.host + ":" + std::to_string(display.number));
}

// The game cannot reach another host, so it gets the display on its loopback, from where relan forwards it.
void move_display_to_loopback(const XDisplay& display) {
  if (const std::string cookies = save_display_cookies(display); !cookies.empty())
    setenv("XAUTHORITY", cookies.c_str(), 1);
  setenv("DISPLAY", ("127.0.0.1:" + std::to_string(display.number) + display.screen).c_str(), 1);
}

}  // namespace

DesktopVariables adapt_environment_to_desktop() {
  DesktopVariables before = desktop_variables();
  if (const auto text = before.find("DISPLAY"); text != before.end()) {
    const auto display = parse_display(text->second);
    if (display && display->place == XDisplay::Place::kOtherHost) move_display_to_loopback(*display);
  }
  // Another address would lead past the room's system bus, to the machine's Avahi.
  if (before.contains("DBUS_SYSTEM_BUS_ADDRESS"))
    setenv("DBUS_SYSTEM_BUS_ADDRESS", room_bus_address().c_str(), 1);

  // With these, SDL 2 and 3 watch /dev for new pads. An older libudev ignores relan's copies of udev's
  // notices (device_notices.h).
  setenv("SDL_JOYSTICK_DISABLE_UDEV", "1", 0);
  setenv("SDL_HIDAPI_JOYSTICK_DISABLE_UDEV", "1", 0);
  setenv("SDL_HIDAPI_UDEV", "0", 0);
  // An AppImage mounts itself with fusermount, which is setuid, and so fails in a user namespace.
  setenv("APPIMAGE_EXTRACT_AND_RUN", "1", 0);
  return before;
}

}  // namespace relan::launcher
