// The parts of "relan doctor" that only Windows has.
#pragma once

#include <string>
#include <vector>

namespace relan::cli {

#ifdef _WIN32
// Runs the self-test through each DLL, and checks the timers and the firewall. Returns whether games can run.
bool check_system();
// Writes the findings so far to a file for a bug report, without `secrets`, and says where the file is.
void save_report(const std::vector<std::string>& secrets);
#else
inline bool check_system() { return true; }
inline void save_report(const std::vector<std::string>& /*secrets*/) {}
#endif

}  // namespace relan::cli
