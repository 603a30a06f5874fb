#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>

#include "apps/messages/invites.h"
#include "core/bytes/non_copyable.h"
#include "platform/os/socket.h"

namespace CLI {
class App;
}

namespace relan::cli {

using Words = std::vector<std::string>;
using messages::printable_word;

// An invalid command line. The command prints the message and exits with code 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Declares and parses one command's options, and prints its --help. Wraps the CLI11 library, so that only one
// file includes that slow header. If an option is repeated, the last value wins, except with on_each().
// Every option takes the form --name=value too. For a flag, that value is true or false.
class Arguments : NonCopyable {
 public:
  Arguments(const std::string& usage, const std::string& description);
  ~Arguments();

  // Adds a command line and its explanation to the "Examples:" section of the help.
  void example(const std::string& command, const std::string& explanation);
  // Each declares an option. `placeholder` stands for the value in the help, and `take` is a callback.
  // A value that contains a keyed invite is refused, so that no later error or file name shows the invite.
  // Keep `help` to one line, because packaging/describe.py reads only the first.
  void flag(const std::string& name, bool& value, const std::string& help);
  void option(const std::string& name, const std::string& placeholder, std::optional<std::string>& value,
              const std::string& help);
  void on_flag(const std::string& name, const std::function<void(bool)>& take, const std::string& help);
  void on_each(const std::string& name, const std::string& placeholder,
               const std::function<void(const std::string&)>& take, const std::string& help);

  // Returns the words that are not options, or nullopt after printing the help. Throws UsageError.
  std::optional<Words> parse(const Words& words);
  // For a command that takes only options. Returns false after printing the help.
  bool parse_options(const Words& words);

 private:
  [[nodiscard]] Words normalise(const Words& words) const;
  [[nodiscard]] UsageError unknown_option(const std::string& word) const;

  std::map<std::string, bool> takes_value_{{"-h", false}, {"--help", false}};  // by the option's name
  std::string usage_;
  std::string examples_;
  std::unique_ptr<CLI::App> app_;
};

struct Range {
  size_t least = 0;
  size_t most = SIZE_MAX;  // inclusive
};

// Parse a number within `range`, and a secret that is not blank. Both throw UsageError, naming `option`.
size_t parse_count(const std::string& option, const std::string& text, Range range = {});
std::string parse_token(const std::string& option, const std::string& text);
// Accepts true, yes, on and 1, and their opposites. Throws UsageError, naming `option`.
bool parse_switch(const std::string& option, const std::string& text);
// Returns an empty string if the variable is not set.
std::string environment(const char* name);
// Returns the value of --token, or else of RELAN_TOKEN. Throws UsageError.
std::optional<std::string> choose_token(const std::optional<std::string>& given);
// Parses "ADDR:PORT". Throws std::runtime_error, not UsageError, so that the exit code is 1, as it is in
// gasm-relay, a third-party relay that relan can replace.
os::SocketAddress parse_listen_address(const std::string& text);

}  // namespace relan::cli
