#include "apps/cli/variables.h"

#include <algorithm>
#include <cstdlib>

#include "apps/cli/machine.h"
#include "apps/reach/service/dht_nodes.h"
#include "core/bytes/spelling.h"
#include "core/winsock/switches.h"

namespace relan::cli {
namespace {

// For a service NAME, Kubernetes sets NAME_SERVICE_HOST, NAME_SERVICE_PORT and NAME_SERVICE_PORT_*. Like
// Docker's links, it also sets NAME_PORT=tcp://..., NAME_PORT_9000_TCP and NAME_PORT_9000_TCP_*.
bool is_service_link(std::string_view name, std::string_view value) {
  const auto is_protocol = [](std::string_view word) { return list_contains("tcp,udp,sctp", word); };
  if (name.ends_with("_SERVICE_HOST") || name.ends_with("_SERVICE_PORT") ||
      name.find("_SERVICE_PORT_") != std::string_view::npos)
    return true;
  if (name.ends_with("_PORT") && is_protocol(take_until(value, ':')) && value.starts_with("//")) return true;
  while (!name.empty()) {
    if (take_until(name, '_') != "PORT") continue;
    std::string_view rest = name;
    if (parse_decimal(take_until(rest, '_'), UINT16_MAX) && is_protocol(take_until(rest, '_'))) return true;
  }
  return false;
}

// `is_mistake` gets each variable with `prefix`, in any case, that is not in `known`, and the nearest one
// that is.
void refuse_variables(std::string_view prefix, const Words& known,
                      const std::function<bool(std::string_view, std::string_view)>& is_mistake) {
  const std::vector<std::string_view> candidates(known.begin(), known.end());
  for (const std::string& name : variable_names()) {
    if (!equals_ignoring_case(std::string_view(name).substr(0, prefix.size()), prefix)) continue;
    const std::string_view nearest = nearest_name(name, candidates);
    if (name == nearest || !is_mistake(name, nearest) || !read_variable(name)) continue;
    throw UsageError("unknown environment variable " + printable_word(name) + ". The nearest known one is " +
                     std::string(nearest) + ". Correct the name, or unset the variable");
  }
}

}  // namespace

std::optional<std::string> read_variable(const std::string& name) {
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || is_service_link(name, value)) return std::nullopt;
  return value;
}

Words player_variables() {
  // The porters' guide lets RELAN_DOWNLOADS be exported, for cmake/Sodium.cmake.
  Words names{kTokenVariable, kNoDirectVariable, reach::kDhtVariable, "RELAN_DOWNLOADS"};
  for (const std::string_view name : winsock::kSwitchNames) names.push_back("RELAN_" + std::string(name));
  return names;
}

void refuse_unknown_variables(std::string_view prefix, const Words& known) {
  refuse_variables(prefix, known, [prefix](std::string_view name, std::string_view nearest) {
    // A script's own relan_folder, in lower case, is no attempt at a setting.
    return name.starts_with(prefix) || equals_ignoring_case(name, nearest);
  });
}

void refuse_misspelled_player_variables() {
  constexpr size_t kLettersPerMistake = 6;
  refuse_variables("RELAN_", player_variables(), [](std::string_view name, std::string_view nearest) {
    return edit_distance(name, nearest) <= nearest.size() / kLettersPerMistake;
  });
}

}  // namespace relan::cli
