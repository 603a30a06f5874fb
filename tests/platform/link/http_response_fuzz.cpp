// Fuzzes the HTTP response parser: the head's end is unambiguous, and error text is safe to print.
#include "platform/link/handshake.h"
#include "support/fuzz_target.h"

namespace relan::fuzz::http_response_fuzz {
namespace {

constexpr std::string_view kKey = "dGhlIHNhbXBsZSBub25jZQ==";
constexpr std::string_view kAccept = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=";

void body(ByteView input) {
  const std::string_view text = text_of(input);
  const auto parsed = link::parse_response(text);
  if (const auto* failure = std::get_if<link::Failure>(&parsed)) return check(is_printable(failure->detail));
  const auto* head = std::get_if<link::ResponseHead>(&parsed);
  if (head == nullptr) return check(text.size() < link::kMaxResponseHead);

  check(head->size <= text.size() && text.substr(0, head->size).ends_with("\r\n\r\n"));
  check(std::holds_alternative<link::Incomplete>(link::parse_response(text.substr(0, head->size - 1))));
  if (const auto failure =
          link::check_upgrade(*head, kKey, {.host = "a", .port = 80, .target = "/b/room?c"})) {
    check(!failure->detail.empty() && is_printable(failure->detail) && is_printable(failure->advice));
  } else {
    check(head->status == 101 && text.find(kAccept) < head->size);
  }
}

Bytes sample(Random& random) {
  std::string text =
      random.pick({"HTTP/1.1 101 Switching\r\n", "HTTP/1.0 404\r\n", "HTTP/1.1 502 Bad\r\nServer: a/1\r\n",
                   "HTTP/1.1 308\r\nLocation: https://a:1/b/room/?c\r\n",
                   "HTTP/1.1 302\r\nLocation: //a/in?to=room\r\n"});
  text.append("Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ").append(kAccept);
  text += random.pick({"", "\r\nRelan-Refusal: no \x1B[2J", "\r\nSec-WebSocket-Extensions: x"});
  text += "\r\n\r\n";
  return test::join({bytes_of(text), random.bytes(random.below(4))});
}

const Target kTarget("http_response", body, sample);

}  // namespace
}  // namespace relan::fuzz::http_response_fuzz
