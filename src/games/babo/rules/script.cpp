// Runs scripts, which are files of console commands.
#include "core/bytes/spelling.h"
#include "games/babo/rules/console.h"
#include "games/babo/rules/text.h"

namespace relan::babo {
namespace {

// Replaces ^1 to ^9 with the colour codes, which are bytes 1 to 9.
void apply_colours(std::string& line) {
  for (size_t at = 0; at + 1 < line.size(); ++at) {
    if (line[at] == '^' && line[at + 1] >= '1' && line[at + 1] <= '9')
      line.replace(at, 2, 1, static_cast<char>(line[at + 1] - '0'));
  }
}

// Returns whether a refused line clearly has no bearing on who may join. The scripts that come with the
// original server have such lines: they name maps that may be missing, and misspell sv_enableKnives.
bool is_safe_to_skip(std::string_view line) {
  constexpr size_t kMaxTypos = 2;
  const std::string_view command = take_word(line);
  if (!equals_ignoring_case(command, "set"))
    return is_command(command) && !list_contains("ban,banid,banip,execute", command);
  const std::string_view name = take_word(line);
  const Variable& meant = nearest_variable(name);
  return edit_distance(name, meant.name) <= kMaxTypos &&
         !list_contains("sv_password,sv_gamePublic,zsv_adminUser,zsv_adminPass", meant.name);
}

}  // namespace

ScriptResult run_script(World& world, std::string_view lines) {
  const char separator = lines.find('\n') == std::string_view::npos ? '\r' : '\n';
  ScriptResult result;
  for (size_t number = 1; !lines.empty(); ++number) {
    std::string line(trim(take_until(lines, separator)));
    std::ranges::replace(line, '\t', ' ');
    if (equals_ignoring_case(line, "endscript")) break;
    if (line.starts_with("//")) continue;
    apply_colours(line);
    const Reply reply = apply_command(world, line);
    if (!reply.is_refusal) continue;
    print(world, "line " + std::to_string(number) + " is refused: " + reply.text);
    ++result.refused;
    if (!result.unsafe_line && !is_safe_to_skip(line)) result.unsafe_line = number;
  }
  return result;
}

}  // namespace relan::babo
