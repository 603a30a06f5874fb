#pragma once

#include <filesystem>
#include <map>

#include "platform/os/task_queue.h"

namespace relan::ui {

// The window's loop. Threads that may outlive the window share it.
struct MainLoop {
  os::EventLoop loop;
  os::TaskQueue tasks{loop};
};

struct ProcessSpec {
  std::vector<std::string> words;                  // the program's path, and its arguments
  std::string folder;                              // empty for our own
  std::map<std::string, std::string> environment;  // in addition to ours
  std::filesystem::path log;                       // for the output, on Linux; empty for none
  bool has_channel = false;                        // see take_channel()
  bool is_suspended = false;                       // until resume(); only on Windows
};

// A program that the window has started. The program goes on if this object is destroyed, or relan ends.
class ChildProcess : NonCopyable {
 public:
  // Gets a waitpid() status, or on Windows the exit code. Runs on the loop, unless this object is gone.
  using OnExit = std::function<void(int status)>;

  // Throws std::system_error.
  ChildProcess(const ProcessSpec& spec, const std::shared_ptr<MainLoop>& main, OnExit on_exit = {});
  ~ChildProcess();

  [[nodiscard]] uint32_t id() const;
  // Returns a non-blocking socket, whose other end the program gets from inherited_channel().
  os::Fd take_channel() { return std::move(channel_); }
  void resume();
  // Ends the program and its children. On Linux they may save their state first, unless `at_once`.
  void end(bool at_once);
  // Whether the program, or any program that it has started, is running.
  [[nodiscard]] bool has_processes() const;
  // Returns nullopt if this system cannot tell.
  [[nodiscard]] std::optional<bool> is_port_bound(uint16_t port) const;

 private:
  struct State;

  std::shared_ptr<State> state_;
  os::Fd channel_;
};

// Returns an invalid Fd if this process was not started with a channel.
os::Fd inherited_channel();

}  // namespace relan::ui
