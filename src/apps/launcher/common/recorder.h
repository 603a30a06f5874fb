#pragma once

#include "apps/launcher/common/drops.h"
#include "apps/launcher/common/options.h"
#include "core/bytes/non_copyable.h"
#include "core/diagnostics/capture.h"
#include "platform/os/spool.h"

namespace relan::launcher {

// Writes --trace and --pcap. What a stalled file cannot take is dropped, a whole packet at a time.
class Recorder : NonCopyable {
 public:
  // It may start threads. Throws Error.
  Recorder(const LaunchOptions& options, Drops& drops);
  // It waits a little for its files, and tells the player if something is missing from the capture.
  ~Recorder();

  // Empty if there is nothing to write.
  std::function<void(const diagnostics::PacketInfo&, Time)> intake();
  // As tell(), but behind the trace, with which that would race for standard error.
  bool tell_in_turn(std::string_view line);

 private:
  void record(const diagnostics::PacketInfo& seen, Time now);

  const LaunchOptions& options_;
  Drops& drops_;
  Time start_ = os::clock_now();
  Duration start_since_1970_;
  diagnostics::Capture capture_;
  std::optional<os::Spool> trace_;
  std::optional<os::Spool> pcap_;
};

}  // namespace relan::launcher
