#pragma once

#include "apps/launcher/common/game_session.h"
#include "apps/launcher/windows/broker_client.h"
#include "apps/launcher/windows/status_pipe.h"
#include "apps/librelan/host_handle.h"
#include "platform/os/stop_requests.h"

namespace relan::launcher {

// The Windows half of a GameSession. relan's DLL forwards the game's WinSock calls to this process, where
// librelan's WinSock emulation (`host_`) serves them. `host_` owns the LanNode and runs it on its I/O thread.
class WindowsSession final : public GameSession {
 public:
  explicit WindowsSession(LaunchOptions options) : GameSession(std::move(options)) {}
  ~WindowsSession() override;

  // Replaces play() when the game is already running and has loaded relan's stand-ins for wsock32.dll or
  // dplayx.dll (the drop-in DLLs). Returns when the game has ended.
  void serve_drop_in();

  os::EventLoop& loop() override { return loop_; }
  [[nodiscard]] bool terminated() const override { return terminated_; }
  void handle_move(const link::Invite& invite, const std::shared_ptr<link::Tunnel>& tunnel) override;

 private:
  void connect() override;
  void with_node(const std::function<void(lan::LanNode&)>& use) override;
  void poll(Time deadline) override;
  bool take_interrupt() override { return os::StopRequests::take(); }
  void run_game() override;
  bool all_processes_ended() override { return terminated_ || windows::BrokerClient::count() == 0; }
  void disconnect() override;
  int exit_status() override;

  std::string status_json(lan::LanNode& node) override;
  void request_end() override;
  void adopt(uint32_t process) override;
  void set_window_programs(lan::LanNode& node, const std::vector<std::string>& programs) override {
    set_running(node, programs);
  }

  std::string answer_status_pipe();  // runs on the thread of status_
  // Runs `job` on another thread while this one keeps running the event loop, which a relay in this process
  // may need. Throws Interrupted on Ctrl-C.
  void run_blocking(std::function<void()> job);

  os::EventLoop loop_;
  os::StopRequests requests_{loop_};
  std::shared_ptr<librelan::HostHandle> host_;  // an emulated computer on the LAN, not a game's host
  os::Handle process_;
  std::shared_ptr<windows::BrokerClient> game_;
  std::shared_ptr<windows::BrokerClient> adopted_;  // the latest game of the window, until all have ended
  std::optional<StatusPipe> status_;
  bool terminated_ = false;
};

}  // namespace relan::launcher
