#include "apps/relay/server/pages.h"

#include <fmt/core.h>

#include "apps/relay/server/options.h"
#include "core/link/invite.h"
#include "core/room/room_secret.h"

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

// Answers a browser that opens a room. The request's path is never logged or repeated.
HttpRefusal explain_room(const std::string& path) {
  if (link::contains_invite_key(path.substr(0, 256))) return kInviteSent;
  return room::key_of_room(room::parse_request(path).room) ? kKeyedRoom : kPlainHttp;
}

}  // namespace

std::variant<PageResponse, HttpRefusal> serve_play(const PlainRequest& request,
                                                   const ServerOptions& options) {
  const std::string& path = request.path;
  if (!options.pages || (path != "/play" && !path.starts_with("/play/"))) return explain_room(path);
  if (options.token) return kPrivate;
  if (options.pages->empty()) return kNoGame;
  if (!request.only_reads()) return kWrongMethod;
  if (path == "/play/") return redirect("../play");
  const auto page = std::ranges::find(*options.pages, path, &EmbeddedFile::path);
  if (page == options.pages->end()) return kNoPage;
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
