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
    if (quiet_) return;
    launcher::print_notice("the room is saved. Next time, write: relan join " +
                           shell_quoted(entry_->room.name));
    return;
  }
  if (!std::filesystem::exists(entry_->file)) return;  // the player has forgotten the room
  entry_->room.state = state;
  entry_->room.player = player_;
  RoomStore::write(*entry_);
}

}  // namespace relan::cli
