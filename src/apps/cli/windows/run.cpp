// "relan run" on Windows. This process starts the game, so that the game has its console, environment and
// parent, as Steam expects. The relan.exe that is in the room then injects the DLL, and serves the game.
#include "apps/cli/run.h"

#include <boost/json/serialize.hpp>
#include <csignal>

#include "apps/cli/commands.h"
#include "apps/cli/machine.h"
#include "apps/launcher/common/json_channel.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/room_command.h"
#include "apps/launcher/common/steam.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows/suspended_game.h"
#include "apps/launcher/windows/user_pipe.h"
#include "apps/launcher/windows_ipc/process_op.h"

namespace relan::cli {
namespace {

constexpr DWORD kRequestTimeoutMs = 15'000;  // longer than the room waits for a game's DLL

DWORD pid_of(const RoomChoice& room) { return static_cast<DWORD>(std::stoul(room.process)); }

// A room of an older relan answers only "relan status". It is listed too, so that --if-in-room does not take
// it for no room.
std::vector<RoomChoice> find_open_rooms() {
  std::vector<RoomChoice> rooms;
  for (const launcher::StatusAnswer& answer : launcher::ask_running_rooms()) {
    RoomChoice& room = rooms.emplace_back(RoomChoice{answer.process});
    const auto reply = launcher::ask_process(launcher::Pipe::kRequests, pid_of(room), R"({"do":"describe"})");
    const auto fields = launcher::parse_json_object(reply.value_or("")).value_or(boost::json::object());
    room.room_name = launcher::text_in(fields, "room_name");
    room.member = launcher::text_in(fields, "member");
  }
  return rooms;
}

RoomChoice choose_open_room(const std::vector<RoomChoice>& rooms, const std::optional<std::string>& wanted) {
  std::vector<RoomChoice> matches;
  for (const RoomChoice& room : rooms) {
    if (room.process == wanted) return room;
    if (!wanted || (!wanted->empty() && room.room_name == *wanted)) matches.push_back(room);
  }
  if (matches.size() != 1) throw no_room_chosen(rooms, wanted, matches.size());
  return matches.front();
}

// Throws CommandError. `explain` makes the message from the reason for a refusal.
boost::json::object send_request(const RoomChoice& room, const boost::json::object& request,
                                 const std::function<std::string(const std::string&)>& explain) {
  const auto text = launcher::ask_process(launcher::Pipe::kRequests, pid_of(room),
                                          boost::json::serialize(request), kRequestTimeoutMs);
  if (!text) throw launcher::CommandError(std::string(launcher::kUnknownRequest));
  const auto reply = launcher::parse_json_object(*text);
  if (!reply) throw launcher::CommandError("the relan that is in the room does not answer. Try again.");
  if (reply->contains("error")) throw launcher::CommandError(explain(launcher::text_in(*reply, "error")));
  return *reply;
}

// A console game receives Ctrl-C too, and decides whether to end.
DWORD await_game(HANDLE game) {
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  WaitForSingleObject(game, INFINITE);
  DWORD code = 0;
  GetExitCodeProcess(game, &code);
  return code;
}

int run_game_in(const RoomChoice& room, const RunOptions& options, const std::wstring& path) {
  const std::string& name = options.command.front();
  launcher::check_game(name, path);
  const os::Handle broker(OpenProcess(SYNCHRONIZE | PROCESS_DUP_HANDLE, FALSE, pid_of(room)));
  // The game could not open the mailbox of such a room.
  if (!broker && GetLastError() == ERROR_ACCESS_DENIED)
    throw launcher::CommandError("the room runs as an administrator, and '" + name +
                                 "' does not. Start both the same way.");
  launcher::SuspendedGame suspended(name, path);
  const os::Handle hooked(CreateEventW(
      nullptr, TRUE, FALSE,
      windows::control_mailbox_name(GetProcessId(suspended.process()), windows::kHookedEvent).c_str()));
  const std::vector<uint16_t> ports = launcher::steam_ports();
  send_request(
      room,
      {{"do", "run"},
       {"process", os::number_of(suspended.process())},
       {"name", launcher::listed_name(options.command)},
       {"steam_ports", boost::json::array(ports.begin(), ports.end())}},
      [&](const std::string& error) { return "cannot put '" + name + "' in the room: " + error + "."; });
  launcher::print_notice("you are " + room.member);
  if (options.is_shell)
    launcher::print_notice(std::string(launcher::kShellIsOnLan) + " Type exit to close this shell.");
  windows::Console::drain();
  static_cast<void>(std::signal(SIGINT, SIG_IGN));
  const os::Handle game = suspended.resume();
  const std::array<HANDLE, 2> either{game.get(), broker.get()};
  if (WaitForMultipleObjects(2, either.data(), FALSE, INFINITE) == WAIT_OBJECT_0 + 1)
    launcher::print_notice(
        "the room has closed, so the game has no network. Join a room, and start it again.");
  const DWORD code = await_game(game.get());
  if (!os::is_signalled(hooked.get()))
    throw launcher::CommandError(launcher::describe_missing_dll(name, code));
  return static_cast<int>(code);
}

}  // namespace

int run_in_room(const Words& words) {
  const auto options = parse_run(words);
  if (!options) return 0;
  hide_token();
  const std::string& name = options->command.front();
  const std::wstring path = launcher::find_game(name);
  // In a room's shell this process has relan's DLL, which puts each child into that room.
  if (options->room || GetModuleHandleW(L"relan64.dll") == nullptr) {
    const std::vector<RoomChoice> rooms = find_open_rooms();
    if (!options->is_optional || !rooms.empty())
      return run_game_in(choose_open_room(rooms, options->room), *options, path);
    launcher::print_notice(kStartsOnRealNetwork);
    windows::Console::drain();
  }
  return static_cast<int>(await_game(launcher::SuspendedGame(name, path).resume().get()));
}

std::string ask_open_room(const std::optional<std::string>& room, const Words& command) {
  const boost::json::object request{{"do", "command"},
                                    {"words", boost::json::array(command.begin(), command.end())}};
  return launcher::text_in(send_request(choose_open_room(find_open_rooms(), room), request, std::identity()),
                           "text");
}

std::optional<std::string> describe_open_rooms() {
  Words processes;
  for (const launcher::StatusAnswer& answer : launcher::ask_running_rooms())
    processes.push_back(answer.process);
  return describe_open_rooms(processes);
}

}  // namespace relan::cli
