#include "apps/cli/invite.h"

#include <algorithm>

#include "core/link/invite.h"
#include "platform/os/random.h"

namespace relan::cli {

NewRoom make_room(bool plain) {
  if (!plain) {
    const auto secret = room::RoomSecret::generate(os::fill_random);
    return {secret.room_name(), secret};
  }
  return {link::plain_room_name(os::random_bytes<link::kPlainNameRandomSize>())};
}

Reach reach_of(const os::SocketAddress& address) {
  if (address.is_loopback() || address.is_unspecified()) return Reach::kThisMachine;
  return address.is_public() ? Reach::kAnyone : Reach::kThisLan;
}

std::string shell_quoted(std::string_view word) {
  const auto plain = [](char c) {
    return is_letter(c) || is_digit(c) || std::string_view("-_./:").find(c) != std::string_view::npos;
  };
  if (!word.empty() && std::ranges::all_of(word, plain)) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) {
    // A backslash goes outside the quotes, because fish treats it as an escape even inside them.
    quoted += c == '\'' || c == '\\' ? std::string("'\\") + c + "'" : std::string(1, c);
  }
  return quoted + "'";
}

}  // namespace relan::cli
