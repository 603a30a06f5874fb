// Implements write_to_standard_error() on Linux. The Windows version is in ../windows/console.cpp.
#include <poll.h>
#include <unistd.h>

#include "apps/launcher/common/messages.h"

namespace relan::launcher {

bool write_to_standard_error(const std::string& text) {
  pollfd output{.fd = STDERR_FILENO, .events = POLLOUT};
  return poll(&output, 1, 0) > 0 && write(STDERR_FILENO, text.data(), text.size()) > 0;
}

}  // namespace relan::launcher
