#include "apps/launcher/linux/game_environment.h"

#include <algorithm>
#include <cstdlib>

#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/private_folder.h"
#include "apps/launcher/linux/system_bus.h"
#include "core/bytes/reader.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

// Writes the cookies of a display on another host, and returns the file's path. Returns an empty string if
// the display has no cookie under that host's address.
std::string save_display_cookies(const XDisplay& display) {
  std::vector<std::array<uint8_t, 16>> addresses;
  for (const os::SocketAddress& address : os::resolve(display.host, 0).addresses)
    addresses.push_back(address.bytes());
  const char* named = std::getenv("XAUTHORITY");
  const char* home = std::getenv("HOME");
  const std::string source = named != nullptr ? named : std::string(home != nullptr ? home : "") + "/.Xauthority";
  const std::string cookies = cookies_for_any_host(read_file(source), addresses, display.number);
  const std::filesystem::path folder = cookies.empty() ? "" : private_folder();
  if (folder.empty()) return {};
  std::string path = folder / ("display-" + to_hex(addresses.front()) + "-" + std::to_string(display.number));
  std::string unready = path + ".XXXXXX";  // another room's game may be reading the file
  const os::Fd file(mkostemp(unready.data(), O_CLOEXEC));
  if (!file) return {};
  if (write(file.get(), cookies.data(), cookies.size()) == std::ssize(cookies) &&
      rename(unready.c_str(), path.c_str()) == 0)
    return path;
  unlink(unready.c_str());
  return {};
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

// An entry is a 16-bit family and four fields, each with a 16-bit length: the host's address, the display's
// number, the method and the secret.
std::string cookies_for_any_host(std::string_view file, const std::vector<std::array<uint8_t, 16>>& addresses,
                                 uint16_t display) {
  constexpr uint16_t kInternet = 0;
  constexpr uint16_t kInternet6 = 6;
  constexpr std::string_view kAnyHost("\xff\xff\0\0", 4);  // the wildcard family, and an empty address
  constexpr std::string_view kMappedPrefix("\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
  std::string cookies;
  Reader reader(bytes_of(file));
  const auto field = [&] { return text_of(reader.bytes(reader.u16())); };
  while (reader.remaining() > 0) {
    const uint16_t family = reader.u16();
    const std::string address = std::string(family == kInternet ? kMappedPrefix : "").append(field());
    const std::string_view rest = file.substr(file.size() - reader.remaining());
    const std::string_view number = field();
    field();
    field();
    const bool is_host =
        (family == kInternet || family == kInternet6) &&
        std::ranges::any_of(addresses, [&](const auto& wanted) { return text_of(wanted) == address; });
    if (reader.ok() && is_host && (number.empty() || number == std::to_string(display)))
      cookies.append(kAnyHost).append(rest.substr(0, rest.size() - reader.remaining()));
  }
  return cookies;
}

}  // namespace relan::launcher
