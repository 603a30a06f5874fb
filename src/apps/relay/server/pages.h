// The files that the server gives a browser.
#pragma once

#include <span>

#include "apps/relay/server/http.h"
#include "core/bytes/bytes.h"

namespace relan::server {

struct ServerOptions;

// It is in the program's own memory.
struct Page {
  std::string_view path;
  std::string_view tag;  // changes with the body
  std::string_view body;
};

struct Answer {
  std::string head;
  ByteView body;
};

// The game at /play, as cmake/Embed.cmake has written it. A build without the game's wasm has none.
std::span<const Page> play_pages();
// The admin page's files, below /admin/.
std::span<const Page> admin_pages();

// Our links are relative, so that a proxy can put them below a path of its own.
Answer redirect(std::string_view place);
// `policy` is its Content-Security-Policy.
Answer show(const Page& page, const PlainRequest& request, std::string_view policy);

std::variant<Answer, Refusal> answer(const PlainRequest& request, const ServerOptions& options);

}  // namespace relan::server
