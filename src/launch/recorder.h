#pragma once

#include "inspect/capture.h"
#include "launch/drops.h"
#include "launch/options.h"
#include "os/spool.h"

namespace relan::launch {

// Writes --trace and --pcap. What a stalled file cannot take is dropped, a whole packet at a time.
class Recorder {
 public:
  // It may start threads. Throws Error.
  Recorder(const Options& options, Drops& drops);
  Recorder(const Recorder&) = delete;
  Recorder& operator=(const Recorder&) = delete;
  // It waits a little for its files, and tells the player if something is missing from the capture.
  ~Recorder();

  // Empty if there is nothing to write.
  std::function<void(const inspect::Sighting&, Time)> intake();
  // As tell(), but behind the trace, with which that would race for standard error.
  bool tell_in_turn(std::string_view line);

 private:
  void record(const inspect::Sighting& seen, Time now);

  const Options& options_;
  Drops& drops_;
  Time start_ = os::clock_now();
  Duration start_since_1970_;
  inspect::Capture capture_;
  std::optional<os::Spool> trace_;
  std::optional<os::Spool> pcap_;
};

}  // namespace relan::launch
