#include "apps/cli/invite.h"

#include <algorithm>
#include <iostream>

#include "apps/launcher/common/messages.h"
#include "core/bytes/text.h"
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

std::string describe_reach(Reach reach, const std::string& own_ports) {
  const std::string use_a_relay = "use --relay with a relay that everyone can reach";
  switch (reach) {
    case Reach::kThisMachine:
      return "That address reaches this machine only. For others, " + use_a_relay + ".";
    case Reach::kThisLan:
      return "That address reaches this LAN only. For friends elsewhere, " + use_a_relay +
             (own_ports.empty() ? "." : ", or host without --lan, --plain and --no-direct.");
    case Reach::kAnyone: break;
  }
  return own_ports.empty() ? "That address reaches anyone."
                           : "That address reaches anyone, if your firewall lets " + own_ports + " in.";
}

void print_invite(const link::Invite& invite, const std::string& notes) {
  std::cerr << "relan: send this line to your friends, who add the game as in '-- GAME':\n\n    relan join " +
                   shell_quoted(invite.to_string()) + "\n\n";
  for (std::string_view rest = notes; !rest.empty();) launcher::print_notice(take_until(rest, '\n'));
}

std::string web_address(const link::Invite& invite) {
  constexpr std::string_view kPlainScheme = "ws";
  constexpr std::string_view kKeyedScheme = "relan";
  const std::string text = invite.to_string();
  if (!invite.secret) return "http" + text.substr(kPlainScheme.size());
  // The code stands where the URL has the room's name.
  const size_t code = invite.url.to_string().find(invite.secret->room_name()) - kPlainScheme.size();
  return "http" + text.substr(kKeyedScheme.size()).insert(code, "#");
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
