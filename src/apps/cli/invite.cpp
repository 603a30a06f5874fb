#include "apps/cli/invite.h"

#include <algorithm>

#include "platform/os/random.h"

namespace relan::cli {

NewRoom make_room(bool plain) {
  if (!plain) {
    const auto secret = room::RoomSecret::generate(os::fill_random);
    return {secret.room_name(), secret};
  }
  // 100 random bits, as letters and digits that survive chat programs and being read aloud.
  constexpr std::string_view kAlphabet = "0123456789abcdefghjkmnpqrstvwxyz";
  std::string name;
  for (const uint8_t byte : os::random_bytes<20>()) name += kAlphabet[byte % kAlphabet.size()];
  return {name};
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
