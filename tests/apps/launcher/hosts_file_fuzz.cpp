// Checks that no alias, player's name, machine name or system file can corrupt the game's hosts or
// nsswitch.conf.
#include <algorithm>

#include "apps/launcher/linux/hosts_file.h"
#include "apps/launcher/linux/private_files.h"
#include "core/bytes/text.h"
#include "core/lan/profile.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::hosts_file_fuzz {
namespace {

// The input has three NUL-separated parts: an alias, the machine's name, and the contents of a system file.
// The last part also supplies a player's name.
void body(ByteView input) {
  std::string_view rest = text_of(input);
  const auto alias = lan::parse_alias(take_until(rest, '\0'));
  launcher::HostsFile hosts{.machine_name = std::string(take_until(rest, '\0')),
                            .own_address = ipv4(10, 0, 0, 1)};
  std::string member = "alice";
  if (const auto* parsed = std::get_if<lan::Alias>(&alias)) {
    hosts.aliases = {*parsed};
    member = parsed->member;
  }
  const std::string alone = hosts.text();
  hosts.members[ipv4(10, 0, 0, 254)] = {member, lan::make_display_name(rest) + "-254"};
  const std::string ours = hosts.text();
  check(ours.size() == alone.size() && ours.find('#') == std::string::npos);
  for (std::string_view lines = ours; !lines.empty();) {
    std::string_view line = trim(take_until(lines, '\n'));
    check(is_printable(line));
    if (!line.starts_with("10.0.0.")) {
      check(line.empty() || line.ends_with(" localhost") || line.starts_with("::1 "));
      continue;
    }
    const std::string_view address = take_until(line, ' ');
    check(!line.empty() && std::ranges::count(trim(line), ' ') <= (address == "10.0.0.254" ? 2 : 0));
  }

  hosts.machine_entries = rest;
  check(hosts.text().starts_with(ours));
  const std::string lookups = "\n" + launcher::with_local_host_lookups(rest);
  check(lookups.substr(lookups.find("\nhosts")) == "\nhosts: files dns\n");
}

Bytes sample(Random& random) {
  std::string text = random.pick({"lobby.example.com=alice", "desk=Bob", "a=b=c", "10.0.0.1=x"});
  text.append(1, '\0').append(random.pick({"desk", "desk.home.arpa", "alice", "localhost"})).append(1, '\0');
  for (size_t i = random.below(5); i > 0; --i) {
    text += random.pick({"127.0.1.1\tdesk # me\r\n", "192.0.2.1 nas\n", "hosts: mdns4 dns\n", "passwd: files",
                         "J\u00F6rg\n"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("hosts_file", body, sample);

}  // namespace
}  // namespace relan::fuzz::hosts_file_fuzz
