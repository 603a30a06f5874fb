// The Linux half of a GameSession. The game runs in its own network namespace, and a PacketBridge moves
// packets between that namespace and the LanNode. Everything runs on one thread.
#include "apps/launcher/common/game_session.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/linux/desktop.h"
#include "apps/launcher/linux/files.h"
#include "apps/launcher/linux/game_environment.h"
#include "apps/launcher/linux/game_runner.h"
#include "apps/launcher/linux/host_name.h"
#include "apps/launcher/linux/hosts_file.h"
#include "apps/launcher/linux/packet_bridge.h"
#include "apps/launcher/linux/status_socket.h"
#include "platform/os/random.h"
#include "platform/os/socket.h"

namespace relan::launcher {
namespace {

constexpr std::string_view kStillDelivering = "waiting to deliver the game's last data; Ctrl-C gives up";

class LinuxSession final : public GameSession {
 public:
  explicit LinuxSession(LaunchOptions options)
      : GameSession(std::move(options)),
        shell_job_(/*split=*/options_.runs_relay || isatty(STDIN_FILENO) == 1 || isatty(STDERR_FILENO) == 1),
        game_(options_.command, shell_job_.identity(), options_.internet),
        hosts_{.machine_name = current_host_name(),
               .aliases = options_.aliases,
               .machine_entries = options_.internet ? read_file("/etc/hosts") : ""} {
    pid_ = shell_job_.identity().pid;
    os::raise_file_limit();
  }

  ~LinuxSession() override {
    // After an error or a signal we may still be in the room.
    if (node_) node_->transport().abandon();
    window_.reset();
    monitor_.reset();
    recorder_.reset();
  }

  os::EventLoop& loop() override { return loop_; }
  [[nodiscard]] bool terminated() const override { return job_.terminated(); }
  void set_stop_notice(const std::string& line) override { job_.set_stop_notice(line); }

 private:
  void connect() override {
    const link::Network network =
        link::impair(options_.network(loop_), options_.impairment, os::random_number());
    node_.emplace(lan::LanNode::Options{network, invite_, options_.name, options_.hold_seconds,
                                        /*rejoin=*/true, options_.make_transport, options_.profile(),
                                        lan::kPlayerMessages},
                  os::clock_now());
    node_->stack().announce_full_ip();
    if (!run_until([&] { return node_->is_ready() || node_->has_ended(); }))
      throw Interrupted{job_.last_interrupt()};
  }

  void with_node(const std::function<void(lan::LanNode&)>& use) override { use(node_.value()); }
  bool take_interrupt() override { return job_.take_interrupt(); }
  void request_end() override { kill(getpid(), SIGTERM); }
  bool all_processes_ended() override { return window_ || game_.all_ended(); }
  int exit_status() override { return runner_.exit_status(); }
  void run_game() override {
    for (const uint16_t port : options_.local_ports) desktop_.allow_local(port);
    desktop_.prepare_for(desktop_variables_);
    runner_.run_game();
  }
  bool run_next_game() override { return runner_.run_next_game(); }
  void await_added_games() override { runner_.close(); }

  void poll(Time deadline) override {
    lan::LanNode& node = node_.value();
    if (bridge_) deadline = std::min({deadline, bridge_->next_deadline(), monitor_.value().next_deadline()});
    deadline = std::min(deadline, runner_.next_deadline());
    loop_.wait(std::min(deadline, node.next_deadline()));
    const Time now = loop_.now();
    while (const auto event = node.poll_event(now)) {
      if (const auto* member = std::get_if<lan::MemberChanged>(&*event)) {
        write_hosts();
        report(*member);
      } else if (const auto* change = std::get_if<lan::MembershipChanged>(&*event)) {
        handle_membership(*change);
      } else if (bridge_) {
        bridge_->handle_event(*event);
      }
    }
    if (bridge_) {
      bridge_->run_once();
      monitor_.value().run(now);
    }
    node.flush(now);
    job_.run_once();
    runner_.run_once(now);
    hold_notices(shell_job_.is_stopped());
  }

  void handle_membership(const lan::MembershipChanged& change) {
    using What = lan::MembershipChanged::What;
    if (change.what == What::kJoined || change.what == What::kRejoined) hosts_.own_address = change.address;
    if (bridge_ || change.what == What::kJoined) write_hosts();
    if (change.what == What::kJoined) {
      game_.set_address(change.address);
      start_monitor(node_.value());
      bridge_.emplace(loop_, node_->stack(), monitor_.value(), game_, drops_, options_.internet,
                      [this](std::string_view line) { notify(line); });
      status_.emplace(loop_, shell_job_.identity().pid, [this] { return status_json(node_.value()); });
      runner_.open(shell_job_.identity().pid);
    } else if (change.what == What::kRejoined && change.address != change.previous_address) {
      bridge_.value().follow_address(game_);
    }
    report(change);
    if (change.what == What::kLinkDown && draining_) notify(kStillDelivering);
  }

  void write_hosts() {
    const lan::Directory& directory = node_.value().stack().directory();
    if (std::exchange(host_name_, directory.name()) != directory.name()) game_.set_host_name(host_name_);
    const lan::ShownNames shown(directory);
    hosts_.members = {{hosts_.own_address, {directory.name(), shown.own}}};
    for (const auto& [index, entry] : directory.entries())
      hosts_.members[lan::address_of(index)] = {entry.name.empty() ? lan::stock_name(index) : entry.name,
                                                shown.peers.at(index)};
    const std::string text = hosts_.text();
    os::check(pwrite(game_.fds().hosts_file.get(), text.data(), text.size(), 0),
              "write the game's /etc/hosts");
  }

  // A game that writes to a TCP socket and exits expects its unsent data to arrive, so drain before leaving.
  void disconnect() override {
    lan::LanNode& node = node_.value();
    transport::Transport& transport = node.transport();
    transport.stop_outlasting_relay();
    PacketBridge& bridge = bridge_.value();
    bridge.drain();
    draining_ = true;
    if (transport.in_room() && transport.failure()) notify(kStillDelivering);
    Time progress = loop_.now();
    bool interrupted = false;
    while (const auto latest = bridge.tcp().last_progress()) {
      progress = std::max(progress, *latest);
      if (interrupted || loop_.now() >= progress + kDrainTimeout) break;
      const size_t backlog = transport.backlog();
      poll(progress + kDrainTimeout);
      // The timeout does not run during an outage: either the link reconnects, or every stream is reset.
      if (transport.backlog() < backlog || transport.failure()) progress = loop_.now();
      interrupted = take_interrupt();
    }
    node.leave(loop_.now());
    node.flush(loop_.now());
    if (!interrupted) run_until([&] { return node.has_ended(); });
    report_drops(node);
  }

  std::string status_json(lan::LanNode& node) override {
    bridge_.value().count_overflow();
    return answer_status(node, node.drop_summary(), loop_.now());
  }

  // The supervisor inherits the adapted environment.
  DesktopVariables desktop_variables_ = adapt_environment_to_desktop();
  // These two come first, because their constructors fork.
  ShellJob shell_job_;
  GameProcess game_;
  os::EventLoop loop_;
  Desktop desktop_{loop_, game_, desktop_variables_, options_.internet,
                   [this](const std::string& text) { give_hint(text); }};
  JobControl job_{loop_, shell_job_, game_};
  GameRunner runner_{
      *this,
      options_,
      job_,
      game_,
      desktop_,
      {.member = [this] { return describe_self(node_.value()); },
       .running = [this](const std::vector<std::string>& programs) { set_running(node_.value(), programs); },
       .command =
           [this](const std::vector<std::string>& words) {
             return options_.handle_command({words, node_.value().stack().directory(), shared_invite()});
           },
       .idle = [this] { monitor_.value().finish(loop_.now()); }}};
  HostsFile hosts_;
  std::string host_name_;  // the game's
  std::optional<lan::LanNode> node_;
  std::optional<PacketBridge> bridge_;  // created, like status_, by the first join
  std::optional<StatusSocket> status_;
  bool draining_ = false;
};

}  // namespace

std::unique_ptr<GameSession> GameSession::create(LaunchOptions options) {
  return std::make_unique<LinuxSession>(std::move(options));
}

}  // namespace relan::launcher
