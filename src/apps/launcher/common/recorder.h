#pragma once

#include "apps/launcher/common/drops.h"
#include "apps/launcher/common/options.h"
#include "core/bytes/non_copyable.h"
#include "core/diagnostics/capture.h"
#include "platform/os/spool.h"

namespace relan::launcher {

// Writes the output of --trace and --pcap on background threads. If a file stalls, whole packets are dropped.
class Recorder : NonCopyable {
 public:
  // Starts a thread for each output. Throws CommandError.
  Recorder(const LaunchOptions& options, Drops& drops);
  // Waits briefly for pending writes, and warns if the capture is incomplete.
  ~Recorder();

  // Returns the Monitor's per-packet callback, which is empty if neither option is set.
  std::function<void(const diagnostics::PacketInfo&, Time)> packet_callback();
  // Prints "relan: LINE" to standard error, after any queued trace lines. Returns false if it is dropped.
  bool print_in_order(std::string_view line);

 private:
  void record(const diagnostics::PacketInfo& packet, Time now);

  const LaunchOptions& options_;
  Drops& drops_;
  Time start_ = os::clock_now();
  Duration start_since_1970_;
  diagnostics::Capture capture_;
  std::optional<os::Spool> trace_;
  std::optional<os::Spool> pcap_;
};

}  // namespace relan::launcher
