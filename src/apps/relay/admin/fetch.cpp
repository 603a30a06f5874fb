#include "apps/relay/admin/fetch.h"

#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "core/bytes/text.h"
#include "platform/link/connector.h"
#include "platform/tls/stream_socket.h"

namespace relan::admin {
namespace {

namespace http = boost::beast::http;

constexpr Duration kPatience = std::chrono::seconds(3);
constexpr size_t kMaxResponse = 1 * kMiB;

void wait(os::EventLoop& loop, Time wake, Time deadline) {
  loop.wait(std::min(wake, deadline));
  if (loop.now() >= deadline) throw std::runtime_error("it did not answer in 3 s");
}

os::Fd connect(os::EventLoop& loop, const link::Url& url, Time deadline) {
  link::Connector connector(loop, url.host, url.port);
  for (;; wait(loop, connector.next_deadline(), deadline)) {
    connector.handle_timeout(loop.now());
    if (os::Fd socket = connector.take_socket()) return socket;
    if (!connector.error().empty()) throw std::runtime_error(connector.error());
  }
}

std::string get(const link::Url& url) {
  os::EventLoop loop;
  const Time deadline = loop.now() + kPatience;
  link::StreamSocket transport(connect(loop, url, deadline));
  if (url.secure)
    transport.start_tls(std::make_unique<link::TlsSession>(link::TlsContext::for_client({}), url.host));
  os::Watch watch(loop, [](uint32_t) {});
  ByteQueue output;
  output.append(bytes_of("GET " + url.target + " HTTP/1.1\r\nHost: " + url.authority() +
                         "\r\nUser-Agent: relan\r\nAccept: application/json\r\nConnection: close\r\n\r\n"));
  http::response_parser<http::string_body> parser;
  parser.eager(true);
  parser.header_limit(32 * kKiB);
  parser.body_limit(kMaxResponse);
  Bytes buffer(64 * kKiB);
  ByteQueue received;
  while (!parser.is_done()) {
    watch.set(transport.fd(), transport.send(output) ? POLLIN : POLLIN | POLLOUT);
    wait(loop, kNever, deadline);
    const link::StreamSocket::Input input = transport.receive(buffer);
    received.append(input.bytes);
    boost::beast::error_code error;
    while (!error && !received.empty() && !parser.is_done())
      received.consume(parser.put(boost::asio::const_buffer(received.view().data(), received.size()), error));
    if (error == http::error::need_more && received.size() < kMaxResponse) error = {};
    if (!error && input.ended && !parser.is_done()) {
      if (transport.tls() != nullptr && !transport.tls()->error().empty())
        throw std::runtime_error(transport.tls()->error());
      if (!parser.got_some()) throw std::runtime_error("it closed the connection");
      parser.put_eof(error);
    }
    if (error) throw std::runtime_error(error.message());
  }
  if (parser.get().result_int() != 200)
    throw std::runtime_error("it answered HTTP " + std::to_string(parser.get().result_int()));
  return parser.release().body();
}

}  // namespace

std::optional<link::Url> parse_web_url(std::string_view text) {
  if (!text.starts_with("http://") && !text.starts_with("https://")) return std::nullopt;
  const auto parsed = link::parse_url("ws" + std::string(text.substr(4)));
  const auto* url = std::get_if<link::Url>(&parsed);
  return url == nullptr ? std::nullopt : std::optional(*url);
}

json::object fetch_json(const std::string& url) {
  try {
    const auto parsed = parse_web_url(url);
    if (!parsed) throw std::runtime_error("that is no URL");
    return parse_object(get(*parsed));
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(printable(url) + ": " + printable(error.what()));
  }
}

}  // namespace relan::admin
