#pragma once

#include <string>
#include <vector>

#include "apps/launcher/linux/channel.h"
#include "core/bytes/address.h"
#include "core/bytes/non_copyable.h"

namespace relan::launcher {

// relan's hold on the game's namespaces.
struct NamespaceFds {
  os::Fd hosts_file;
  os::Fd control_tap;
  os::Fd datagram_tap;
  os::Fd game_namespace;  // keeps a finished game's last TCP bytes flowing
};

// A game and everything that it starts, as relan sees them through the keeper. Destroying it kills
// whatever is left. Failures throw Error.
class Game : NonCopyable {
 public:
  // Builds the namespaces. Make it before any thread or socket, and before any signal is blocked.
  explicit Game(const std::vector<std::string>& command);
  ~Game();

  NamespaceFds& plumbing() { return plumbing_; }
  void set_address(Ipv4 address);
  void start(bool own_group);
  // The first process's group, or the last one that it was known to have.
  pid_t group();

  // A socket from NamespaceNetwork::open_tcp_socket(). Invalid if there is none to be had.
  os::Fd open_tcp_socket();
  // For a signal that relan's whole process group has had: it goes only to those outside that.
  void send_job_signal(int signal) const { news_.send({.kind = Note::Kind::kJobSignal, .value = signal}); }
  void send_signal(int signal) const { news_.send({.kind = Note::Kind::kSignal, .value = signal}); }

  // Call read_news() when this is readable, until all_gone().
  [[nodiscard]] int news_fd() const { return news_.fd(); }
  void read_news();

  // The signal that has the first process stopped, once.
  std::optional<int> take_stop() { return std::exchange(stop_, std::nullopt); }
  // The wait status of the first process.
  [[nodiscard]] std::optional<int> status() const { return status_; }
  [[nodiscard]] bool all_gone() const { return all_gone_; }

 private:
  Note call(const Note& note);
  Note await_answer();

  Channel calls_;
  Channel news_;
  pid_t keeper_ = 0;
  pid_t first_ = 0;
  pid_t group_ = 0;
  NamespaceFds plumbing_;
  std::vector<pid_t> inherited_;  // children that relan had from before its exec
  std::optional<int> stop_;
  std::optional<int> status_;
  bool all_gone_ = false;
};

}  // namespace relan::launcher
