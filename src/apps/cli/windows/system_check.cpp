#include "apps/cli/system_check.h"

#include <algorithm>
#include <array>

#include "apps/cli/finding.h"
#include "apps/cli/firewall.h"
#include "apps/launcher/windows_formats/command_line.h"
#include "core/bytes/text.h"
#include "core/diagnostics/round_trips.h"
#include "platform/os/event_loop.h"
#include "platform/os/win32.h"

namespace relan::cli {
namespace {

struct SelfTestRun {
  static constexpr DWORD kTimeoutMs = 60'000;
  static constexpr DWORD kMaxOutput = 16 * 1024;  // bytes; less than the pipe holds

  std::string output;
  DWORD status = 0;
  std::string problem;  // why there is no status
};

// Has a second relan.exe host a room on loopback, and start `program` there as it would start a game.
SelfTestRun run_in_own_room(const std::string& program) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  std::array<HANDLE, 2> ends{};
  if (CreatePipe(&ends.front(), &ends.back(), &inherited, 4 * SelfTestRun::kMaxOutput) == 0)
    return {.problem = "cannot make a pipe: " + os::describe(os::last_error())};
  const os::Handle reader(ends.front());
  const os::Handle writer(ends.back());
  const std::wstring relan = os::file_of(nullptr);
  std::wstring line =
      os::widen(windows::join_arguments({os::narrow(relan), "host", "--listen", "127.0.0.1:0", "--lan",
                                         "--no-direct", "--quiet", "--name", "self-test", "--", program}));
  STARTUPINFOW startup{.cb = sizeof startup,
                       .dwFlags = STARTF_USESTDHANDLES,
                       .hStdOutput = writer.get(),
                       .hStdError = writer.get()};
  PROCESS_INFORMATION made{};
  if (CreateProcessW(relan.c_str(), line.data(), nullptr, nullptr, TRUE, CREATE_SUSPENDED, nullptr, nullptr,
                     &startup, &made) == 0)
    return {.problem = "cannot start relan.exe again: " + os::describe(os::last_error())};
  const os::Handle process(made.hProcess);
  const os::Handle thread(made.hThread);
  const os::Handle job(CreateJobObjectW(nullptr, nullptr));  // ends both processes if they hang
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{{.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE}};
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job.get(), process.get());
  ResumeThread(thread.get());

  SelfTestRun run;
  if (WaitForSingleObject(process.get(), SelfTestRun::kTimeoutMs) != WAIT_OBJECT_0) {
    TerminateProcess(process.get(), 1);
    run.problem = "the test did not end within 60 s";
  }
  GetExitCodeProcess(process.get(), &run.status);
  run.output.resize(SelfTestRun::kMaxOutput);
  DWORD size = 0;
  PeekNamedPipe(reader.get(), run.output.data(), SelfTestRun::kMaxOutput, &size, nullptr, nullptr);
  run.output.resize(size);
  return run;
}

// Reads the lines that src/apps/self_test prints. Of relan's own lines, the last explains an early end.
bool check_dll(const std::string& bits) {
  const SelfTestRun run = run_in_own_room(os::narrow(os::folder_of(nullptr)) + "relan-test" + bits + ".exe");
  std::string passed;
  std::string failed;
  std::string last_message = "the test ended with status " + std::to_string(run.status);
  for (std::string_view rest = run.output; !rest.empty();) {
    const std::string_view line = trim(take_until(rest, '\n'));
    const auto after = [&](std::string_view start) {
      return line.starts_with(start) ? printable(line.substr(start.size()), 1000) : "";
    };
    const auto add = [](std::string& list, const std::string& item, const char* separator) {
      if (!item.empty()) list.append(list.empty() ? "" : separator).append(item);
    };
    add(passed, after("self-test: passed "), ", ");
    add(failed, after("self-test: failed "), "; ");
    if (!after("relan: ").empty() && after("relan: warning").empty()) last_message = after("relan: ");
  }
  const std::string stage = bits + "-bit games";
  if (run.problem.empty() && run.status == 0 && failed.empty() && !passed.empty()) {
    print_finding(Verdict::kOk, stage, "a test program used relan" + bits + ".dll for " + passed);
    return true;
  }
  std::string why = !failed.empty() ? failed : !run.problem.empty() ? run.problem : last_message;
  if (why.ends_with('.')) why.pop_back();
  print_finding(
      Verdict::kFailed, stage,
      why + (passed.empty() ? "" : ". These worked: " + passed) +
          ". Unpack all of relan into a new folder, and let your virus scanner allow that folder. If the "
          "test fails there too, report a bug");
  return false;
}

// main() asks for timers of 1 ms. Windows' default is 15.6 ms.
void check_timers() {
  constexpr Duration kSlow = std::chrono::milliseconds(8);
  std::array<Duration, 9> sleeps{};
  for (Duration& sleep : sleeps) {
    const Time start = os::clock_now();
    Sleep(1);
    sleep = os::clock_now() - start;
  }
  std::ranges::sort(sleeps);
  const Duration median = sleeps[sleeps.size() / 2];
  print_finding(
      median < kSlow ? Verdict::kOk : Verdict::kNote, "timers",
      "a wait of 1 ms takes " + diagnostics::to_text(median) +
          (median < kSlow ? "" : ", which adds lag. Close busy programs, and turn off battery saving"));
}

// Only a host needs the firewall open, so a problem is a note.
void check_firewall() {
  constexpr uint16_t kDefaultPort = 9000;
  const FirewallState state = ask_firewall(kDefaultPort, kDefaultPort);
  if (const auto problem = describe_firewall_problem(state))
    return print_finding(Verdict::kNote, "firewall", *problem);
  if (state.has(FirewallAccess::kUnknown))
    return print_finding(Verdict::kNote, "firewall", "not checked, because Windows' firewall did not answer");
  print_finding(Verdict::kOk, "firewall",
                "Windows' own lets friends reach relan. Any other firewall was not asked");
}

}  // namespace

bool check_system() {
  const bool runs_32 = check_dll("32");
  const bool runs_64 = check_dll("64");
  check_timers();
  check_firewall();
  return runs_32 && runs_64;
}

}  // namespace relan::cli
