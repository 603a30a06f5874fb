#include "apps/cli/changed_dashes.h"

#include <algorithm>

#include "apps/launcher/common/messages.h"
#include "apps/messages/invites.h"
#include "core/bytes/dashes.h"

namespace relan::cli {

std::variant<link::Invite, std::string> parse_pasted_invite(const std::string& text) {
  const std::string hyphenated = restore_hyphens(text);
  auto parsed = link::parse_invite(hyphenated);
  if (std::holds_alternative<link::Invite>(parsed)) return parsed;
  // A keyed invite's checksum shows which guess is right. In a plain invite, a wrong guess would lead to
  // another relay or room.
  for (const char* dashes : {"-", "--"}) {
    auto guess = link::parse_invite(replace_long_dashes(hyphenated, dashes));
    if (const auto* invite = std::get_if<link::Invite>(&guess); invite != nullptr && invite->secret)
      return guess;
  }
  return blame_long_dash(link::strip_pasted(text), std::get<std::string>(parsed));
}

std::string blame_long_dash(const std::string& text, const std::string& reason) {
  if (replace_long_dashes(text, "") == text) return reason;
  return "it has a long dash, which chat programs put in place of - or --. Type the short dashes again";
}

// The message omits the option's value, which may be a secret.
void warn_of_changed_dashes(const std::vector<std::string>& command) {
  const auto word =
      std::ranges::find_if(command, [](const std::string& one) { return restore_option(one).has_value(); });
  if (word == command.end()) return;
  launcher::print_notice("warning: the game's option '" +
                         messages::printable_word(word->substr(0, word->find('='))) +
                         "' has a dash that a chat program may have changed. If the game refuses the option, "
                         "type its dashes again.");
}

}  // namespace relan::cli
