#include "apps/launcher/linux/next_game_prompt.h"

#include <fcntl.h>
#include <poll.h>
#include <termios.h>
#include <wordexp.h>

#include <iostream>

#include "apps/launcher/linux/processes.h"
#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

constexpr size_t kMaxTypedLine = 4096;  // a terminal's own limit

void tell_player(const std::string& line) { std::cerr << "relan: " + line + "\n"; }

// Discards what was typed into the game, including a key that the player is still holding.
void discard_typed_keys() {
  constexpr int kQuietMs = 250;
  constexpr int kMaxRounds = 100;
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  for (int round = 0; round < kMaxRounds; ++round) {
    const bool is_quiet = poll(&input, 1, kQuietMs) <= 0;
    tcflush(STDIN_FILENO, TCIFLUSH);
    if (is_quiet) return;
  }
}

// Returns nullopt at the end of input. Reads no further than the line, because the rest is the next game's.
std::optional<std::string> read_typed_line() {
  std::string line;
  for (char letter = 0; read(STDIN_FILENO, &letter, 1) == 1;) {
    if (letter == '\n') return std::string(trim(line));
    if (line.size() < kMaxTypedLine) line += letter;
  }
  return std::nullopt;
}

// Splits and expands the line as a shell would. Only a line that needs a shell gets one, because a shell
// hides the game's name and the signal that ended it. Throws CommandError.
std::vector<std::string> command_of_line(const std::string& line) {
  wordexp_t words{};
  const int error = wordexp(line.c_str(), &words, WRDE_NOCMD);
  if (error == WRDE_BADCHAR || error == WRDE_CMDSUB) return {"/bin/sh", "-c", line};
  if (error != 0) throw CommandError("that line is incomplete. Close each quote and bracket.");
  std::vector<std::string> command(words.we_wordv, words.we_wordv + words.we_wordc);
  wordfree(&words);
  if (command.empty()) throw CommandError("that line names no game.");
  const std::string& first = command.front();
  if (first.find('=') < first.find('/')) command.insert(command.begin(), "env");  // NAME=value GAME
  find_program(command.front());
  return command;
}

// Returns nullopt if the player is to choose again.
std::optional<NextGame> ask_for_command(int answer) {
  tell_player("type the command that starts the game, or only Enter to go back:");
  const auto line = read_typed_line();
  if (!line) return NextGame::kLeave;
  if (line->empty()) return std::nullopt;
  try {
    write_words(answer, command_of_line(*line));
    return NextGame::kOther;
  } catch (const std::runtime_error& error) {
    tell_player(error.what());
    return std::nullopt;
  }
}

}  // namespace

NextGame ask_for_next_game(const std::string& program, int answer) {
  fcntl(STDIN_FILENO, F_SETFL, fcntl(STDIN_FILENO, F_GETFL) & ~O_NONBLOCK);  // the game may have set the flag
  discard_typed_keys();
  // Enter alone chooses nothing, because that key may still be meant for the game.
  for (;;) {
    std::cerr << "\rrelan: you are still in the room. Type a letter, then Enter:\n  a  start " +
                     printable(program) + " again\n  o  start another game\n  l  leave the room\n";
    const auto line = read_typed_line();
    if (!line || list_contains("l,leave,q,quit,exit", *line)) return NextGame::kLeave;
    if (list_contains("a,again", *line)) return NextGame::kSame;
    if (!list_contains("o,other,another", *line)) continue;
    if (const auto choice = ask_for_command(answer)) return *choice;
  }
}

}  // namespace relan::launcher
