#pragma once

#include "apps/launcher/common/recorder.h"
#include "apps/launcher/windows_ipc/mailbox.h"
#include "apps/librelan/host_handle.h"
#include "core/bytes/non_copyable.h"
#include "core/diagnostics/monitor.h"
#include "platform/os/stop_requests.h"
#include "platform/os/win32.h"

namespace relan::launcher {

// As the Linux launcher's, for Windows. The seat is a host of the library's, which has a thread for it.
class GameSession : NonCopyable {
 public:
  explicit GameSession(LaunchOptions options) : options_(std::move(options)) {}
  ~GameSession();

  os::EventLoop& loop() { return loop_; }
  void run_beside(std::function<Time()> other) { beside_ = std::move(other); }

  void join(const link::Url& url);
  // Runs the game, leaves the room, and gives the game's exit code.
  int play();
  bool run_until(const std::function<bool()>& done, Time deadline = kNever);

  // Instead of play(), for a game that runs already and has loaded our DLL by itself.
  static void adopt(DWORD process);
  void serve();

  [[nodiscard]] bool terminated() const { return terminated_; }
  void set_stop_notice(const std::string& /*line*/) {}
  void notify(std::string_view line) const;

 private:
  // Keeps the loop going meanwhile, since our own relay may be on it. Ctrl-C throws Interrupted.
  void run_blocking(std::function<void()> job);
  void watch(winsock::RoomNetwork& room);
  void leave();

  LaunchOptions options_;
  std::shared_ptr<librelan::HostHandle> machine_;
  // The library's lock guards these three.
  Drops drops_;
  Recorder recorder_{options_, drops_};
  std::optional<diagnostics::Monitor> monitor_;
  os::EventLoop loop_;
  os::StopRequests requests_{loop_};
  std::function<Time()> beside_;
  Time beside_deadline_ = kNever;
  std::string greeting_;
  bool terminated_ = false;
};

}  // namespace relan::launcher
