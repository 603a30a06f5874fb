#pragma once

#include "core/bytes/text.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Repeats udev's notices of new and removed devices, such as pads, in the game's network namespace, which
// they do not reach by themselves. The copies come from the player and not from root. libudev accepts such
// notices since systemd 252.
class DeviceNotices : NonCopyable {
 public:
  // Call in the machine's network namespace. Invalid on failure.
  static os::Fd subscribe();
  // Construct in the game's network namespace, with CAP_NET_ADMIN there.
  DeviceNotices(os::EventLoop& loop, os::Fd subscription);

 private:
  void repeat();

  os::Fd machine_;
  os::Fd game_;
  os::Watch watch_;
};

}  // namespace relan::launcher
