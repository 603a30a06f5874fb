#include "apps/launcher/common/game_ending.h"

#include "core/bytes/text.h"
#include "platform/os/win32.h"

namespace relan::launcher {
namespace {

// Returns the words that follow "crashed", or null. A process that crashes exits with the exception's code.
const char* crash_cause(DWORD exit_code) {
  switch (exit_code) {
    case EXCEPTION_ACCESS_VIOLATION: return "with a memory error (access violation)";
    case EXCEPTION_STACK_OVERFLOW: return "with a memory error (stack overflow)";
    case 0xC0000374: return "with a memory error (heap corruption)";
    case 0xC0000409: return "after finding an error of its own (fail-fast exception)";
    case 0xE06D7363: return "after finding an error of its own (unhandled C++ exception)";
    case EXCEPTION_ILLEGAL_INSTRUCTION:
    case EXCEPTION_PRIV_INSTRUCTION: return "on an instruction that this processor cannot run";
    case EXCEPTION_INT_DIVIDE_BY_ZERO: return "with a calculation error (division by zero)";
    default: return nullptr;
  }
}

}  // namespace

std::optional<std::string> describe_crash(const std::string& program, int status) {
  const char* cause = crash_cause(static_cast<DWORD>(status));
  return cause == nullptr ? std::nullopt : std::optional(printable(program) + " crashed " + cause);
}

std::string describe_ending(const std::string& program, int status) {
  return printable(program) + " has ended" +
         (status == 0 ? "" : " with exit code " + std::to_string(static_cast<DWORD>(status)));
}

}  // namespace relan::launcher
