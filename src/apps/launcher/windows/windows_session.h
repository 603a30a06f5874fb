#pragma once

#include "apps/launcher/common/game_session.h"
#include "apps/launcher/windows/broker_client.h"
#include "apps/launcher/windows/gateway.h"
#include "apps/launcher/windows/user_pipe.h"
#include "apps/librelan/host_handle.h"
#include "platform/os/stop_requests.h"
#include "platform/os/task_queue.h"

namespace relan::launcher {

// The Windows half of a GameSession. relan's DLL forwards the game's WinSock calls to this process, where
// librelan's WinSock emulation (`host_`) serves them. `host_` owns the LanNode and runs it on its I/O thread.
class WindowsSession final : public GameSession, windows::Gateway::Observer {
 public:
  explicit WindowsSession(LaunchOptions options) : GameSession(std::move(options)) {}
  ~WindowsSession() override;

  // Replaces play() when the game is already running and has loaded one of relan's stand-ins for a system
  // DLL (the drop-in DLLs). Returns when the game has ended.
  void serve_drop_in();

  os::EventLoop& loop() override { return loop_; }
  [[nodiscard]] bool terminated() const override { return terminated_; }
  void handle_move(const link::Invite& invite, const std::shared_ptr<link::Tunnel>& tunnel) override;

 private:
  // A game of "relan run".
  struct AddedGame {
    std::string name;
    std::shared_ptr<windows::BrokerClient> first;
  };

  void connect() override;
  void with_node(const std::function<void(lan::LanNode&)>& use) override;
  void poll(Time deadline) override;
  bool take_interrupt() override { return os::StopRequests::take(); }
  void run_game() override;
  bool all_processes_ended() override { return terminated_ || windows::BrokerClient::count() == 0; }
  bool run_next_game() override;
  void disconnect() override;
  int exit_status() override;

  std::string status_json(lan::LanNode& node) override;
  void request_end() override;
  void adopt(uint32_t process) override;
  void set_window_programs(lan::LanNode& node, const std::vector<std::string>& programs) override;

  // These run under librelan's global lock.
  windows::Gateway& gateway();
  void handle_outside_address(Endpoint to, ByteView datagram) override;
  void handle_outside_name(const std::string& name) override;
  void handle_closed_local_port(uint16_t port) override;
  void handle_false_sender() override { drops_.add(Drop::kOutsideLan); }
  void list_programs(lan::LanNode& node);

  // In room_requests.cpp. The first two run on the thread of request_pipe_.
  std::string answer_request(const std::string& text, DWORD client);
  void add_game(const boost::json::object& request, DWORD client);
  boost::json::object answer_on_loop(const boost::json::object& request);
  void close_requests();

  void note_steam_request();
  std::string answer_status_pipe();  // runs on the thread of status_
  // Runs `job` on another thread while this one keeps running the event loop, which a relay in this process
  // may need. Throws Interrupted on Ctrl-C.
  void run_blocking(std::function<void()> job);

  os::EventLoop loop_;
  os::StopRequests requests_{loop_};
  std::shared_ptr<librelan::HostHandle> host_;  // an emulated computer on the LAN, not a game's host
  os::Handle process_;
  std::shared_ptr<windows::BrokerClient> game_;
  std::shared_ptr<windows::BrokerClient> adopted_;  // the latest game that was added, until all have ended
  std::vector<std::string> own_programs_;  // the names of the command's game, or of the window's games
  std::vector<AddedGame> added_;
  std::set<uint16_t> closed_ports_;
  std::optional<Time> steam_deadline_;  // set while Steam is expected to start the game again
  os::TaskQueue tasks_{loop_};
  std::optional<PipeServer> status_;
  std::optional<PipeServer> request_pipe_;
  bool is_drop_in_ = false;
  bool terminated_ = false;
};

}  // namespace relan::launcher
