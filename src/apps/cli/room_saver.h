#pragma once

#include "apps/cli/background_jobs.h"
#include "apps/cli/room_store.h"

namespace relan::cli {

// Keeps the file of one saved room current, and makes the file on a guest's first visit.
class RoomSaver : NonCopyable {
 public:
  RoomSaver(std::optional<RoomStore::Entry> saved, std::string player, bool quiet)
      : player_(std::move(player)), quiet_(quiet), entry_(std::move(saved)) {}

  // Each needs a state with a label. add_now() throws std::runtime_error. save() works in the background, and
  // prints its first failure.
  void add_now(const migration::RoomState& state);
  void save(migration::RoomState state);
  void finish() { jobs_.finish(); }

 private:
  void write(const migration::RoomState& state);

  std::string player_;
  bool quiet_;
  std::optional<RoomStore::Entry> entry_;
  bool has_earlier_identity_ = false;  // the file has the name, seat and key from before a new invite
  bool has_failed_ = false;
  BackgroundJobs jobs_;  // last, because its jobs use the fields above
};

}  // namespace relan::cli
