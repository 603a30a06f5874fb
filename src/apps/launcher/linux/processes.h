// Helpers for running a program, and for listing and killing processes through /proc.
#pragma once

#include <sys/types.h>

#include <vector>

#include "apps/launcher/common/error.h"
#include "platform/os/fd.h"

namespace relan::launcher {

// Returns the path that execvp() would run. Throws CommandError if there is none.
std::string find_program(const std::string& name);

// Executes `path`, or runs it with /bin/sh if it is a text file without "#!". Returns only on failure, with
// errno set. Every game starts here, in the room's namespaces: the first, the next, and that of "relan run".
void exec_game(std::string path, std::vector<std::string> command);

// Convert between words and a text in which a NUL ends each word, as in /proc/PID/cmdline.
std::string join_words(const std::vector<std::string>& words);
std::vector<std::string> split_words(std::string_view text);

// A command can be longer than a SupervisorMessage, so processes pass it in a file that is only in memory.
os::Fd make_memory_file();
void write_words(int file, const std::vector<std::string>& words);
std::vector<std::string> read_words(int file);

// Replaces the name and the command line that ps, killall and pkill see.
void set_process_title(const char* title);

// Explains an errno of execvp() to the player.
CommandError cannot_run(const std::string& name, int error);

bool is_stopped(pid_t process);
// False once all threads have ended, even if the parent has not yet collected the exit status.
bool is_running(pid_t process);
// Whether `process` is one of `ancestors`, or a descendant of one.
bool descends_from(pid_t process, const std::vector<pid_t>& ancestors);
// Returns the children of the process's first thread.
std::vector<pid_t> children_of(pid_t process);
std::vector<std::string> command_of(pid_t process);

std::vector<pid_t> all_processes();

// Returns the caller's descendants, without the processes in `spared` and their descendants.
std::vector<pid_t> descendants(const std::vector<pid_t>& spared = {});

// Kills descendants(spared) until none is left. The caller must be a subreaper.
void kill_descendants(const std::vector<pid_t>& spared = {});

// Redirects standard input and output to /dev/null, so that a pipe closes when the game closes its end.
void detach_stdin_and_stdout();

}  // namespace relan::launcher
