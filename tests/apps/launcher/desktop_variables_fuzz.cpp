// Checks the readers of the desktop's environment variables and of the X authority file.
#include "apps/launcher/linux/desktop_services.h"
#include "apps/launcher/linux/x_authority.h"
#include "core/bytes/text.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::desktop_variables_fuzz {
namespace {

// The input is a variable's value, a NUL, and an X authority file.
void body(ByteView input) {
  std::string_view file = text_of(input);
  const std::string value(take_until(file, '\0'));
  launcher::DesktopVariables variables;
  for (const char* name :
       {"DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS", "PULSE_SERVER", "Steam3Master"})
    variables[name] = value;
  for (const launcher::LocalService& service : launcher::desktop_services(variables)) {
    check((service.port == 0) != service.abstract_name.empty());
    check(service.host.empty() || service.description == "your display");
  }
  check(launcher::steam_ports(variables).empty() == value.empty());
  check(launcher::requested_steam_game("steam://run/70/" + value) == "70");
  check(launcher::requested_steam_game(value).value_or("").find_first_not_of("0123456789") ==
        std::string::npos);
  check(launcher::remote_sound_server(variables) != "");
  check(value.empty() || launcher::system_bus_path(variables).size() < value.size());

  const std::array<uint8_t, 16> host{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, 192, 0, 2, 7};
  const std::string cookies = launcher::cookies_for_any_host(file, {host}, 1);
  check(cookies.size() <= file.size() && (cookies.empty() || cookies.starts_with("\xff\xff")));
  check(launcher::cookies_for_any_host(file, {}, 1).empty());
}

Bytes sample(Random& random) {
  using namespace std::string_literals;
  std::string text = random.pick({":0", "localhost:10.0", "tcp/[2001:db8::1]:1",
                                  "unix:abstract=/tmp/a%2Cb,guid=1;tcp:port=7", "unix:path=/run/bus",
                                  "{desk}unix:/run/pulse tcp6:[::1]:4714 nas", "127.0.0.1:57344"});
  text += '\0';
  for (size_t i = random.below(3); i > 0; --i) text += "\0\0\0\4\xc0\0\2\7\0\0011\0\3MIT\0\2ab"s;
  return test::copy(bytes_of(text));
}

const Target kTarget("desktop_variables", body, sample);

}  // namespace
}  // namespace relan::fuzz::desktop_variables_fuzz
