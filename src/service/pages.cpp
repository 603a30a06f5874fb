#include "service/pages.h"

#include <fmt/core.h>

#include "service/options.h"

namespace relan::service {
namespace {

constexpr Refusal kPlainHttp{426, "Upgrade Required",
                             "this is a relan relay: use its address with \"relan join\""};
constexpr Refusal kNoGame{404, "Not Found",
                          "this relan was built without its game. \"scripts/run serve\" builds it",
                          Drop::kNoSuchPage};
constexpr Refusal kNoPage{404, "Not Found", "there is no such page. The game is at /play", Drop::kNoSuchPage};
constexpr Refusal kPrivate{403, "Forbidden", "a relay that has a token serves no game", Drop::kWrongToken};
constexpr Refusal kWrongMethod{405, "Method Not Allowed", "pages can only be read"};

std::string_view media_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return path.ends_with(".wasm") ? "application/wasm" : "text/html; charset=utf-8";
}

}  // namespace

std::variant<Answer, Refusal> answer(const PlainRequest& request, const ServerOptions& options) {
  const std::string& path = request.path;
  if (!options.pages || (path != "/play" && !path.starts_with("/play/"))) return kPlainHttp;
  if (options.token) return kPrivate;
  if (options.pages->empty()) return kNoGame;
  if (request.method == PlainRequest::Method::kOther) return kWrongMethod;
  // The page's links are relative, so that a proxy can put it below a path of its own.
  if (path == "/play/")
    return Answer{
        "HTTP/1.1 302 Found\r\nLocation: ../play\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"};
  const auto page = std::ranges::find(*options.pages, path, &Page::path);
  if (page == options.pages->end()) return kNoPage;

  const bool known = request.known_tags.find(page->tag) != std::string::npos;
  return Answer{
      fmt::format(
          "HTTP/1.1 {}\r\nContent-Type: {}\r\nContent-Length: {}\r\nETag: \"{}\"\r\n"
          "Cache-Control: no-cache\r\nX-Content-Type-Options: nosniff\r\nReferrer-Policy: no-referrer\r\n"
          "Content-Security-Policy: default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "
          "base-uri 'none'\r\nConnection: close\r\n\r\n",
          known ? "304 Not Modified" : "200 OK", media_type(path), page->body.size(), page->tag),
      known || request.method == PlainRequest::Method::kHead ? ByteView() : bytes_of(page->body)};
}

}  // namespace relan::service
