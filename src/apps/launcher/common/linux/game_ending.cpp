#include "apps/launcher/common/game_ending.h"

#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

// Returns the words that follow "crashed", or null if `signal` is no crash.
const char* crash_cause(int signal) {
  switch (signal) {
    case SIGSEGV: return "with a memory error (segmentation fault, SIGSEGV)";
    case SIGBUS: return "with a memory error (bus error, SIGBUS)";
    case SIGABRT: return "after finding an error of its own (SIGABRT)";
    case SIGTRAP: return "after finding an error of its own (SIGTRAP)";
    case SIGILL: return "on an instruction that this processor cannot run (SIGILL)";
    case SIGFPE: return "with a calculation error, such as a division by zero (SIGFPE)";
    case SIGSYS: return "on a system call that is blocked here (SIGSYS)";
    default: return nullptr;
  }
}

std::string describe_fatal_signal(int signal) {
  switch (signal) {
    case SIGINT: return "was ended by Ctrl-C (SIGINT)";
    case SIGTERM: return "was told to quit (SIGTERM)";
    case SIGKILL: return "was killed by another program, or because memory ran out (SIGKILL)";
    default: return "was ended by signal " + std::to_string(signal) + " (" + strsignal(signal) + ")";
  }
}

}  // namespace

std::optional<std::string> describe_crash(const std::string& program, int status) {
  // A script that starts the game exits with 128 plus the signal that ended the game.
  const char* cause = crash_cause(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - 128);
  if (cause == nullptr) return std::nullopt;
  if (WIFSIGNALED(status)) return printable(program) + " crashed " + cause;
  return printable(program) + " ended with exit status " + std::to_string(WEXITSTATUS(status)) +
         ", which usually means that the game crashed " + cause;
}

std::string describe_ending(const std::string& program, int status) {
  if (WIFSIGNALED(status)) return printable(program) + " " + describe_fatal_signal(WTERMSIG(status));
  return printable(program) + " has ended" +
         (status == 0 ? "" : " with exit status " + std::to_string(WEXITSTATUS(status)));
}

}  // namespace relan::launcher
