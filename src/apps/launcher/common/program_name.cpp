#include "apps/launcher/common/program_name.h"

#include "core/bytes/text.h"

namespace relan::launcher {
namespace {

// Programs whose first argument names the real program.
constexpr std::string_view kWrapperPrograms =
    "env,nice,nohup,setsid,gamemoderun,mangohud,prime-run,primusrun,optirun,padsp,aoss,wine,wine32,wine64,"
    "wine-stable,sh,bash,dash,python,python3,perl,java,mono,love";

}  // namespace

std::string program_name(const std::vector<std::string>& command) {
  std::string name;
  for (const std::string& word : command) {
    if (name == "env" && word.find('=') != std::string::npos) continue;
    if (name == "java" && word == "-jar") continue;
    if (name.starts_with("wine") && list_contains("start,/unix,/wait", word)) continue;
    const std::string base = word.substr(word.find_last_of("/\\") + 1);
    if (base.empty() || word.starts_with('-')) break;
    name = base;
    if (!list_contains(kWrapperPrograms, name)) break;
  }
  return name;
}

}  // namespace relan::launcher
