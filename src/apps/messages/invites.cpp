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
  const std::string lower = to_lower(text);
  return lower.find("relan://") != std::string::npos || lower.find("relans://") != std::string::npos ||
         link::has_keyed_scheme(link::strip_pasted(text)) || link::contains_invite_key(text);
}

std::string printable_word(std::string_view text) {
  return contains_keyed_invite(text) ? "relan://..." : printable(text);
}

bool is_no_direct(std::string_view value) {
  value = ini_value(value);
  return !value.empty() && !list_contains("0,off,no,false", value);
}

}  // namespace relan::messages
