// Fuzzes the request policy: no target, Origin or X-Forwarded-For may bypass the options.
#include "apps/relay/server/policy.h"
#include "core/bytes/text.h"
#include "platform/link/signed_room_name.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::request_policy_fuzz {
namespace {

// The input is a target, an origin and X-Forwarded-For, with a line feed between them.
void body(ByteView input) {
  std::string_view rest = text_of(input);
  const server::UpgradeRequest upgrade{.target = std::string(take_until(rest, '\n')),
                                       .origin = std::string(take_until(rest, '\n'))};
  const server::ServerOptions options{
      .max_room_name = 64, .token = "secret", .origins = {{"https://a.example"}}};
  const auto result = server::check_policy(upgrade, options);
  if (const auto* request = std::get_if<room::JoinRequest>(&result)) {
    check(equals_ignoring_case(*upgrade.origin, "https://a.example") && request->room.size() <= 64);
    check(request->room == link::sign_room("secret", request->room.substr(0, request->room.rfind('-'))));
    check(request->room.find('/') == std::string::npos);
  }

  const os::SocketAddress proxy(Endpoint{ipv4(10, 0, 0, 1)});
  const auto client_of = [&proxy](const std::string& header, const server::ServerOptions& trust) {
    return server::client_address(proxy, header, trust).host();
  };
  const std::string forged(rest);
  const server::ServerOptions one{.trust_proxy = true};
  const server::ServerOptions two{.trust_proxy = true, .proxy_hops = 2};
  const server::ServerOptions inner{.trust_proxy = true,
                                    .trusted_proxies = {link::AddressRange::parse("10.0.0.0/8").value()}};
  const server::ServerOptions other{.trust_proxy = true,
                                    .trusted_proxies = {link::AddressRange::parse("::/0").value()}};
  check(client_of(client_of(forged, inner), one) == client_of(forged, inner));
  check(client_of(forged, options) == proxy.host() && client_of(forged, other) == proxy.host());
  check(client_of(forged + ", 192.0.2.7", one) == "192.0.2.7");
  check(client_of(forged + ", 192.0.2.7, 198.51.100.1", two) == "192.0.2.7");
  check(client_of(forged + ", 192.0.2.7, 10.0.0.2", inner) == "192.0.2.7");
}

Bytes sample(Random& random) {
  std::string text =
      random.pick({"/", "/prefix/"}) + link::sign_room("secret", random.pick({"a", "a-b", ""}));
  text.append(random.pick({"\n", "?relan=1\n"})).append(random.pick({"https://a.example\n", "null\n"}));
  text += random.pick({"192.0.2.1", "x, 2001:db8::1", "[2001:db8::1]:80", "192.0.2.1:5 ", "unknown"});
  return test::copy(bytes_of(text));
}

const Target kTarget("request_policy", body, sample);

}  // namespace
}  // namespace relan::fuzz::request_policy_fuzz
