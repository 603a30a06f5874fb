// Prints one line of the report of "relan doctor" or "relan blur doctor".
#pragma once

#include <iostream>

namespace relan::cli {

enum class Verdict : uint8_t { kOk, kNote, kFailed };

inline void print_finding(Verdict verdict, std::string_view stage, std::string_view text) {
  std::string line = verdict == Verdict::kOk ? "ok    " : verdict == Verdict::kNote ? "note  " : "FAIL  ";
  std::cout << line.append(stage).append(": ").append(text).append("\n") << std::flush;
}

}  // namespace relan::cli
