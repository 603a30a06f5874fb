// A setting of "relan serve", which a flag, an environment variable or a config file can set.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace relan::server {

struct ServeSetting {
  enum class Kind : uint8_t {
    kText,
    kPath,    // in a config file, relative to that file's folder
    kSwitch,  // `apply` gets "true" or "false"
  };

  std::string name;         // "max-peers" is --max-peers and RELAN_MAX_PEERS
  std::string placeholder;  // stands for the value in --help, such as "FILE"
  std::string help;
  // Throws cli::UsageError, whose message continues a sentence that starts with the setting's name.
  std::function<void(const std::string& value)> apply;
  Kind kind = Kind::kText;
  // Set only for a repeatable setting. Discards the values of an earlier source, such as the config file.
  std::function<void()> clear;
  // Whether the server is open to more clients without this setting. An empty variable, which otherwise
  // counts as unset, is then refused, because it is probably a mistake in a script.
  bool restricts_access = false;
};

struct GivenValue {
  std::string name;
  std::string value;
  std::string origin;  // the flag, variable or line, for error messages
};

using SettingValues = std::vector<GivenValue>;

}  // namespace relan::server
