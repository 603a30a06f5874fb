// A parsed URL must survive a round trip through text, and must not inject anything into an HTTP request.
#include "core/link/url.h"

#include "platform/link/handshake.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::url_fuzz {
namespace {

void check_host_port(std::string_view text) {
  const auto parsed = link::parse_host_port(text);
  const auto* place = std::get_if<link::HostPort>(&parsed);
  if (place == nullptr) return check(is_printable(std::get<std::string>(parsed)));
  check(!place->host.empty() && is_printable_ascii(place->host));

  const link::Url url{.host = place->host, .port = place->port.value_or(80)};
  const auto again = std::get<link::HostPort>(link::parse_host_port(url.authority()));
  check(again.host == url.host && again.port.value_or(80) == url.port);
}

void body(ByteView input) {
  check_host_port(text_of(input));
  const auto parsed = link::parse_url(text_of(input));
  const auto* url = std::get_if<link::Url>(&parsed);
  if (url == nullptr) return check(is_printable(std::get<std::string>(parsed)));
  check(url->port != 0 && url->target.starts_with('/') && is_printable_ascii(url->target));
  check(url->target.find_first_of(" #") == std::string::npos);
  check(link::parse_url(url->to_string()) == parsed);
  check(std::ranges::count(link::upgrade_request(*url, "key"), '\n') == 8);
}

Bytes sample(Random& random) {
  std::string text = random.pick({"ws://", "wss://", " WS://", ""});
  text += random.pick({"relay.test", "192.0.2.1", "[2001:db8::1]", "A_b"});
  text += random.pick({"", ":80", ":443", ":9000"});
  for (size_t i = random.below(5); i > 0; --i) {
    text += random.pick({"/", "/a b", "?x=1", "#key", "/\xC3\xA9{"});
  }
  return test::copy(bytes_of(text));
}

const Target kTarget("url", body, sample);

}  // namespace
}  // namespace relan::fuzz::url_fuzz
