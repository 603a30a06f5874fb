#include "apps/messages/invites.h"

#include <algorithm>

#include "core/bytes/ini.h"
#include "core/bytes/text.h"

namespace relan::messages {

link::Url room_url(link::Url relay, std::string_view room) {
  const size_t query = std::min(relay.target.find('?'), relay.target.size());
  std::string path = relay.target.substr(0, query);
  if (!path.ends_with('/')) path += '/';
  relay.target = path + std::string(room) + relay.target.substr(query);
  relay.fragment.clear();
  return relay;
}

bool contains_keyed_invite(std::string_view text) {
  std::string words = to_lower(text);
  if (words.find("relan://") != std::string::npos || words.find("relans://") != std::string::npos)
    return true;
  std::ranges::replace_if(words, [](char c) { return !is_letter(c) && !is_digit(c) && c != '-'; }, ' ');
  for (std::string_view rest = words; !rest.empty();) {
    const std::string invite = std::string("relan://relay/").append(take_until(rest, ' '));
    if (std::holds_alternative<link::Invite>(link::parse_invite(invite))) return true;
  }
  return false;
}

std::string printable_word(std::string_view text) {
  return contains_keyed_invite(text) ? "relan://..." : printable(text);
}

bool is_no_direct(std::string_view value) {
  value = ini_value(value);
  return !value.empty() && !list_contains("0,off,no,false", value);
}

}  // namespace relan::messages
