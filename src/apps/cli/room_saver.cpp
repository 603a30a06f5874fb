#include "apps/cli/room_saver.h"

#include "apps/cli/invite.h"
#include "apps/launcher/common/messages.h"

namespace relan::cli {

void RoomSaver::add_now(const migration::RoomState& state) {
  entry_ = RoomStore().add({state.label.value().name, state, player_});
}

void RoomSaver::save(migration::RoomState state) {
  // The label may come from another member.
  if (!is_valid_room_name(state.label.value().name)) state.label->name = "room";
  jobs_.add([this, state = std::move(state)] {
    try {
      write(state);
    } catch (const std::runtime_error& error) {
      if (!std::exchange(has_failed_, true)) launcher::print_notice(error.what());
    }
  });
}

void RoomSaver::write(const migration::RoomState& state) {
  if (!entry_) entry_ = RoomStore().find(state.invite.secret.value());  // another relan of ours may be first
  if (!entry_) {
    add_now(state);
    has_earlier_identity_ = !crypto::equal(entry_->room.state.key, state.key);
    if (quiet_) return;
    const std::string command = "relan join " + shell_quoted(entry_->room.name);
    launcher::print_notice(has_earlier_identity_
                               ? "your saved room has the new invite now. To get your saved name and address "
                                 "back, leave and write: " +
                                     command
                               : "the room is saved. Next time, write: " + command);
    return;
  }
  if (!std::filesystem::exists(entry_->file)) return;  // the player has forgotten the room
  const migration::RoomState before = std::exchange(entry_->room.state, state);
  if (has_earlier_identity_) {
    entry_->room.state.seat = before.seat;
    entry_->room.state.key = before.key;
  } else {
    entry_->room.player = player_;
  }
  RoomStore::write(*entry_);
}

}  // namespace relan::cli
