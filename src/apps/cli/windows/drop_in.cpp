// The `drop-in` command. relan's DLLs, when copied into a game's folder, start it from the running game. It
// joins the room that relan.ini names, and then serves the game's socket calls.
#include <filesystem>
#include <fstream>

#include "apps/cli/commands.h"
#include "apps/cli/join.h"
#include "apps/cli/variables.h"
#include "apps/launcher/common/error.h"
#include "apps/launcher/common/messages.h"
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

}  // namespace

// There is no console, so messages go to relan.log. A failure also opens a message box.
int drop_in(const Words& words) {
  if (words.size() != 1) throw UsageError("this command is for the drop-in DLLs to run");
  const auto game = static_cast<DWORD>(parse_count("drop-in", words[0], {1, UINT32_MAX}));  // its pid
  // The DLL in the game waits for this event, which is set on success and on failure.
  const os::Handle answered(
      OpenEventW(EVENT_MODIFY_STATE, FALSE, windows::control_mailbox_name(game, L"answered").c_str()));
  const std::filesystem::path folder = os::folder_of(nullptr);
  SetCurrentDirectoryW(folder.c_str());
  windows::Console::write_to(folder / "relan.log");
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
    windows::BrokerClient::adopt(game, windows::DllLoading::kAlreadyLoaded);
    SetEvent(answered.get());
    session.serve_drop_in();
    return 0;
  } catch (const std::runtime_error& error) {
    launcher::print_notice(error.what());
    windows::Console::drain();
    SetEvent(answered.get());
    const std::string text = std::string("The game has no LAN, and cannot start other programs: ") +
                             error.what() +
                             "\n\nTo play without relan, take its DLLs out of the game's folder.";
    MessageBoxW(nullptr, os::widen(text).c_str(), L"relan", MB_ICONWARNING | MB_SETFOREGROUND);
    return launcher::CommandError::kFailed;
  }
}

}  // namespace relan::cli
