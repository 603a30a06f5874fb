// What the launchers for Linux and for Windows share with the command line.
#pragma once

#include "core/lan/names.h"
#include "core/link/impairment.h"
#include "core/transport/room_connection.h"
#include "platform/link/native_link.h"

namespace relan::launcher {

struct LaunchOptions {
  std::vector<std::string> command;
  std::string name;  // valid: see lan::is_valid_name()
  std::vector<lan::Alias> aliases;
  link::NativeOptions link;
  std::optional<std::string> ca_file;  // from which the link's trust was loaded
  uint16_t hold_seconds = link::ConnectionOptions().hold_seconds;
  bool quiet = false;
  bool internet = false;
  uint8_t trace = 0;  // its level
  std::optional<std::string> pcap_file;
  link::Impairment impairment;
};

// A signal ended the wait for a seat.
struct Interrupted {
  int signal = 0;
};

// How the program is to end: a wait status, or on Windows its exit code.
#ifdef _WIN32
constexpr int status_for(int exit_code) { return exit_code; }
constexpr int status_for(Interrupted interrupted) { return 128 + interrupted.signal; }
#else
constexpr int status_for(int exit_code) { return exit_code << 8; }
constexpr int status_for(Interrupted interrupted) { return interrupted.signal; }
#endif

}  // namespace relan::launcher
