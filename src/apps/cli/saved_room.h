// A saved room, and its text in a file. docs/contributors/migration.md has the format.
#pragma once

#include "core/migration/host_system.h"

namespace relan::cli {

struct SavedRoom {
  static constexpr int kVersion = 1;
  static constexpr size_t kMaxText = 16 * kKiB;

  // The error is a sentence fragment that describes the fault, and never quotes the text.
  static std::variant<SavedRoom, std::string> parse(ByteView file);
  [[nodiscard]] std::string text() const;

  std::string name;            // on this machine; differs from the label's name if that was taken
  migration::RoomState state;  // has a label and a secret
  std::string player;          // our name in the room
};

// Whether `name` can be typed after "relan join", and cannot be taken for an invite or an option.
bool is_valid_room_name(std::string_view name);

}  // namespace relan::cli
