#include "games/babo/cli/map_loader.h"

#include <algorithm>

#include "apps/launcher/linux/files.h"
#include "apps/relay/server/pages.h"
#include "core/bytes/text.h"

namespace relan::cli {

babo::Shelf load_shelf(const std::filesystem::path& folder,
                       const std::function<void(const std::string&)>& refuse) {
  constexpr size_t kMaxMaps = 1024;
  std::error_code error;
  const std::filesystem::path inner = folder / "main" / "maps";
  std::vector<std::filesystem::path> paths;
  for (const auto& entry :
       std::filesystem::directory_iterator(is_directory(inner, error) ? inner : folder, error)) {
    if (equals_ignoring_case(entry.path().extension().native(), ".bvm")) paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  babo::Shelf shelf;
  for (const std::filesystem::path& path : paths) {
    const bool is_readable = is_regular_file(path, error) && access(path.c_str(), R_OK) == 0;
    const std::string text = is_readable ? launcher::read_file(path, babo::Map::kMaxFile + 1) : "";
    auto parsed = babo::Map::parse(path.stem(), Bytes(text.begin(), text.end()));
    if (!is_readable) parsed = "cannot be read";
    if (find_map(shelf, path.stem().native())) parsed = "has the name of another";
    if (shelf.size() >= kMaxMaps) parsed = "is beyond the first 1,024";
    if (auto* map = std::get_if<babo::Map>(&parsed)) {
      shelf.push_back(std::make_shared<const babo::Map>(std::move(*map)));
    } else {
      refuse("the map '" + printable(path.filename().native()) + "' is left out: it " +
             std::get<std::string>(parsed) + ".");
    }
  }
  if (shelf.empty())
    throw std::runtime_error("there is no map in '" + printable(folder.native()) +
                             "'. Give --maps a folder of .bvm files.");
  return shelf;
}

babo::Shelf own_shelf() {
  babo::Shelf shelf;
  for (const server::Page& file : server::babo_maps()) {
    auto map = babo::Map::parse(std::string(file.path), Bytes(file.body.begin(), file.body.end()));
    shelf.push_back(std::make_shared<const babo::Map>(std::get<babo::Map>(std::move(map))));
  }
  return shelf;
}

}  // namespace relan::cli
