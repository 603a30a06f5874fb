// An invite must survive a round trip through text, and its code must reach neither the URL nor a message.
#include "core/link/invite.h"

#include "core/room/join_request.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::invite_fuzz {
namespace {

void body(ByteView input) {
  const std::string shown = link::printable_invite(text_of(input));
  check(is_printable(shown));
  const auto parsed = link::parse_invite(text_of(input));
  const auto* invite = std::get_if<link::Invite>(&parsed);
  if (invite == nullptr) return check(is_printable(std::get<std::string>(parsed)));
  check(invite->secret.has_value() == link::has_keyed_scheme(link::strip_pasted(text_of(input))));
  const std::string text = invite->to_string();
  const auto again = std::get<link::Invite>(link::parse_invite(text));
  check(again.url == invite->url && again.addresses == invite->addresses && again.to_string() == text);
  if (!invite->secret) return;
  check(room::key_of_room(room::parse_request(invite->url.target).room) ==
        invite->secret->signing_key().public_key());
  const link::Invite bare{{.host = "h", .port = 80, .target = "/" + invite->secret->room_name()},
                          invite->secret};
  const std::string secret_part = bare.to_string().substr(std::string_view("relan://h/").size(), 24);
  check(to_lower(shown).find(secret_part) == std::string::npos);
}

Bytes sample(Random& random) {
  const room::RoomSecret secret(random.bytes(room::RoomSecret::kSize));
  const std::string target =
      random.pick({"/", "/games/"}) + secret.room_name() + random.pick({"", "-0a1b", "?x=1", "/"});
  link::Invite invite{{random.one_in(2), random.pick({"relay.test", "2001:db8::1"}), 443, target}};
  if (!random.one_in(4)) invite.secret = secret;
  if (random.one_in(3)) {
    std::vector<IpEndpoint> addresses(random.between(1, link::Invite::kMaxAddresses));
    for (IpEndpoint& address : addresses) {
      address = IpEndpoint::of({kLoopback, 9000});
      if (random.one_in(2)) std::ranges::copy(random.bytes(address.ip.size()), address.ip.begin());
    }
    invite = link::Invite::hosted(secret, addresses);
  }
  if (random.one_in(8)) {
    const std::string name = link::plain_room_name({static_cast<uint8_t>(random.next())});
    invite = {{.host = "relay.test", .port = 80, .target = "/" + name}};
  }
  std::string text = invite.to_string();
  if (!invite.is_hosted() && random.one_in(4)) {
    if (invite.secret) text.insert(text.find("/0") + 1, "#");
    text.replace(0, invite.secret ? 5 : 2, "http");
  }
  return test::copy(
      bytes_of(random.pick({"", "<", "relan join \u201C"}) + text + random.pick({"", ">.", "\u200B\u201D"})));
}

const Target kTarget("invite", body, sample);

}  // namespace
}  // namespace relan::fuzz::invite_fuzz
