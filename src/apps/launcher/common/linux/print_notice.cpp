// Implements print_notice() on Linux. The Windows version is in ../windows/console.cpp.
#include <poll.h>
#include <unistd.h>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {

bool print_notice(std::string_view line) {
  const std::string text = "relan: " + std::string(line) + "\n";
  pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
  return poll(&output, 1, 0) > 0 && write(STDERR_FILENO, text.data(), text.size()) > 0;
}

}  // namespace relan::launcher
