#include "apps/launcher/linux/desktop_services.h"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

constexpr uint16_t kPulsePort = 4713;

constexpr std::array kServiceVariables{"DISPLAY", "DBUS_SESSION_BUS_ADDRESS", "DBUS_SYSTEM_BUS_ADDRESS",
                                       "PULSE_SERVER"};

std::string_view lookup(const DesktopVariables& variables, std::string_view name) {
  const auto found = variables.find(name);
  return found == variables.end() ? std::string_view() : found->second;
}

bool names_loopback(std::string_view host) {
  return list_contains("localhost,127.0.0.1,::1,[::1],ip6-localhost", host);
}

// Returns zero for anything but a port.
uint16_t port_in(std::string_view text) {
  return static_cast<uint16_t>(parse_decimal(text, UINT16_MAX).value_or(0));
}

// Returns the unescaped value of `key` in one D-Bus address, which is TRANSPORT:KEY=VALUE,KEY=VALUE.
std::string bus_address_value(std::string_view address, std::string_view key) {
  take_until(address, ':');
  while (!address.empty()) {
    std::string_view escaped = take_until(address, ',');
    if (take_until(escaped, '=') != key) continue;
    std::string value;
    while (!escaped.empty()) {
      value += take_until(escaped, '%');
      std::array<uint8_t, 1> byte{};
      if (!parse_hex(to_lower(escaped.substr(0, 2)), byte)) continue;
      value += static_cast<char>(byte[0]);
      escaped.remove_prefix(2);
    }
    return value;
  }
  return {};
}

void add_display(std::vector<LocalService>& services, std::string_view text) {
  const auto display = parse_display(text);
  if (!display) return;
  LocalService service{.description = "your display"};
  if (display->place == XDisplay::Place::kUnixSocket) {
    service.abstract_name = service.socket_file = "/tmp/.X11-unix/X" + std::to_string(display->number);
  } else {
    service.port = static_cast<uint16_t>(kFirstDisplayPort + display->number);
    service.host = display->host;
  }
  services.push_back(std::move(service));
}

void add_session_bus(std::vector<LocalService>& services, std::string_view addresses) {
  while (!addresses.empty()) {
    const std::string_view address = take_until(addresses, ';');
    LocalService service{.description = "your desktop's session bus"};
    const std::string host = bus_address_value(address, "host");
    if (address.starts_with("unix:")) {
      service.abstract_name = bus_address_value(address, "abstract");
    } else if (host.empty() || names_loopback(host)) {
      service.port = port_in(bus_address_value(address, "port"));
    }
    if (service.port != 0 || !service.abstract_name.empty()) services.push_back(std::move(service));
  }
}

// Parses PULSE_SERVER, a list of [{MACHINE}][unix:]PATH and [{MACHINE}][tcp:]HOST[:PORT]. A socket file has
// the port zero.
std::vector<LocalService> sound_servers(std::string_view list) {
  std::vector<LocalService> servers;
  while (!list.empty()) {
    std::string_view entry = take_until(list, ' ');
    if (entry.starts_with('{')) take_until(entry, '}');
    if (entry.empty()) continue;
    LocalService& server = servers.emplace_back(LocalService{.description = "your sound server"});
    if (entry.starts_with('/') || entry.starts_with("unix:")) continue;
    if (list_contains("tcp,tcp4,tcp6", entry.substr(0, entry.find(':')))) take_until(entry, ':');
    const bool has_brackets = entry.starts_with('[');
    const std::string_view host = has_brackets ? take_until(entry, ']').substr(1) : take_until(entry, ':');
    if (has_brackets) take_until(entry, ':');
    server.port = entry.empty() ? kPulsePort : port_in(entry);
    if (!names_loopback(host)) server.host = host;
  }
  return servers;
}

}  // namespace

DesktopVariables desktop_variables() {
  DesktopVariables variables;
  const auto add = [&](const char* name) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  };
  std::ranges::for_each(kSteamVariables, add);
  std::ranges::for_each(kSteamAddressVariables, add);
  std::ranges::for_each(kServiceVariables, add);
  return variables;
}

std::optional<XDisplay> parse_display(std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos || text.starts_with('/')) return std::nullopt;
  std::string_view host = text.substr(0, colon);
  const std::string_view rest = text.substr(colon + 1);
  const std::string_view digits = rest.substr(0, rest.find('.'));
  const auto number = parse_decimal(digits, UINT16_MAX - kFirstDisplayPort);
  if (!number) return std::nullopt;

  XDisplay display{.number = static_cast<uint16_t>(*number),
                   .screen = std::string(rest.substr(digits.size()))};
  const std::string_view protocol = host.find('/') == std::string_view::npos ? "" : take_until(host, '/');
  if (protocol == "unix" || host == "unix" || (host.empty() && protocol.empty())) return display;
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const bool is_here = host.empty() || names_loopback(host);
  display.place = is_here ? XDisplay::Place::kLoopback : XDisplay::Place::kOtherHost;
  if (!is_here) display.host = host;
  return display;
}

std::vector<uint16_t> steam_ports(const DesktopVariables& variables) {
  return steam_ports([&](const char* name) { return std::string(lookup(variables, name)); });
}

std::vector<LocalService> desktop_services(const DesktopVariables& variables) {
  std::vector<LocalService> services;
  for (const uint16_t port : steam_ports(variables))
    services.push_back({.description = "Steam's client", .port = port});
  add_display(services, lookup(variables, "DISPLAY"));
  add_session_bus(services, lookup(variables, "DBUS_SESSION_BUS_ADDRESS"));
  for (LocalService& server : sound_servers(lookup(variables, "PULSE_SERVER"))) {
    if (server.port != 0 && server.host.empty()) services.push_back(std::move(server));
  }
  return services;
}

std::optional<std::string> remote_sound_server(const DesktopVariables& variables) {
  const std::vector<LocalService> servers = sound_servers(lookup(variables, "PULSE_SERVER"));
  const auto is_here = [](const LocalService& server) { return server.host.empty(); };
  if (servers.empty() || std::ranges::any_of(servers, is_here)) return std::nullopt;
  return servers.front().host;
}

std::string system_bus_path(const DesktopVariables& variables) {
  std::string_view addresses = lookup(variables, "DBUS_SYSTEM_BUS_ADDRESS");
  if (addresses.empty()) return "/var/run/dbus/system_bus_socket";
  return bus_address_value(take_until(addresses, ';'), "path");
}

}  // namespace relan::launcher
