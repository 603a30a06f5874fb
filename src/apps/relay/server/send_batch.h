// Unused by the server. Only platform/os/windows/system.cpp and os_test.cpp still refer to SendBatch.
#pragma once

#include <span>

#include "platform/os/socket.h"

namespace relan::os {

class SendBatch {
 public:
  explicit SendBatch(bool untried);
  ~SendBatch();
  void run(std::span<Send> sends);

 private:
  bool untried_;
};

#ifndef _WIN32
inline SendBatch::SendBatch(bool untried) : untried_(untried) {}
inline SendBatch::~SendBatch() = default;
inline void SendBatch::run(std::span<Send> sends) {
  for (Send& send : sends) send_one(send);
}
#endif

}  // namespace relan::os
