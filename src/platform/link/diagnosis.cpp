#include "platform/link/diagnosis.h"

#include <algorithm>

#include "core/bytes/text.h"

namespace relan::link {
namespace {

constexpr const char* kUseTls = "write wss:// in place of ws://, or relans:// in place of relan://.";

Failure advised(Failure::Kind kind, std::string detail, std::string advice) {
  return {.kind = kind, .detail = std::move(detail), .advice = std::move(advice)};
}

// Returns "HTTP 502", or "HTTP 502 from nginx" if the response names its server.
std::string describe_status(const ResponseHead& response) {
  constexpr size_t kLongestName = 40;
  const std::string_view server = response.header("Server");
  const std::string name = printable(server.substr(0, server.find_first_of("/ ")), kLongestName);
  return "HTTP " + std::to_string(response.status) + (name.empty() ? "" : " from " + name);
}

// Returns the URL of a Location header, with ws for http and wss for https.
std::optional<Url> resolve_location(std::string_view location, const Url& from) {
  const std::string scheme = from.secure ? "wss:" : "ws:";
  std::string text(location);
  if (location.starts_with("//")) {
    text = scheme + text;
  } else if (location.starts_with('/')) {
    text = scheme + "//" + from.authority() + text;
  } else if (equals_ignoring_case(location.substr(0, 4), "http")) {
    text = "ws" + text.substr(4);
  }
  const auto parsed = parse_url(text);
  const auto* url = std::get_if<Url>(&parsed);
  return url == nullptr ? std::nullopt : std::optional(*url);
}

// Returns the path of `url`, without a query or a trailing slash.
std::string_view path_without_query(const Url& url) {
  const std::string_view path = std::string_view(url.target).substr(0, url.target.find('?'));
  return path.substr(0, path.find_last_not_of('/') + 1);
}

// A redirect is not followed: whoever can answer a ws:// request could otherwise choose the relay.
Failure diagnose_redirect(const ResponseHead& response, const Url& url) {
  const std::string status = " (" + describe_status(response) + ")";
  const std::string ask_operator =
      "If that is a sign-in page, sign in to this network, or ask the relay's operator to let WebSockets "
      "through.";
  const auto target = resolve_location(response.header("Location"), url);
  if (!target)
    return advised(Failure::Kind::kUnreachable, "it redirects to another page" + status, ask_operator);

  const std::string_view own_path = path_without_query(url);
  const std::string_view room = own_path.substr(own_path.rfind('/') + 1);
  std::string_view path = path_without_query(*target);
  const bool keeps_room = room.empty() || path.ends_with("/" + std::string(room));
  if (keeps_room && !room.empty()) path.remove_suffix(room.size() + 1);
  if (!keeps_room && path.find(room) != std::string_view::npos) path = {};
  const std::string place = printable(target->authority() + std::string(path));
  const std::string detail =
      std::string("it redirects to ") + (target->secure ? "https://" : "http://") + place + status;
  if (url.secure && !target->secure) {
    return advised(Failure::Kind::kUnreachable, detail,
                   "That address has no TLS. Ask the relay's operator to correct the redirect.");
  }
  const std::string relay = (target->secure ? "wss://" : "ws://") + place;
  const std::string advice =
      keeps_room ? "Use " + relay +
                       " as the relay's address: the host gives it to 'relan host --relay', and "
                       "sends the new invite."
                 : "If the relay has moved there, use " + relay + " as its address. " + ask_operator;
  return advised(Failure::Kind::kUnreachable, detail, advice);
}

// For a response that carries the relay's own reason.
Failure diagnose_refusal(const ResponseHead& response, std::string_view reason, const Url& url) {
  using Kind = Failure::Kind;
  if (reason == kOnlyTls && url.secure) {
    return advised(Kind::kUnreachable,
                   "a proxy in front of it uses plain HTTP, and the relay speaks only TLS",
                   "Ask the relay's operator to let the proxy connect with https://.");
  }
  if (reason == kOnlyTls)
    return advised(Kind::kRefused, std::string(reason), std::string("To use TLS, ") + kUseTls);
  const bool is_busy = response.status == 429 || response.status == 503;
  return {is_busy ? Kind::kBusy : Kind::kRefused, printable(reason)};
}

// For a response that another program wrote: a proxy, a firewall or a web server.
Failure diagnose_other_server(const ResponseHead& response, const Url& url) {
  using Kind = Failure::Kind;
  const std::string status = describe_status(response);
  switch (response.status) {
    case 301:
    case 302:
    case 303:
    case 307:
    case 308: return diagnose_redirect(response, url);
    case 401:
      return advised(Kind::kUnreachable, "a proxy in front of it asks for a password (" + status + ")",
                     "relan cannot send one. Ask the relay's operator to remove the password, and to use "
                     "'relan serve --token' instead.");
    case 403:
      return advised(
          Kind::kUnreachable, "a proxy or a firewall forbids the request (" + status + ")",
          "Try another network, or ask the relay's operator to allow your address and WebSockets.");
    case 407:
      return advised(Kind::kUnreachable, "a proxy on the way asks for a password (" + status + ")",
                     "Set HTTPS_PROXY=http://USER:PASSWORD@HOST:PORT to your network's proxy.");
    case 429: return {Kind::kBusy, "a proxy in front of it limits requests (" + status + ")"};
    case 502:
    case 503:
    case 504:
      return advised(Kind::kUnreachable, "a proxy in front of it answered " + status,
                     "The proxy runs, but the relay behind it is down, full or restarting. Try again in a "
                     "minute, or tell the relay's operator.");
    default: break;
  }
  if (response.status == 400 && !url.secure) {
    return advised(Kind::kNotARelay, "it answered " + status + ", as a port with TLS does to plain text",
                   std::string("Check the port, or ") + kUseTls);
  }
  return advised(
      Kind::kNotARelay,
      response.status == 200 ? "it answered with an ordinary web page (" + status + ")"
                             : "it answered " + status + " instead of opening a WebSocket",
      "Check the address, the port and the path. If they are right, sign in to this network, or ask "
      "the relay's operator whether the web server passes that path on to the relay.");
}

Failure diagnose_status(const ResponseHead& response, const Url& url) {
  const std::string_view reason = response.header(kRefusalHeader);
  // Our request is a well-formed upgrade, so a relay that saw another kind of request is behind a proxy.
  if (response.status == 426 || reason == kMalformedRequest) {
    return advised(Failure::Kind::kUnreachable,
                   std::string(kUpgradeRemoved) + " (" + describe_status(response) + ")",
                   "Ask the relay's operator to forward the Upgrade and Connection headers, over HTTP/1.1. "
                   "For nginx, that is: proxy_http_version 1.1; proxy_set_header Upgrade $http_upgrade; "
                   "proxy_set_header Connection upgrade;");
  }
  if (!reason.empty()) return diagnose_refusal(response, reason, url);
  // Any other 404 may come from a proxy whose relay is restarting, so the client must be able to retry.
  if (response.status == 404 && response.headers == kBareHeaders)
    return {Failure::Kind::kRefused, std::string(kNoSuchRoom)};
  return diagnose_other_server(response, url);
}

}  // namespace

Failure diagnose_response(const ResponseHead& response, const Url& url) {
  Failure failure = diagnose_status(response, url);
  failure.http_status = response.status;
  return failure;
}

Failure diagnose_tls_port() {
  return advised(Failure::Kind::kNotARelay, "it answered in TLS", std::string("To use TLS, ") + kUseTls);
}

Failure diagnose_plain_port() {
  return advised(Failure::Kind::kNotARelay,
                 "TLS failed, because it answered in plain text, as a ws:// relay does",
                 "Check the port, or write ws:// in place of wss://, or relan:// in place of relans://.");
}

Failure diagnose_hang_up(const Url& url) {
  return advised(
      Failure::Kind::kNotARelay, "it hung up without an answer, as a relay does when it has too many clients",
      url.secure ? ""
                 : std::string("Some ports with TLS do so too. Try again, check the port, or ") + kUseTls);
}

std::string private_address_advice(std::span<const os::SocketAddress> addresses) {
  const auto is_private = [](const os::SocketAddress& address) {
    return !address.is_public() && !address.is_loopback() && !address.is_unspecified();
  };
  if (addresses.empty() || !std::ranges::all_of(addresses, is_private)) return {};
  return addresses.front().host() +
         " is a private address, which works only in the host's home or office network. If you are "
         "elsewhere, "
         "ask for an invite from 'relan host' without --lan, --plain and --no-direct, or from a public "
         "relay. "
         "Otherwise, check that the host or relay is still running.";
}

}  // namespace relan::link
