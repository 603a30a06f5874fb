// Serves the static files that are embedded in the program.
#pragma once

#include <span>

#include "apps/relay/server/http.h"
#include "core/bytes/bytes.h"

namespace relan::server {

struct ServerOptions;

struct EmbeddedFile {
  std::string_view path;
  std::string_view tag;  // the ETag
  std::string_view body;
};

struct PageResponse {
  std::string head;  // followed by the body, if that was made for this request
  ByteView body;     // static data
};

// The parts of the front page, and the files of the game at /play if arena.wasm existed at configure time
// (cmake/PlayPage.cmake).
std::span<const EmbeddedFile> visitor_pages();
// The admin page's files, below /admin/.
std::span<const EmbeddedFile> admin_pages();

// Returns null if there is no such file.
const EmbeddedFile* find_file(std::span<const EmbeddedFile> files, std::string_view path);

// Redirects to the URL `place`. Pass a relative URL, so that the server works below a proxy's prefix.
PageResponse redirect(std::string_view place);
// `policy` is the response's Content-Security-Policy.
PageResponse file_response(const EmbeddedFile& page, const PlainRequest& request, std::string_view policy);

// Answers a plain request that is not for the admin site. Outside /play, a browser gets the front page, which
// also shows invites. Any other client gets status 426.
std::variant<PageResponse, HttpRefusal> serve_page(const PlainRequest& request, const ServerOptions& options);

}  // namespace relan::server
