#include "core/lan/profile.h"

#include <algorithm>

#include "core/bytes/text.h"
#include "core/lan/directory.h"
#include "core/lan/names.h"

namespace relan::lan {
namespace {

static_assert(3 + Profile::kMaxDisplayName + kMaxNameLength +
                  Profile::kMaxPrograms * (1 + Profile::kMaxProgramName) <=
              kMaxProfileSize);

bool is_beyond_ascii(char c) { return static_cast<uint8_t>(c) >= 0x80; }

// Returns the printable characters of `text`, as far as they fit in `max` bytes.
std::string keep_printable(std::string_view text, size_t max) {
  std::string kept;
  while (!text.empty()) {
    const size_t size = printable_size(text);
    if (kept.size() + size > max) break;
    kept.append(text.substr(0, size));
    text.remove_prefix(std::max<size_t>(size, 1));
  }
  return kept;
}

void append_field(std::string& bytes, std::string_view field) {
  bytes.append(1, static_cast<char>(field.size())).append(field);
}

// Returns the display name that a member claims, with the number that a rename gave to its host name.
std::string claimed_display_name(std::string_view profile_bytes, const std::string& host_name) {
  const Profile profile = parse_profile(profile_bytes);
  if (profile.display_name.empty() || host_name.empty()) return host_name;
  const size_t number = host_name.rfind('-');
  const bool is_numbered = host_name != profile.wanted_name && number != std::string::npos &&
                           parse_decimal(std::string_view(host_name).substr(number + 1), UINT8_MAX);
  return is_numbered ? profile.display_name + host_name.substr(number) : profile.display_name;
}

}  // namespace

bool is_display_name(std::string_view name) {
  return std::ranges::any_of(name, is_beyond_ascii) && make_display_name(name) == name;
}

std::string make_display_name(std::string_view text) {
  std::string name;
  for (const char c : keep_printable(text, Profile::kMaxDisplayName)) {
    if (is_beyond_ascii(c) || is_letter(c) || is_digit(c) || ((c == '-' || c == '_') && !name.empty())) {
      name += c;
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  while (name.ends_with('-')) name.pop_back();
  return name;
}

std::string encode_profile(const Profile& profile) {
  const bool has_name = is_display_name(profile.display_name) && is_valid_name(profile.wanted_name);
  std::string bytes;
  append_field(bytes, has_name ? profile.display_name : "");
  append_field(bytes, has_name ? profile.wanted_name : "");
  std::vector<std::string> programs;
  for (const std::string& program : profile.running) {
    std::string name = keep_printable(program, Profile::kMaxProgramName);
    if (!name.empty() && programs.size() < Profile::kMaxPrograms) programs.push_back(std::move(name));
  }
  bytes += static_cast<char>(programs.size());
  for (const std::string& program : programs) append_field(bytes, program);
  return bytes;
}

Profile parse_profile(std::string_view bytes) {
  // Later versions keep these fields and may append more.
  Reader reader(bytes_of(bytes));
  const auto field = [&] { return text_of(reader.bytes(reader.u8())); };
  const std::string_view display_name = field();
  const std::string_view wanted_name = field();
  Profile profile;
  if (is_display_name(display_name) && is_valid_name(wanted_name))
    profile = {std::string(display_name), std::string(wanted_name)};
  for (size_t left = reader.u8(); left > 0; --left) {
    std::string program = keep_printable(field(), Profile::kMaxProgramName);
    if (!program.empty() && profile.running.size() < Profile::kMaxPrograms)
      profile.running.push_back(std::move(program));
  }
  return reader.ok() ? profile : Profile();
}

// Members with the same display name normally have different numbers. Those that do not are ranked by the
// time of joining. The order of the members that joined before us is unknown, so none of those gets the name.
ShownNames::ShownNames(const Directory& directory)
    : own(claimed_display_name(directory.profile(), directory.name())) {
  using Rank = std::pair<int, Time>;
  const auto rank_of = [](const Directory::Entry& entry) {
    return entry.was_here ? Rank(0, Time()) : Rank(2, entry.since);
  };
  const Rank own_rank(1, Time());
  std::map<std::string, std::vector<Rank>> claims{{to_lower(own), {own_rank}}};
  for (const auto& [index, entry] : directory.entries()) {
    peers[index] = claimed_display_name(entry.profile, entry.name);
    claims[to_lower(peers[index])].push_back(rank_of(entry));
  }
  const auto is_first = [&](const std::string& name, const Rank& rank) {
    return std::ranges::count_if(claims[to_lower(name)], [&](const Rank& other) { return other <= rank; }) ==
           1;
  };
  if (!is_first(own, own_rank)) own = directory.name();
  for (const auto& [index, entry] : directory.entries()) {
    if (!is_first(peers[index], rank_of(entry))) peers[index] = entry.name;
  }
}

MemberChanged NoticeNames::with_shown_name(MemberChanged change, const Directory& directory) {
  const room::Index index = index_of(change.address).value();
  const auto entry = directory.entries().find(index);
  if (change.what == MemberChanged::What::kLeft) {
    if (const auto known = names_.extract(change.address)) change.name = known.mapped();
  } else if (entry != directory.entries().end() &&
             !parse_profile(entry->second.profile).display_name.empty()) {
    change.name = names_[change.address] = ShownNames(directory).peers.at(index);
  } else {
    names_.erase(change.address);
  }
  return change;
}

}  // namespace relan::lan
