// The entry point on Linux.
#include <algorithm>
#include <span>
#include <utility>

#include "apps/cli/commands.h"
#include "apps/launcher/linux/shell_job.h"
#include "core/bytes/dashes.h"

namespace {

// Keeps a socket from becoming descriptor 0, 1 or 2. With O_CLOEXEC, the game finds those still closed.
void fill_standard_descriptors() {
  for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; ++fd) {
    if (fcntl(fd, F_GETFD) < 0) open("/dev/null", O_RDWR | O_CLOEXEC);
  }
}

// Overwrites invites, URLs and tokens in the command line, which every user of the machine can read. The
// game's own arguments stay. `words` are the arguments after restore_dashes().
void hide_secrets(std::span<char*> arguments, const relan::cli::Words& words) {
  bool is_token = false;
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string_view word = words[i];
    if (word == "--") return;
    const std::string_view option = word.starts_with("--") ? word.substr(0, word.find('=')) : "";
    const bool names_token = option.ends_with("token");
    const bool is_secret = std::exchange(is_token, names_token && option == word) || names_token ||
                           word.find("://") != std::string_view::npos;
    if (!is_secret) continue;
    const std::span<char> argument(arguments[i], std::string_view(arguments[i]).size());
    std::ranges::fill(option.empty() ? argument : argument.last(word.size() - option.size()), '*');
  }
}

}  // namespace

int main(int argc, char** argv) {
  fill_standard_descriptors();
  const std::span<char*> arguments(argv + std::min(argc, 1), argv + argc);
  const relan::cli::Words words = relan::restore_dashes({arguments.begin(), arguments.end()});
  hide_secrets(arguments, words);
  relan::launcher::exit_as(relan::cli::dispatch(argc > 0 ? *argv : "", words));
}
