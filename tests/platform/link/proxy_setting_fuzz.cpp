// Fuzzes the proxy settings: HTTPS_PROXY cannot inject headers, and no NO_PROXY entry cancels a later entry.
#include "core/bytes/text.h"
#include "platform/link/proxy.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::proxy_setting_fuzz {
namespace {

void body(ByteView input) {
  const std::string_view text = text_of(input);
  for (const char* host : {"relay.example.com", "192.0.2.1", "2001:db8::1"}) {
    const link::Url url{.secure = true, .host = host, .port = 443};
    check(link::bypasses_proxy(url, std::string(text) + "," + host));
    const auto parsed = link::parse_proxy(text);
    const auto* proxy = std::get_if<link::Proxy>(&parsed);
    if (proxy == nullptr) return check(is_printable(std::get<std::string>(parsed)));
    check(is_printable_ascii(proxy->host));
    check(std::ranges::count(link::connect_request(*proxy, url), '\n') ==
          (proxy->credentials.empty() ? 3 : 4));
  }
}

Bytes sample(Random& random) {
  std::string text = random.pick({"http://", "socks5://", ""});
  text += random.pick({"", "me@", "me:p%40ss%0d%0a@"});
  text += random.pick({"proxy.test", ".example.com", "[::1]", "192.0.2.0/24", "2001:db8::/32"});
  text += random.pick({"", ":3128", ":3128/", ", *"});
  return test::copy(bytes_of(text));
}

const Target kTarget("proxy_setting", body, sample);

}  // namespace
}  // namespace relan::fuzz::proxy_setting_fuzz
