// The named pipes through which other commands reach a relan.exe that is in a room. Each is named after the
// user and the pid. Only that user can open the pipes, and only from this machine.
#pragma once

#include <functional>
#include <optional>
#include <thread>

#include "apps/launcher/common/status_query.h"
#include "core/bytes/non_copyable.h"
#include "platform/os/win32.h"

namespace relan::launcher {

enum class Pipe : uint8_t {
  kStatus,    // the client only reads: a report for "relan status"
  kRequests,  // the client writes one message, and reads the reply
};

// The listening side. Does nothing if the pipe cannot be made.
class PipeServer : NonCopyable {
 public:
  // Runs on the pipe's own thread. `client` is a pid. If the reply is empty, the client is told nothing.
  using Handler = std::function<std::string(const std::string& request, DWORD client)>;

  PipeServer(Pipe kind, Handler handler);
  ~PipeServer();  // waits for a running call of the handler

 private:
  void serve(os::Handle pipe);

  Pipe kind_;
  Handler handler_;
  os::Handle stop_;  // an event
  std::thread thread_;
};

// Returns the reply of `process`, which is empty after the timeout. Returns nullopt if it has no such pipe.
std::optional<std::string> ask_process(Pipe kind, DWORD process, std::string_view request,
                                       DWORD timeout_ms = kStatusTimeoutMs);

}  // namespace relan::launcher
