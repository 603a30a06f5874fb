#include "apps/launcher/common/steam.h"

#include <algorithm>
#include <cstdlib>

#include "apps/launcher/common/program_name.h"
#include "core/bytes/text.h"

namespace relan::launcher {

std::string own_variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

bool is_started_by_steam(const ReadVariable& read) {
  return std::ranges::any_of(kSteamVariables, [&](const char* name) { return !read(name).empty(); });
}

std::vector<uint16_t> steam_ports(const ReadVariable& read) {
  if (!is_started_by_steam(read)) return {};
  std::vector<uint16_t> ports{kSteamPort};
  for (const char* name : kSteamAddressVariables) {
    const std::string value = read(name);
    std::string_view address = value;
    if (!list_contains("localhost,127.0.0.1", take_until(address, ':'))) continue;
    const auto port = static_cast<uint16_t>(parse_decimal(address, UINT16_MAX).value_or(0));
    if (port != 0 && std::ranges::count(ports, port) == 0) ports.push_back(port);
  }
  return ports;
}

std::optional<std::string> requested_steam_game(std::string_view command_line) {
  constexpr std::string_view kDigits = "0123456789";
  const std::string line = to_lower(command_line);
  const size_t request = std::min(line.find("steam://run"), line.find("-applaunch"));
  if (request == std::string::npos) return std::nullopt;
  const std::string rest = line.substr(std::min(line.find_first_of(kDigits, request), line.size()));
  return rest.substr(0, rest.find_first_not_of(kDigits));
}

std::string listed_name(const std::vector<std::string>& command) {
  const auto app = parse_decimal(own_variable("SteamAppId"), UINT32_MAX).value_or(0);
  return app > 0 ? std::string(kSteamProgram) + std::to_string(app) : program_name(command);
}

}  // namespace relan::launcher
