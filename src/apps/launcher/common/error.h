#pragma once

#include <stdexcept>
#include <string>

namespace relan::launcher {

// A failure that ends the command. The message is for the player: what happened, and what to do next.
class CommandError : public std::runtime_error {
 public:
  // Exit codes. 126 and 127 follow the shell's convention.
  static constexpr int kFailed = 1;
  static constexpr int kNotExecutable = 126;
  static constexpr int kNotFound = 127;

  explicit CommandError(const std::string& message, int exit_code = kFailed)
      : std::runtime_error(message), exit_code_(exit_code) {}

  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

}  // namespace relan::launcher
