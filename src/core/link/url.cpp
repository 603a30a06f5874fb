#include "core/link/url.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::link {
namespace {

constexpr size_t kMaxUrlLength = 2048;

uint16_t default_port(bool secure) { return secure ? 443 : 80; }

bool is_host_character(char c) { return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_'; }

std::string encode_target(std::string_view target) {
  constexpr std::string_view kDigits = "0123456789ABCDEF";
  std::string encoded = target.starts_with('/') ? "" : "/";
  std::string_view unsafe = " \"<>`{}";
  for (const char c : target) {
    if (c == '?') unsafe = " \"<>";
    const auto byte = static_cast<uint8_t>(c);
    if (byte >= 0x80 || unsafe.find(c) != std::string_view::npos) {
      encoded.append({'%', kDigits[byte >> 4], kDigits[byte & 0xF]});
    } else {
      encoded += c;
    }
  }
  return encoded;
}

}  // namespace

std::variant<HostPort, std::string> parse_host_port(std::string_view text) {
  HostPort result;
  if (text.starts_with('[')) {
    const size_t end = text.find(']');
    if (end == std::string_view::npos) return "its IPv6 address lacks the closing ]";
    result.host = to_lower(text.substr(1, end - 1));
    text.remove_prefix(end + 1);
    if (result.host.find(':') == std::string::npos ||
        result.host.find_first_not_of("0123456789abcdef:.") != std::string::npos)
      return "what is between [ and ] is not an IPv6 address";
  } else {
    if (std::ranges::count(text, ':') > 1) return "an IPv6 address needs brackets, as in [::1]:9000";
    result.host = to_lower(text.substr(0, text.find(':')));
    text.remove_prefix(result.host.size());
    if (result.host.empty()) return "it names no host";
    if (!std::ranges::all_of(result.host, is_host_character))
      return "a host name has only ASCII letters, digits, dots and hyphens";
  }
  if (text.empty()) return result;
  const auto port = text.starts_with(':') ? parse_decimal(text.substr(1), UINT16_MAX) : std::nullopt;
  if (!port) return "its port is not a number up to 65535";
  result.port = static_cast<uint16_t>(*port);
  return result;
}

std::string Url::bracketed_host() const {
  return host.find(':') == std::string::npos ? host : "[" + host + "]";
}

std::string Url::authority() const {
  std::string text = bracketed_host();
  if (port != default_port(secure)) text.append(":").append(std::to_string(port));
  return text;
}

std::string Url::to_string() const {
  std::string text = (secure ? "wss://" : "ws://") + authority() + target;
  if (!fragment.empty()) text.append("#").append(fragment);
  return text;
}

std::variant<Url, std::string> parse_url(std::string_view text) {
  text = trim(text);
  if (std::ranges::any_of(bytes_of(text), [](uint8_t byte) { return byte < ' ' || byte == 0x7F; }))
    return "it holds a control character";
  const size_t scheme_end = text.find("://");
  const std::string scheme = to_lower(text.substr(0, scheme_end));
  if (scheme_end == std::string_view::npos || (scheme != "ws" && scheme != "wss"))
    return "it does not start with ws:// or wss://";
  text.remove_prefix(scheme_end + 3);
  std::string_view rest = take_until(text, '#');
  const std::string_view authority = rest.substr(0, rest.find_first_of("/?"));
  rest.remove_prefix(authority.size());
  if (authority.find('@') != std::string_view::npos) return "a relay takes no user name or password";

  const auto parsed = parse_host_port(authority);
  const auto* host_port = std::get_if<HostPort>(&parsed);
  if (host_port == nullptr) return *std::get_if<std::string>(&parsed);
  if (host_port->port == 0) return "its port is 0";
  Url url{.secure = scheme == "wss",
          .host = host_port->host,
          .port = host_port->port.value_or(default_port(scheme == "wss")),
          .target = encode_target(rest),
          .fragment = std::string(text)};
  if (url.to_string().size() > kMaxUrlLength) return "it is longer than 2,048 characters";
  return url;
}

}  // namespace relan::link
