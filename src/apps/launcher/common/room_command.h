// Commands that a player gives to a running "relan host" or "relan join", from another terminal.
#pragma once

#include <functional>
#include <string>
#include <vector>

namespace relan::launcher {

// A longer command is refused, and a longer reply is cut. Each word of a command counts one more byte.
inline constexpr size_t kMaxCommandText = 2048;

inline constexpr std::string_view kUnknownRequest =
    "the relan that is in the room does not know this request, so nothing was done. If you have updated "
    "relan, join the room again.";

// Gets a command of at least one word, and returns the reply. Refuses by throwing CommandError, which is then
// thrown in the process that asked. Runs on the session's loop, and must not block.
using CommandHandler = std::function<std::string(const std::vector<std::string>& words)>;

}  // namespace relan::launcher
