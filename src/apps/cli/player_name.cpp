#include "apps/cli/player_name.h"

#include "apps/cli/arguments.h"
#include "apps/cli/machine.h"
#include "apps/cli/unicode.h"
#include "core/bytes/text.h"
#include "core/crypto/crypto.h"
#include "core/lan/names.h"
#include "core/lan/profile.h"

namespace relan::cli {
namespace {

// If letters are lost, a hash of the name takes their place. Different names then get different host names,
// whoever joins first.
std::string host_name_for(const std::string& display_name) {
  constexpr size_t kHashBytes = 2;
  const std::string ascii = transliterate(display_name);
  std::string name = lan::make_valid_name(ascii);
  if (ascii.find('?') == std::string::npos && name != lan::make_valid_name("")) return name;
  const crypto::Digest digest = crypto::hash({bytes_of(display_name)});
  const std::string suffix = "-" + to_hex(ByteView(digest).first(kHashBytes));
  return name.substr(0, lan::kMaxNameLength - suffix.size()) + suffix;
}

}  // namespace

PlayerName similar_name(const std::string& text) {
  const std::string kept = lan::make_display_name(text);
  return parse_player_name(kept).value_or(PlayerName{lan::make_valid_name(kept)});
}

std::optional<PlayerName> parse_player_name(const std::string& text) {
  if (lan::is_valid_name(text)) return PlayerName{text};
  if (!is_utf8(bytes_of(text))) return std::nullopt;
  const std::string composed = compose(text);
  if (!lan::is_display_name(composed)) return std::nullopt;
  return PlayerName{host_name_for(composed), composed};
}

PlayerName choose_player_name(const std::optional<std::string>& given) {
  if (!given) return similar_name(login_name());
  if (const auto name = parse_player_name(*given)) return *name;
  const PlayerName similar = similar_name(*given);
  throw UsageError(
      "'" + printable(*given) + "' cannot be a name. A name has up to " +
      std::to_string(lan::kMaxNameLength) +
      " letters, digits, '-' and '_', or fewer in some scripts, and is not a number or localhost. "
      "Try --name " +
      similar.typed());
}

}  // namespace relan::cli
