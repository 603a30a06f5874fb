#pragma once

#include <filesystem>

#include "apps/cli/saved_room.h"

namespace relan::cli {

// The saved rooms of this user: a folder with one file for each room. A file is only ever replaced whole, so
// several processes need no lock, and a damaged file costs no other room.
class RoomStore {
 public:
  static constexpr size_t kMaxRooms = 256;

  struct Entry {
    std::filesystem::path file;
    SavedRoom room;
  };

  struct Contents {
    std::vector<Entry> rooms;           // sorted by name
    std::vector<std::string> problems;  // for the player: one for each file that cannot be read
  };

  // The default folder is in the user's settings.
  RoomStore();
  explicit RoomStore(std::filesystem::path folder) : folder_(std::move(folder)) {}

  [[nodiscard]] Contents read() const;
  [[nodiscard]] std::optional<Entry> find(std::string_view name) const;  // ignores ASCII case
  [[nodiscard]] std::optional<Entry> find(const room::RoomSecret& secret) const;

  // These two throw std::runtime_error, with the remedy. add() changes a name that is taken, as in
  // "friday-2". If the room is saved already, with an earlier invite, that entry gives up its name instead,
  // and the new entry gets its player, seat and key.
  [[nodiscard]] Entry add(SavedRoom room) const;
  static void write(const Entry& entry);

 private:
  std::filesystem::path folder_;
};

}  // namespace relan::cli
