// The question that follows a game on a terminal.
#pragma once

#include <cstdint>
#include <string>

namespace relan::launcher {

// The exit codes of the prompt's process. Any other ending means kLeave.
enum class NextGame : uint8_t { kLeave = 0, kSame = 10, kOther = 11 };

// Asks what to play after `program`, on standard error and standard input. For kOther, writes the command to
// the descriptor `answer`, with write_words(). This function blocks, so the supervisor runs it in a process
// of its own, which job control treats as a game.
NextGame ask_for_next_game(const std::string& program, int answer);

}  // namespace relan::launcher
