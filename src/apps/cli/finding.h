// Prints one line of the report of "relan doctor" or "relan blur doctor".
#pragma once

#include <cstdint>
#include <iostream>
#include <string>

#include "apps/cli/screen.h"

namespace relan::cli {

enum class Verdict : uint8_t { kOk, kNote, kFailed };

// The lines that print_finding() has printed.
inline std::string& printed_findings() {
  static std::string lines;
  return lines;
}

inline void print_finding(Verdict verdict, std::string_view stage, std::string_view text) {
  std::string line = verdict == Verdict::kOk ? "ok    " : verdict == Verdict::kNote ? "note  " : "FAIL  ";
  write_output(line.append(stage).append(": ").append(text).append("\n"));
  printed_findings() += line;
}

}  // namespace relan::cli
