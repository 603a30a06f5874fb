// Notices when a program of a game in the room is started again outside the room. Steam, another launcher, a
// service or the shell can do that on the game's behalf, and relan's DLL does not see them do so.
#pragma once

#include <string>

namespace relan::windows {

// From now on, a thread looks each second for new processes of `program` that lack relan's DLL, and warns the
// player of the first. Up to 64 programs are watched.
void watch_for_copies(const std::wstring& program);
// Looks once more, for a session that is ending.
void check_for_copies();
// Returns whether the last check found a watched program running outside this room, with the DLL or without.
bool is_copy_running();

}  // namespace relan::windows
