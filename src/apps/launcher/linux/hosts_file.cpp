#include "apps/launcher/linux/hosts_file.h"

#include <algorithm>

#include "core/lan/addresses.h"
#include "core/lan/profile.h"

namespace relan::launcher {
namespace {

constexpr size_t kAddressWidth = std::string_view("10.0.0.254 ").size();
// The host name, the same with ".local", and a display name with its number.
constexpr size_t kMemberNamesWidth = 2 * (lan::kMaxNameLength + 1) + lan::kLocalDomain.size() +
                                     lan::Profile::kMaxDisplayName + std::string_view("-254").size();

// An empty `name` produces a blank line of the same size.
void add_line(std::string& text, Ipv4 address, std::string_view name, size_t name_width) {
  std::string line = name.empty() ? "" : to_string(address);
  line.resize(kAddressWidth, ' ');
  line.append(name).resize(kAddressWidth + name_width, ' ');
  text.append(line).append("\n");
}

// Returns the machine's name, with and without its domain.
std::vector<std::string_view> own_names(std::string_view machine_name) {
  std::vector<std::string_view> names{machine_name};
  const std::string_view label = take_until(machine_name, '.');
  if (label != names.front()) names.push_back(label);
  std::erase_if(names, [](std::string_view name) {
    return !lan::is_host_name(name) || equals_ignoring_case(name, "localhost");
  });
  return names;
}

bool contains(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::any_of(names,
                             [&](std::string_view other) { return equals_ignoring_case(name, other); });
}

// Returns a member's names. The first is the canonical name, which a reverse lookup returns.
std::vector<std::string> names_of(const HostsFile::Member& member) {
  std::vector<std::string> names{member.host_name, member.host_name + std::string(lan::kLocalDomain)};
  if (!member.shown_name.empty() && member.shown_name != member.host_name) names.push_back(member.shown_name);
  return names;
}

// With "multi on" in host.conf, a lookup returns the address of every matching line, so the names in `taken`
// are removed. They are replaced by spaces, to keep the offsets of later lines.
void add_machine_entries(std::string& text, std::string entries, const std::vector<std::string>& taken) {
  std::ranges::replace_if(entries, [](char c) { return c == '\t' || c == '\r'; }, ' ');
  for (std::string_view rest = entries; !rest.empty();) {
    std::string_view line = take_until(rest, '\n');
    line = trim(take_until(line, '#'));
    const std::string_view address = take_until(line, ' ');
    std::string names;
    while (!line.empty()) {
      const std::string_view name = take_until(line, ' ');
      names.append(" ").append(contains(taken, name) ? std::string(name.size(), ' ') : std::string(name));
    }
    if (!names.empty()) text.append(address).append(names).append("\n");
  }
}

}  // namespace

std::string HostsFile::text() const {
  std::string text = "127.0.0.1 localhost\n::1 localhost ip6-localhost ip6-loopback\n";
  std::vector<std::string> redirected;
  redirected.reserve(aliases.size());
  for (const lan::Alias& alias : aliases) redirected.push_back(alias.host);
  std::vector<std::string> taken = redirected;
  taken.emplace_back("localhost");

  // Members come first, because a reverse lookup uses the first line that matches.
  for (Ipv4 address = lan::address_of(0); address != lan::kSubnetBroadcast; ++address.value) {
    std::string line;
    if (const auto member = members.find(address); member != members.end()) {
      for (const std::string& name : names_of(member->second)) {
        if (contains(redirected, name)) continue;
        line.append(line.empty() ? "" : " ").append(name);
        taken.push_back(name);
      }
    }
    add_line(text, address, line, kMemberNamesWidth);
  }
  for (const lan::Alias& alias : aliases) {
    const auto member = std::ranges::find_if(members, [&](const auto& entry) {
      return equals_ignoring_case(entry.second.host_name, alias.member);
    });
    const bool present = member != members.end();
    add_line(text, present ? member->first : Ipv4{}, present ? alias.host : "", alias.host.size());
  }
  for (const std::string_view name : own_names(machine_name)) {
    add_line(text, own_address, contains(taken, name) ? "" : name, name.size());
    taken.emplace_back(name);
  }
  add_machine_entries(text, machine_entries, taken);
  return text;
}

}  // namespace relan::launcher
