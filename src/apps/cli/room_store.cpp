#include "apps/cli/room_store.h"

#include <fstream>

#include "apps/cli/machine.h"
#include "core/bytes/text.h"
#include "platform/os/random.h"

namespace relan::cli {
namespace {

std::string printable_path(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return printable(std::string(text.begin(), text.end()), 4 * kKiB);
}

std::variant<SavedRoom, std::string> read_room_file(const std::filesystem::path& file) {
  std::ifstream stream(file, std::ios::binary);
  if (!stream) return "the file cannot be opened";
  std::string text(SavedRoom::kMaxText + 1, 0);
  text.resize(static_cast<size_t>(stream.read(text.data(), std::ssize(text)).gcount()));
  return SavedRoom::parse(bytes_of(text));
}

std::string free_room_name(const std::vector<RoomStore::Entry>& rooms, std::string stem) {
  constexpr size_t kMaxSuffix = 4;
  const auto is_taken = [&](const std::string& name) {
    return std::ranges::any_of(rooms,
                               [&](const auto& one) { return equals_ignoring_case(one.room.name, name); });
  };
  if (!is_taken(stem)) return stem;
  if (stem.size() + kMaxSuffix > migration::RoomLabel::kMaxName) stem = "room";
  size_t number = 2;
  while (is_taken(stem + "-" + std::to_string(number))) ++number;
  return stem + "-" + std::to_string(number);
}

}  // namespace

RoomStore::RoomStore() : folder_(settings_folder() / "relan" / "rooms") {}

RoomStore::Contents RoomStore::read() const {
  Contents contents;
  std::error_code error;
  for (const auto& file : std::filesystem::directory_iterator(folder_, error)) {
    if (file.path().extension() != ".json" || !file.is_regular_file(error)) continue;
    auto parsed = read_room_file(file.path());
    if (auto* room = std::get_if<SavedRoom>(&parsed)) {
      contents.rooms.push_back({file.path(), std::move(*room)});
    } else {
      contents.problems.push_back("cannot read the saved room " + printable_path(file.path()) + ": " +
                                  std::get<std::string>(parsed) +
                                  ". Join with the invite to save the room again.");
    }
  }
  std::ranges::sort(contents.rooms, {}, [](const Entry& one) { return std::tie(one.room.name, one.file); });
  return contents;
}

std::optional<RoomStore::Entry> RoomStore::find(std::string_view name) const {
  for (Entry& entry : read().rooms) {
    if (equals_ignoring_case(entry.room.name, name)) return std::move(entry);
  }
  return std::nullopt;
}

std::optional<RoomStore::Entry> RoomStore::find(const room::RoomSecret& secret) const {
  for (Entry& entry : read().rooms) {
    if (crypto::equal(entry.room.state.invite.secret.value().bytes(), secret.bytes()))
      return std::move(entry);
  }
  return std::nullopt;
}

// Anyone who has been in a room knows its id, so a room with that id never overwrites the saved one.
RoomStore::Entry RoomStore::add(SavedRoom room) const {
  const std::vector<Entry> rooms = read().rooms;
  if (rooms.size() >= kMaxRooms) {
    throw std::runtime_error("cannot save more than " + std::to_string(kMaxRooms) +
                             " rooms. Forget one with 'relan rooms forget NAME'.");
  }
  const auto earlier = std::ranges::find_if(rooms, [&](const Entry& one) {
    return one.room.name == room.name && one.room.state.label == room.state.label;
  });
  const std::string free_name = free_room_name(rooms, room.name);
  if (earlier != rooms.end()) {
    Entry renamed = *earlier;
    renamed.room.name = free_name;
    write(renamed);
    room.player = renamed.room.player;
    room.state.seat = renamed.room.state.seat;
    room.state.key = renamed.room.state.key;
  } else {
    room.name = free_name;
  }
  Entry entry{folder_ / (to_hex(os::random_bytes<8>()) + ".json"), std::move(room)};
  write(entry);
  return entry;
}

void RoomStore::write(const Entry& entry) try {
  if (!entry.file.is_absolute()) throw std::system_error(ENOENT, std::generic_category());
  std::filesystem::create_directories(entry.file.parent_path());
  replace_private_file(entry.file, entry.room.text());
} catch (const std::system_error& error) {
  throw std::runtime_error("cannot save the room in " + printable_path(entry.file.parent_path()) + ": " +
                           error.code().message() +
                           ". See that you have a home folder with free space, and may write there.");
}

}  // namespace relan::cli
