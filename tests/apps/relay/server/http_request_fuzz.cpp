// Fuzzes the HTTP request parser. relan's own client must read each response as the server meant it.
#include "apps/relay/server/options.h"
#include "platform/link/handshake.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::http_request_fuzz {
namespace {

std::optional<link::Failure> read_as_client(const std::string& response, std::string_view key) {
  return link::check_upgrade(std::get<link::ResponseHead>(link::parse_response(response)), key, {});
}

void body(ByteView input) {
  const size_t size = server::head_size(text_of(input));
  check(size <= input.size());
  if (size == 0) return;
  const auto parsed = server::parse_head(text_of(input.first(size)));
  if (const auto* refusal = std::get_if<server::HttpRefusal>(&parsed)) {
    const auto failure = read_as_client(server::refusal_response(*refusal), "");
    // A client's own request is well-formed, so the client blames a proxy for each of these refusals.
    return check(failure && failure->http_status == refusal->status &&
                 failure->detail.starts_with(link::kUpgradeRemoved));
  }
  if (const auto* plain = std::get_if<server::PlainRequest>(&parsed)) {
    using File = server::EmbeddedFile;
    static constexpr std::array kPages{File{"/play", "tag", "body"},
                                       File{"front.html", "", "{style}{script}"},
                                       File{"front.css", "", "a{}"}, File{"front.js", "", "{}"}};
    const auto result = server::serve_page(*plain, {.pages = kPages});
    const auto* answer = std::get_if<server::PageResponse>(&result);
    if (answer == nullptr) return;
    const std::string page = answer->head.substr(server::head_size(answer->head));
    check(page.empty() || (page == "a{}{}" && plain->accepts_html));
    return check(answer->body.empty() || plain->path == "/play");
  }
  const auto& request = std::get<server::UpgradeRequest>(parsed);
  check(request.target.starts_with('/') && request.target.find_first_of(" \r\n") == std::string::npos);
  check(!read_as_client(server::accept_response(request), request.key));

  const std::string text =
      link::upgrade_request({.host = "h", .port = 80, .target = request.target}, request.key);
  const auto again = std::get<server::UpgradeRequest>(server::parse_head(text));
  check(again.target == request.target && again.key == request.key);
}

Bytes sample(Random& random) {
  if (random.below(4) == 0) {
    return test::join(
        {bytes_of(random.pick({"GET /play?room=a", "HEAD /play/", "PUT /play/x", "GET /a/b?c"})),
         bytes_of(" HTTP/1.1\r\nIf-None-Match: \"tar\"\r\nAuthorization: Bearer a\r\n"
                  "Accept: a/b, text/html;q=0.9\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n")});
  }
  const link::Url url{
      .host = "relay.test", .port = 9000, .target = random.pick({"/", "/a/b?relan=1&tag=10"})};
  std::string text = link::upgrade_request(url, "dGhlIHNhbXBsZSBub25jZQ==");
  text.insert(text.size() - 2, random.pick({"", "Connection: keep-alive\r\n", "Content-Length: 3\r\n",
                                            "Transfer-Encoding: chunked\r\n", "X: a\r\n folded\r\n"}));
  return test::join({bytes_of(text), random.bytes(random.below(4))});
}

const Target kTarget("http_request", body, sample);

}  // namespace
}  // namespace relan::fuzz::http_request_fuzz
