#include "apps/ui/settings.h"

#include "apps/cli/player.h"
#include "apps/ui/stored_file.h"

namespace relan::ui {
namespace {

cli::Words split_ports(std::string text) {
  std::ranges::replace(text, ',', ' ');
  cli::Words ports;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string port(take_until(rest, ' '));
    if (!port.empty())
      ports.push_back(std::to_string(cli::parse_count("the list of ports", port, {1, UINT16_MAX})));
  }
  return ports;
}

}  // namespace

Settings Settings::from_json(const boost::json::value& object) {
  const Fields fields(object, "version,name,relay,lan_only,no_direct,internet,local_ports,links,dosbox");
  Settings settings;
  settings.name = trim(fields.text("name"));
  if (!settings.name.empty()) settings.name = cli::similar_name(settings.name).typed();
  settings.relay = trim(fields.text("relay"));
  if (!settings.relay.empty()) cli::parse_relay_url(link::from_web_address(settings.relay));
  settings.lan_only = fields.flag("lan_only");
  if (settings.lan_only && !settings.relay.empty())
    throw std::runtime_error("a room cannot be on a relay and for this LAN only. Choose one of the two");
  settings.no_direct = fields.flag("no_direct");
  settings.internet = fields.flag("internet");
  settings.local_ports = fields.text("local_ports");
  split_ports(settings.local_ports);
  settings.links = fields.flag("links", /*missing=*/true);
  settings.dosbox = trim(fields.text("dosbox"));
  return settings;
}

boost::json::object Settings::to_json() const {
  return {{"name", name},           {"relay", relay},       {"lan_only", lan_only},
          {"no_direct", no_direct}, {"internet", internet}, {"local_ports", local_ports},
          {"links", links},         {"dosbox", dosbox}};
}

cli::Words Settings::options(bool makes_room) const {
  cli::Words words;
  if (!name.empty()) words.push_back("--name=" + name);
  if (makes_room && !relay.empty()) words.push_back("--relay=" + relay);
  if (makes_room && lan_only) words.emplace_back("--lan");
  if (no_direct) words.emplace_back("--no-direct");
  if (internet) words.emplace_back("--internet");
  for (const std::string& port : split_ports(local_ports)) words.push_back("--allow-local=" + port);
  return words;
}

}  // namespace relan::ui
