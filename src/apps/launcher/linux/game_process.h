#pragma once

#include "apps/launcher/linux/room_namespaces.h"
#include "apps/launcher/linux/shell_job.h"
#include "apps/launcher/linux/supervisor_channel.h"
#include "core/bytes/address.h"
#include "core/bytes/non_copyable.h"

namespace relan::launcher {

// The descriptors through which relan reaches into the game's namespaces.
struct NamespaceFds {
  os::Fd hosts_file;       // the game's /etc/hosts, open for writing
  os::Fd control_socket;   // packet socket for ARP and TCP
  os::Fd datagram_socket;  // packet socket for all other IP
  os::Fd game_namespace;   // keeps the namespace alive, so that TCP data is delivered after the game exits
  os::Fd supervisor;       // its folder in /proc, whose name need not be its pid
};

// relan's handle to the game and its descendants, which it controls through the supervisor: a helper process
// that is the game's parent (supervisor.h). It runs one game at a time. The destructor kills the processes
// that remain in the room. Failures throw CommandError.
class GameProcess : NonCopyable {
 public:
  // Forks the supervisor, which builds the namespaces. Construct before creating any thread or socket.
  GameProcess(const std::vector<std::string>& command, const JobIdentity& job, bool internet);
  ~GameProcess();

  NamespaceFds& fds() { return fds_; }
  void set_address(Ipv4 address);
  void set_host_name(const std::string& name) const {
    requests_.send({.kind = SupervisorMessage::Kind::kSetHostName, .text = name});
  }
  // Keeps the game from connecting to the Unix socket at `path`.
  [[nodiscard]] std::error_code hide_socket(const std::string& path);
  // Each starts a first process, once all_ended() for any earlier one. `flags` are StartFlags. The prompt's
  // other arguments are those of ask_for_next_game().
  void start(const std::vector<std::string>& command, int flags);
  void start_prompt(const std::string& program, int answer, int flags);
  // Ends the supervisor, which kills the processes that remain. Call only when all_ended().
  void finish();
  // For the games that "relan run" adds.
  const RoomNamespaces& namespaces();
  // Whether `process` belongs to any game in the room.
  [[nodiscard]] bool has_process(pid_t process) const;
  [[nodiscard]] pid_t first_pid() const { return first_pid_; }
  // Returns the process group of the game's first process, or its last known group.
  pid_t group();

  // Returns a TCP socket that can bind to any member's address and connect to the game. Invalid on failure.
  os::Fd open_tcp_socket(bool ipv6);
  // Forwards a signal that relan's process group has received, to the game's processes outside that group.
  void send_job_signal(int signal) const { events_.send({SupervisorMessage::Kind::kJobSignal, signal}); }
  void send_signal(int signal) const { events_.send({SupervisorMessage::Kind::kSignal, signal}); }
  // Continues the game with a single SIGCONT. A second one could undo a stop that came in between.
  void resume() const { events_.send({SupervisorMessage::Kind::kResume}); }

  // Call read_events() when this is readable, until finish().
  [[nodiscard]] int event_fd() const { return events_.fd(); }
  void read_events();

  // Returns the signal that stopped the first process, once for each stop.
  std::optional<int> take_stop() { return std::exchange(stop_, std::nullopt); }
  // The wait status of the first process.
  [[nodiscard]] std::optional<int> status() const { return status_; }
  [[nodiscard]] bool all_ended() const { return all_ended_; }

 private:
  void start_first_process(SupervisorMessage request, os::Fd file);
  SupervisorMessage call(const SupervisorMessage& request);
  SupervisorMessage await_reply();

  SupervisorChannel requests_;
  SupervisorChannel events_;
  pid_t job_group_;
  pid_t supervisor_ = 0;  // zero after finish()
  pid_t first_pid_ = 0;   // the process that start() created
  pid_t group_ = 0;
  NamespaceFds fds_;
  std::optional<RoomNamespaces> namespaces_;
  std::vector<pid_t> inherited_;  // descendants from before relan's exec, which are not killed
  std::optional<int> stop_;
  std::optional<int> status_;
  bool all_ended_ = false;
};

}  // namespace relan::launcher
