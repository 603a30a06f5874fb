// The entry point on Linux.
#include "apps/cli/commands.h"
#include "apps/launcher/linux/shell_job.h"

namespace {

// Keeps a socket from becoming descriptor 0, 1 or 2. With O_CLOEXEC, the game finds those still closed.
void fill_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

}  // namespace

int main(int argc, char** argv) {
  fill_standard_descriptors();
  relan::launcher::exit_as(
      relan::cli::dispatch(argc > 0 ? *argv : "", {argv + std::min(argc, 1), argv + argc}));
}
