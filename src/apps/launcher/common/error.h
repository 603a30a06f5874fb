#pragma once

#include <stdexcept>
#include <string>

namespace relan::launcher {

// Why a game cannot start, in words for the player: what happened, and what to do next.
class Error : public std::runtime_error {
 public:
  // The last two are the shell's.
  static constexpr int kFailed = 1;
  static constexpr int kNotExecutable = 126;
  static constexpr int kNotFound = 127;

  explicit Error(const std::string& message, int exit_code = kFailed)
      : std::runtime_error(message), exit_code_(exit_code) {}

  [[nodiscard]] int exit_code() const { return exit_code_; }

 private:
  int exit_code_;
};

}  // namespace relan::launcher
