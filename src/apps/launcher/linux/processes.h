// Helpers for running a program, and for listing and killing processes through /proc.
#pragma once

#include <sys/types.h>

#include <vector>

#include "apps/launcher/common/error.h"

namespace relan::launcher {

// Returns the path that execvp() would run. Throws CommandError if there is none.
std::string find_program(const std::string& name);

// Executes `path`, or runs it with /bin/sh if it is a text file without "#!". Returns only on failure.
void run_program(std::string path, std::vector<std::string> command);

// Replaces the name and the command line that ps, killall and pkill see.
void set_process_title(const char* title);

// Explains an errno of execvp() to the player.
CommandError cannot_run(const std::string& name, int error);

bool is_stopped(pid_t process);

std::vector<pid_t> all_processes();

// Returns the caller's descendants, without the processes in `spared` and their descendants.
std::vector<pid_t> descendants(const std::vector<pid_t>& spared = {});

// Kills descendants(spared) until none is left. The caller must be a subreaper.
void kill_descendants(const std::vector<pid_t>& spared = {});

// Redirects standard input and output to /dev/null, so that a pipe closes when the game closes its end.
void detach_stdin_and_stdout();

}  // namespace relan::launcher
