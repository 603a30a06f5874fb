#pragma once

#include "apps/ui/profiles.h"
#include "apps/ui/stored_file.h"

namespace relan::ui {

// The player's library: the games that were found, with the player's additions and edits from library.json.
// The functions that change it save the file, and throw std::runtime_error, with the remedy.
class Catalog {
 public:
  struct Entry {
    library::Game game;
    std::string handle;   // names the game in the page's requests
    std::string program;  // as from program_key()
    std::string key;      // names the game to the other players
    std::optional<Profile> profile;
    bool is_added = false;
    bool is_edited = false;
    uint64_t played = 0;  // when it was last started, in seconds since 1970
  };

  struct Search {
    std::vector<library::Game> games;
    std::vector<Profile> profiles;
    std::vector<std::string> problems;
  };

  // What the player has added, edited or played.
  struct Record {
    std::string program;  // empty for a game that was found
    library::Kind kind = library::Kind::kNative;
    std::string title;  // empty if nothing was edited
    std::vector<std::string> arguments;
    std::string folder;
    uint64_t played = 0;
  };
  using Records = std::map<std::string, Record>;  // by the game's id

  // Reads library.json. Throws std::runtime_error, as parse_file() does.
  static Records read_records(const boost::json::value& contents);

  // `folder` holds the window's files.
  explicit Catalog(const std::filesystem::path& folder) : file_(folder / "library.json") {}
  // Returns a message for the player if the file cannot be read.
  std::optional<std::string> load();
  // Blocks on the disk, and is thread-safe.
  static Search search(const std::filesystem::path& folder);
  void set_found(Search found);

  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const Entry* find(std::string_view handle) const;
  // Each returns our copy of what another player runs, or null.
  [[nodiscard]] const Entry* match(const players::Game& game) const;
  [[nodiscard]] const Entry* match_program(std::string_view name) const;
  // Returns a text that differs between different copies of a game, or an empty one.
  [[nodiscard]] std::string version_of(const Entry& entry) const;

  // Returns the handle.
  std::string add(const std::filesystem::path& program);
  void edit(const Entry& entry, const std::string& title, const std::string& arguments,
            const std::string& folder);
  // Removes an added game, or undoes the edits of one that was found.
  void forget(const Entry& entry);
  void note_start(const Entry& entry);  // throws nothing

  // Returns true once after each change of entries().
  bool take_change() { return std::exchange(has_changed_, false); }

 private:
  void store(Records records);
  void rebuild();
  void append(library::Game game);
  [[nodiscard]] const Entry* best_of(const std::function<bool(const Entry&)>& matches) const;

  StoredFile file_;
  Records records_;
  Search found_;
  std::vector<Entry> entries_;
  mutable std::map<std::string, std::string> versions_;  // by handle
  bool has_changed_ = false;
};

// Returns the text that Catalog::edit() takes for the game's arguments.
std::string typed_arguments(const library::Game& game);
std::string_view name(library::Kind kind);

}  // namespace relan::ui
