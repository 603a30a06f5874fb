// The window's files that are in the program.
#pragma once

#include "apps/relay/server/pages.h"

namespace relan::server {
// The page's files have paths that start with a slash.
std::span<const EmbeddedFile> window_files();
}  // namespace relan::server

namespace relan::ui {

inline std::string_view embedded_text(std::string_view path) {
  const server::EmbeddedFile* file = server::find_file(server::window_files(), path);
  require(file != nullptr);
  return file->body;
}

}  // namespace relan::ui
