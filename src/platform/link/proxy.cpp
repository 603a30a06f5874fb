#include "platform/link/proxy.h"

#include <charconv>
#include <stdexcept>

#include "core/bytes/text.h"
#include "platform/link/address_range.h"
#include "platform/tls/digest.h"

namespace relan::link {
namespace {

bool matches_no_proxy(const Url& url, const std::optional<os::SocketAddress>& address,
                      std::string_view entry) {
  const auto range = AddressRange::parse(entry.substr(0, entry.find_last_not_of('/') + 1));
  if (entry == "*" || (address && range && range->contains(*address))) return true;
  while (entry.starts_with('*') || entry.starts_with('.')) entry.remove_prefix(1);
  const auto parsed = parse_host_port(entry);
  const auto* server = std::get_if<HostPort>(&parsed);
  return server != nullptr && server->port.value_or(url.port) == url.port &&
         (url.host == server->host || (!address && url.host.ends_with("." + server->host)));
}

}  // namespace

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (size_t at = 0; at < text.size(); ++at) {
    uint8_t byte = 0;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(&text[at + 1], &text[at + 2] + 1, byte, 16).ptr == &text[at + 2] + 1;
    decoded += escaped ? static_cast<char>(byte) : text[at];
    if (escaped) at += 2;
  }
  return decoded;
}

std::variant<Proxy, std::string> parse_proxy(std::string_view text) {
  text = trim(text);
  if (const size_t end = text.find("://"); end != std::string_view::npos) {
    if (!equals_ignoring_case(text.substr(0, end), "http")) return "only an http:// proxy can be used";
    text.remove_prefix(end + 3);
  }
  std::string credentials;
  if (const size_t at = text.rfind('@'); at != std::string_view::npos) {
    credentials = percent_decoded(text.substr(0, at));
    if (credentials.find(':') == std::string::npos) credentials += ':';
    text.remove_prefix(at + 1);
  }
  const auto parsed = parse_host_port(take_until(text, '/'));
  const auto* server = std::get_if<HostPort>(&parsed);
  if (server == nullptr) return *std::get_if<std::string>(&parsed);
  return Proxy{server->host, server->port.value_or(80), std::move(credentials)};
}

bool bypasses_proxy(const Url& url, std::string_view no_proxy) {
  const auto address = os::SocketAddress::parse(url.host);
  if (!url.secure && (address ? !address->is_public() : url.host == "localhost")) return true;
  while (!no_proxy.empty()) {
    if (matches_no_proxy(url, address, trim(take_until(no_proxy, ',')))) return true;
  }
  return false;
}

std::optional<Proxy> proxy_for(const Url& url) {
  const auto read_variable = [](const char* lower, const char* upper) -> std::string_view {
    for (const char* value : {std::getenv(lower), std::getenv(upper)}) {
      if (value != nullptr && !trim(value).empty()) return trim(value);
    }
    return {};
  };
  const std::string_view setting = read_variable("https_proxy", "HTTPS_PROXY");
  if (setting.empty() || bypasses_proxy(url, read_variable("no_proxy", "NO_PROXY"))) return std::nullopt;
  const auto parsed = parse_proxy(setting);
  if (const auto* proxy = std::get_if<Proxy>(&parsed)) return *proxy;
  throw std::runtime_error("bad HTTPS_PROXY: " + std::get<std::string>(parsed) +
                           ". Write it as in http://proxy.example.com:3128, or add the relay to NO_PROXY.");
}

std::string connect_request(const Proxy& proxy, const Url& url) {
  const std::string target = url.bracketed_host() + ":" + std::to_string(url.port);
  std::string request = "CONNECT " + target + " HTTP/1.1\r\nHost: " + target + "\r\n";
  if (proxy.credentials.empty()) return request + "\r\n";
  return request + "Proxy-Authorization: Basic " + base64(bytes_of(proxy.credentials)) + "\r\n\r\n";
}

}  // namespace relan::link
