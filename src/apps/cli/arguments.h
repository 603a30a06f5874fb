#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "core/bytes/non_copyable.h"
#include "platform/os/socket.h"

namespace CLI {
class App;
}

namespace relan::cli {

using Words = std::vector<std::string>;

// The command line is wrong. The message says how; exit code 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// One command's options. It keeps CLI11, which is slow to compile, to a single file. An option that is
// given twice has its last value, unless it collects.
class Arguments : NonCopyable {
 public:
  Arguments(const std::string& usage, const std::string& description);
  ~Arguments();

  void flag(const std::string& name, bool& value, const std::string& help);
  void option(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
              const std::string& help);
  void collect(const std::string& name, const std::string& placeholder, Words& values,
               const std::string& help);
  void on_flag(const std::string& name, const std::function<void()>& take, const std::string& help);
  void on_each(const std::string& name, const std::string& placeholder,
               const std::function<void(const std::string&)>& take, const std::string& help);

  // Gives the words that are not options, or nothing if help was asked for and has been printed.
  // Throws UsageError.
  std::optional<Words> parse(const Words& words);
  // The same, for a command that takes only options. It gives false for help.
  bool parse_options(const Words& words);

 private:
  std::string usage_;
  std::unique_ptr<CLI::App> app_;
};

struct Range {
  size_t least = 0;
  size_t most = SIZE_MAX;
};

// Throws UsageError, naming `option`.
size_t parse_count(const std::string& option, const std::string& text, Range range = {});
std::string parse_token(const std::string& option, const std::string& text);
// Empty if it is not set.
std::string environment(const char* name);
// The value of --token, or else of RELAN_TOKEN. Throws UsageError.
std::optional<std::string> choose_token(const std::optional<std::string>& given);
// "ADDR:PORT". Throws std::runtime_error: like gasm-relay, we take a bad one for a failure to bind.
os::SocketAddress parse_listen_address(const std::string& text);

}  // namespace relan::cli
