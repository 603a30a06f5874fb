#pragma once

#include "apps/launcher/linux/supervisor_channel.h"
#include "core/bytes/non_copyable.h"
#include "core/bytes/time.h"
#include "platform/os/signals.h"

namespace relan::launcher {

// The process that the shell started, as it was then.
struct JobIdentity {
  static JobIdentity of_this_process();

  pid_t pid = 0;
  pid_t group = 0;
  sigset_t mask{};  // the blocked signals, which the game inherits
};

// relan as the shell knows it: the process that the shell started, which receives the job's signals, and
// which must stop before the shell shows its prompt.
//
// A relay, and the LAN of a game from "relan run", have to go on while the job is stopped. With `split`, the
// process that the shell started therefore only passes on signals, stops when asked, and ends as its child
// does. The child ("lan-relay" in ps) does all the work. SIGHUP, SIGINT, SIGQUIT and SIGTERM may also be sent
// to the child, which owns the relay's port. A signal to both processes counts once.
class ShellJob : NonCopyable {
 public:
  struct Signal {
    int number = 0;
    bool to_whole_job = false;  // the terminal sent the signal to the job's process group
  };

  // Blocks the job's signals. With `split`, returns only in the child. Construct before any thread or socket.
  explicit ShellJob(bool split);

  [[nodiscard]] const JobIdentity& identity() const { return identity_; }
  // Takes a child out of the job's process group, where SIGSTOP would reach it. Call once the game has
  // started.
  void leave_group() const;

  // Call next_signal() when either is readable. parent_fd() is -1 without `split`.
  [[nodiscard]] int signal_fd() const { return signals_.fd(); }
  [[nodiscard]] int parent_fd() const { return parent_.fd(); }
  std::optional<Signal> next_signal();

  // Stops the job with `signal`. next_signal() returns SIGCONT when the job goes on.
  void stop(int signal);
  [[nodiscard]] bool is_stopped() const { return is_stopped_; }

 private:
  struct Delivery {  // of a signal to the child
    int number = 0;
    bool through_parent = false;
    Time time;
  };

  [[nodiscard]] bool is_split() const { return getpid() != identity_.pid; }
  [[nodiscard]] std::optional<Signal> read_own_signal() const;
  std::optional<Signal> read_child_signal();
  bool is_duplicate(int signal, bool through_parent);
  [[noreturn]] void stand_in_for(pid_t child, const SupervisorChannel& channel) const;

  JobIdentity identity_ = JobIdentity::of_this_process();
  os::SignalReader signals_;
  SupervisorChannel parent_;
  std::vector<Delivery> unpaired_;  // at most one for each signal
  bool is_stopped_ = false;
};

// Ends this process as the waitpid() `status` describes: with the same exit code, or by the same signal.
[[noreturn]] void exit_as(int status);

}  // namespace relan::launcher
