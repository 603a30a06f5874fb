#include "apps/launcher/linux/host_name.h"

#include <sys/utsname.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "apps/launcher/linux/x_authority.h"

namespace relan::launcher {
namespace {

// Returns an empty string if the variable is not set.
std::string variable_value(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

using Variables = std::vector<std::pair<const char*, std::string>>;

// Returns the variables that must change with the host name, or nullopt if X11's cookies cannot be copied.
std::optional<Variables> variables_for(const std::string& old_name, const std::string& new_name) {
  Variables variables;
  if (old_name == new_name) return variables;
  // Some shells export these two, with or without the domain.
  for (const char* name : {"HOSTNAME", "HOST"}) {
    const std::string value = variable_value(name);
    if (!value.empty() && (old_name + ".").starts_with(value + ".")) variables.emplace_back(name, new_name);
  }
  if (const auto cookies = rename_x_authority(read_x_authority(), old_name, new_name)) {
    variables.emplace_back("XAUTHORITY", store_x_authority(*cookies, new_name));
    if (variables.back().second.empty()) return std::nullopt;
  }
  return variables;
}

void export_variables(const Variables& variables) {
  for (const auto& [name, value] : variables) setenv(name, value.c_str(), 1);
}

}  // namespace

std::string current_host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

void adapt_environment_to_host_name(const std::string& machine_name) {
  if (const auto variables = variables_for(machine_name, current_host_name())) export_variables(*variables);
}

bool change_host_name(const std::string& host_name) {
  const auto variables = variables_for(current_host_name(), host_name);
  if (!variables || sethostname(host_name.data(), host_name.size()) != 0) return false;
  export_variables(*variables);
  return true;
}

}  // namespace relan::launcher
