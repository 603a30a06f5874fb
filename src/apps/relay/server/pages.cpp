#include "apps/relay/server/pages.h"

#include <fmt/core.h>

#include "apps/relay/server/options.h"
#include "core/bytes/text.h"
#include "core/link/invite.h"
#include "core/room/room_secret.h"
#include "platform/os/random.h"

namespace relan::server {
namespace {

constexpr HttpRefusal kPlainHttp{426, "this is a relan relay: use its address with \"relan join\""};
constexpr HttpRefusal kInviteSent{426,
                                  "this is a relan relay, and your browser has just sent it the secret code "
                                  "of an encrypted room. Ask the host "
                                  "for a new invite, and use that invite only with \"relan join\""};
constexpr HttpRefusal kKeyedRoom{426,
                                 "this is an encrypted room on a relan relay: ask its host for the invite, "
                                 "and use that invite with \"relan join\""};
constexpr HttpRefusal kNoGame{404, "this relan was built without its game. \"scripts/run serve\" builds it",
                              Drop::kNoSuchPage};
constexpr HttpRefusal kNoPage{404, "there is no such page. The game is at /play", Drop::kNoSuchPage};
constexpr HttpRefusal kPrivate{403, "a relay that has a token serves no game", Drop::kWrongToken};
constexpr HttpRefusal kWrongMethod{405, "pages can only be read"};

std::string_view media_type(std::string_view path) {
  if (path.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (path.ends_with(".css")) return "text/css; charset=utf-8";
  if (path.ends_with(".yaml")) return "application/yaml";
  if (path.ends_with(".svg")) return "image/svg+xml";
  return path.ends_with(".wasm") ? "application/wasm" : "text/html; charset=utf-8";
}

// The search costs a hash for every few characters, so it covers only the places where a code would be.
bool has_invite_key(const PlainRequest& request) {
  constexpr size_t kMaxSearched = 256;
  const std::string_view path = request.path;
  return link::contains_invite_key(path.substr(path.size() - std::min(path.size(), kMaxSearched))) ||
         link::contains_invite_key(std::string_view(request.query).substr(0, kMaxSearched));
}

bool names_keyed_room(const PlainRequest& request) {
  return room::key_of_room(room::parse_request(request.path).room).has_value();
}

// A proxy may have removed a prefix from the path, or may have kept it. So the page is one document that
// loads nothing, and its script reads the address in the browser. No text of the request is in the response.
PageResponse front_page(const PlainRequest& request, const ServerOptions& options,
                        std::span<const EmbeddedFile> files) {
  const auto part = [&](std::string_view name) {
    const EmbeddedFile* file = find_file(files, name);
    require(file != nullptr);
    return file->body;
  };
  const bool was_sent = has_invite_key(request);
  std::string_view view = request.path.ends_with('/') ? "front" : "room";
  if (names_keyed_room(request)) view = "keyless";
  if (was_sent) view = "sent";
  const std::string nonce = to_hex(os::random_bytes<16>());
  const std::string body = fmt::format(
      fmt::runtime(part("front.html")), fmt::arg("nonce", nonce), fmt::arg("style", part("front.css")),
      fmt::arg("script", part("front.js")), fmt::arg("view", view),
      fmt::arg("depth", std::ranges::count(request.path, '/')), fmt::arg("token", options.token.has_value()),
      fmt::arg("play", !options.token && find_file(files, "/play") != nullptr),
      fmt::arg("admin", options.has_admin_page));
  const std::string fields = fmt::format(
      "Cache-Control: no-store\r\nReferrer-Policy: no-referrer\r\nContent-Security-Policy: default-src "
      "'none'; "
      "script-src 'nonce-{0}'; style-src 'nonce-{0}'; img-src data:; base-uri 'none'; form-action 'none'; "
      "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n",
      nonce);
  const std::string head = response_head(was_sent ? 400 : 200, media_type("front.html"), body.size(), fields);
  return {request.method == "HEAD" ? head : head + body};
}

// The request's path is never logged or repeated.
HttpRefusal explain_room(const PlainRequest& request) {
  if (has_invite_key(request)) return kInviteSent;
  return names_keyed_room(request) ? kKeyedRoom : kPlainHttp;
}

}  // namespace

const EmbeddedFile* find_file(std::span<const EmbeddedFile> files, std::string_view path) {
  const auto file = std::ranges::find(files, path, &EmbeddedFile::path);
  return file == files.end() ? nullptr : &*file;
}

std::variant<PageResponse, HttpRefusal> serve_page(const PlainRequest& request,
                                                   const ServerOptions& options) {
  if (!options.pages) return explain_room(request);
  const std::span<const EmbeddedFile> files = *options.pages;
  const std::string& path = request.path;
  if (path != "/play" && !path.starts_with("/play/")) {
    if (request.accepts_html && request.only_reads()) return front_page(request, options, files);
    return explain_room(request);
  }
  if (options.token) return kPrivate;
  if (find_file(files, "/play") == nullptr) return kNoGame;
  if (!request.only_reads()) return kWrongMethod;
  if (path == "/play/") return redirect("../play");
  const EmbeddedFile* page = find_file(files, path);
  if (page == nullptr) return kNoPage;
  return file_response(*page, request,
                       "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; base-uri 'none'");
}

PageResponse redirect(std::string_view place) {
  return {response_head(302, "text/plain", 0, fmt::format("Location: {}\r\n", place))};
}

PageResponse file_response(const EmbeddedFile& page, const PlainRequest& request, std::string_view policy) {
  const bool known = request.if_none_match.find(page.tag) != std::string::npos;
  const std::string fields = fmt::format(
      "ETag: \"{}\"\r\nCache-Control: no-cache\r\nReferrer-Policy: no-referrer\r\nContent-Security-Policy: "
      "{}\r\n",
      page.tag, policy);
  return {response_head(known ? 304 : 200, media_type(page.path), page.body.size(), fields),
          known || request.method == "HEAD" ? ByteView() : bytes_of(page.body)};
}

}  // namespace relan::server
