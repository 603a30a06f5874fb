// Every switch value must parse within its limits, or produce a printable error that names the switch. A list
// of allowed host names must allow only the names in it.
#include "core/winsock/switches.h"

#include "core/link/permission.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::switches_fuzz {
namespace {

// The input is lines of KEY=VALUE.
std::string value_of(std::string_view input, std::string_view key) {
  while (!input.empty()) {
    std::string_view line = take_until(input, '\n');
    if (take_until(line, '=') == key) return std::string(line);
  }
  return {};
}

void body(ByteView input) {
  const std::string list = value_of(text_of(input), "ALLOW");
  const bool allowed = link::Permission(list, true).check("a.test") == link::Permission::Answer::kAllowed;
  check(!allowed || to_lower(list).find(".test") != std::string::npos);

  const auto settings = [&](std::string_view key) {
    return winsock::SwitchValue{"GAME_" + std::string(key), value_of(text_of(input), key)};
  };
  const auto read = winsock::read_switches(settings, "lobby");
  if (const auto* message = std::get_if<std::string>(&read))
    return check(is_printable(*message) && message->find("GAME_") != std::string::npos);
  const auto& switches = std::get<winsock::Switches>(read);
  check(switches.lansim <= 20 && switches.trace <= 2 && lan::is_valid_name(switches.name));
  check(switches.portmap.size() <= 256 && switches.aliases.size() <= 256);
  for (const auto& [from, to] : switches.portmap) check(from != 0 && to != 0);
  if (switches.invite) check(is_printable_ascii(switches.invite->url.target));
}

Bytes sample(Random& random) {
  std::string text;
  for (size_t i = random.between(1, 4); i > 0; --i) {
    text += random.pick({"URL=wss://relay.test/a b\n", "RELAY=ws://[::1]:9000\nROOM=r\n", "NAME= 'alice' \n",
                         "URL=relan join 'relan://relay.test/040020g30g2gc1r81450p30d1r7vsdzdtp4pcd'\n",
                         "OFFLINE=yes\n", "PORTMAP=3074=3174, 50001=50101\n", "ADAPTER_IP=10.77.0.2\n",
                         "LANSIM=20\n", "NETTRACE=2\n", "NETDROP=0\n",
                         "ALIAS=lobby.test=alice,b.test=10.0.0.1\n", "ALLOW=b.test, *.Test., [::1]\n"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("switches", body, sample);

}  // namespace
}  // namespace relan::fuzz::switches_fuzz
