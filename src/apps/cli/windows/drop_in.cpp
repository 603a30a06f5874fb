// The `serve-drop-in` command. relan's DLLs, when copied into a game's folder, start it from the running
// game. It joins the room that relan.ini names, and then serves the game's socket calls.
#include <filesystem>
#include <fstream>

#include "apps/cli/commands.h"
#include "apps/cli/join.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
#include "apps/launcher/common/windows/alerts.h"
#include "apps/launcher/common/windows/console.h"
#include "apps/launcher/windows/windows_session.h"
#include "apps/launcher/windows_formats/ini.h"

namespace relan::cli {
namespace {

Words read_settings(const std::filesystem::path& folder) {
  std::ifstream file(folder / "relan.ini", std::ios::binary);
  if (!file)
    throw launcher::CommandError(
        "there is no relan.ini beside the game. Make one with a line such as: url = "
        "relan://CODE");
  std::string text(kMaxIniSize + 1, 0);
  text.resize(static_cast<size_t>(file.read(text.data(), std::ssize(text)).gcount()));
  const auto from_ansi = [](std::string_view ansi) { return os::narrow(os::widen(ansi, CP_ACP)); };
  auto words = windows::ini_to_words(bytes_of(text), from_ansi);
  if (const auto* problem = std::get_if<std::string>(&words)) throw launcher::CommandError(*problem);
  return std::get<Words>(std::move(words));
}

// Returns the folder that has the drop-in DLLs and relan.ini.
std::filesystem::path drop_in_folder() {
  const std::filesystem::path own = std::filesystem::path(os::file_of(nullptr)).parent_path();
  return own.filename() == windows::kBrokerFolder ? own.parent_path() : own;
}

// Only an administrator can write under Program Files.
void open_drop_in_log(const std::filesystem::path& folder) {
  if (windows::Console::write_to(folder / "relan.log")) return;
  std::error_code ignored;
  const wchar_t* const local = _wgetenv(L"LOCALAPPDATA");
  const auto other = (local != nullptr ? local : std::filesystem::temp_directory_path(ignored)) / "relan";
  std::filesystem::create_directories(other, ignored);
  windows::Console::write_to(other / "relan.log");
}

}  // namespace

// There is no console, so messages go to relan.log. A failure also opens a message box.
int serve_drop_in(const Words& words) {
  if (words.size() != 1) throw UsageError("this command is for the drop-in DLLs to run");
  os::Handle game(os::handle_from(parse_count("serve-drop-in", words[0], {1, UINT32_MAX})));  // inherited
  // The DLL in the game waits for this event, which is set on success and on failure.
  const os::Handle answered(
      OpenEventW(EVENT_MODIFY_STATE, FALSE,
                 windows::control_mailbox_name(GetProcessId(game.get()), L"answered").c_str()));
  const std::filesystem::path folder = drop_in_folder();
  SetCurrentDirectoryW(folder.c_str());
  open_drop_in_log(folder);
  windows::enable_alerts();
  try {
    refuse_misspelled_player_variables();
    Arguments arguments("", "");
    PlayerOptions player = parse_player(arguments, read_settings(folder)).value();
    KeyedRoom::Options options = room_to_join(player);
    const link::Invite invite = options.state.invite;
    std::optional<KeyedRoomOwner> room;
    if (invite.secret) room.emplace(std::move(options), player.options);
    launcher::WindowsSession session(player.options);
    room ? (*room)->join(session) : session.join(invite);
    print_privacy_notices(player.options, invite);
    windows::BrokerClient::adopt(std::move(game), windows::DllLoading::kAlreadyLoaded);
    SetEvent(answered.get());
    session.serve_drop_in();
    return 0;
  } catch (const std::runtime_error& error) {
    launcher::print_notice(error.what());
    windows::Console::drain();
    SetEvent(answered.get());
    windows::alert(std::string("the game has no LAN, and cannot start other programs: ") + error.what() +
                   "\n\nTo play without relan, take its DLLs out of the game's folder.");
    return launcher::CommandError::kFailed;
  }
}

}  // namespace relan::cli
