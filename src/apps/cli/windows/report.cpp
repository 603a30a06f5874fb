// The file that "relan doctor" writes for a bug report.
#include "apps/cli/finding.h"
#include "apps/cli/machine.h"
#include "apps/cli/redaction.h"
#include "apps/cli/system_check.h"
#include "core/bytes/text.h"
#include "platform/os/win32.h"

namespace relan::cli {
namespace {

std::string describe_system() {
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  os::native_call<LONG NTAPI(OSVERSIONINFOW*)>("RtlGetVersion")(&version);
  auto* const wine_version = os::native_call<const char*()>("wine_get_version");
  return "relan " RELAN_VERSION "\nWindows " + std::to_string(version.dwMajorVersion) + "." +
         std::to_string(version.dwMinorVersion) + ", build " + std::to_string(version.dwBuildNumber) +
         (wine_version == nullptr ? "" : std::string(", on Wine ") + wine_version()) + "\nCode page " +
         std::to_string(GetACP()) + "\nFolder " + os::narrow(os::folder_of(nullptr)) + "\n\n";
}

// The name is read as Unicode, as the paths that contain it are.
std::string windows_user_name() {
  const wchar_t* name = _wgetenv(L"USERNAME");
  return name == nullptr ? "" : os::narrow(name);
}

}  // namespace

void save_report(const std::vector<std::string>& secrets) {
  const std::string text = redact(describe_system() + printed_findings(), secrets, windows_user_name());
  std::string contents;
  for (std::string_view rest = text; !rest.empty();) contents.append(take_until(rest, '\n')).append("\r\n");
  try {
    const std::filesystem::path file =
        std::filesystem::absolute(settings_folder() / "relan" / "doctor-report.txt");
    std::filesystem::create_directories(file.parent_path());
    replace_private_file(file, contents);
    print_finding(Verdict::kNote, "report",
                  "to report a bug, attach this file. It has no invite, password or public address: " +
                      os::narrow(file.native()));
  } catch (const std::system_error& error) {
    print_finding(
        Verdict::kNote, "report",
        "not saved: " + os::describe(error.code().value()) + ". To report a bug, copy the lines above");
  }
}

}  // namespace relan::cli
