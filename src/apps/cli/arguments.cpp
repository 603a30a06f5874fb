#include "apps/cli/arguments.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "apps/cli/variables.h"
#include "core/bytes/spelling.h"
#include "core/link/url.h"

namespace relan::cli {
namespace {

std::function<void(const std::string&)> refusing_invites(
    const std::string& name, const std::string& placeholder,
    const std::function<void(const std::string&)>& take) {
  return [=](const std::string& text) {
    if (messages::contains_keyed_invite(text))
      throw UsageError(name + " takes " + placeholder + ", not an invite");
    take(text);
  };
}

}  // namespace

Arguments::Arguments(const std::string& usage, const std::string& description)
    : usage_("Usage: " + usage + "\n\n" + description + "\n"), app_(std::make_unique<CLI::App>()) {
  app_->set_help_flag("-h,--help", "Show this help");
  app_->option_defaults()->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
  app_->allow_extras();
}

Arguments::~Arguments() = default;

void Arguments::example(const std::string& command, const std::string& explanation) {
  examples_ += (examples_.empty() ? "\nExamples:\n  " : "  ") + command + "\n      " + explanation + "\n";
}

void Arguments::flag(const std::string& name, bool& value, const std::string& help) {
  on_flag(name, [&value](bool is_on) { value = is_on; }, help);
}

void Arguments::on_flag(const std::string& name, const std::function<void(bool)>& take,
                        const std::string& help) {
  takes_value_[name] = false;
  // CLI11 counts "--name=false" as -1.
  app_->add_flag_function(
          name, [take](int64_t count) { take(count > 0); }, help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
}

void Arguments::option(const std::string& name, const std::string& placeholder,
                       std::optional<std::string>& value, const std::string& help) {
  const auto take = [&value](const std::string& text) { value = text; };
  takes_value_[name] = true;
  app_->add_option_function<std::string>(name, refusing_invites(name, placeholder, take), help)
      ->option_text(placeholder);
}

void Arguments::on_each(const std::string& name, const std::string& placeholder,
                        const std::function<void(const std::string&)>& take, const std::string& help) {
  takes_value_[name] = true;
  app_->add_option_function<std::string>(name, refusing_invites(name, placeholder, take), help)
      ->option_text(placeholder)
      ->trigger_on_parse();
}

// Left alone, CLI11 takes the next word for the value of "--name=", takes an option for the value of the one
// before it, and reads "--flag=" as true. Each of these is how an unset shell variable looks.
Words Arguments::normalise(const Words& words) const {
  const auto option_in = [this](const std::string& word) {
    return takes_value_.find(word.substr(0, word.find('=')));
  };
  Words plain;
  for (auto word = words.begin(); word != words.end(); ++word) {
    const auto option = option_in(*word);
    if (option == takes_value_.end()) {
      plain.push_back(*word);
      continue;
    }
    const auto& [name, takes_value] = *option;
    if (*word != name) {
      const std::string value = word->substr(name.size() + 1);
      if (takes_value) {
        plain.insert(plain.end(), {name, value});
      } else {
        plain.push_back(name + (parse_switch(name, value) ? "=true" : "=false"));
      }
      continue;
    }
    plain.push_back(name);
    if (!takes_value) continue;
    if (++word == words.end() || option_in(*word) != takes_value_.end())
      throw UsageError(name + " needs a value after it");
    plain.push_back(*word);
  }
  return plain;
}

// The message omits the value, which may be a secret.
UsageError Arguments::unknown_option(const std::string& word) const {
  const std::string name = word.substr(0, word.find('='));
  std::vector<std::string_view> known;
  for (const auto& option : takes_value_) {
    if (option.first.starts_with("--")) known.emplace_back(option.first);
  }
  return UsageError("unknown option '" + printable_word(name) + "'. The nearest known option is " +
                    std::string(nearest_name(name, known)));
}

std::optional<Words> Arguments::parse(const Words& words) {
  const Words plain = normalise(words);
  try {
    app_->parse(Words(plain.rbegin(), plain.rend()));  // CLI11 takes a vector in reverse order
  } catch (const CLI::CallForHelp&) {
    CLI::Formatter formatter;
    formatter.column_width(32);
    std::cerr << usage_ << examples_ << formatter.make_groups(app_.get(), CLI::AppFormatMode::Normal);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(printable_word(error.what()));
  }
  Words rest = app_->remaining();
  for (const std::string& word : rest) {
    if (word.starts_with('-')) throw unknown_option(word);
  }
  return rest;
}

bool Arguments::parse_options(const Words& words) {
  const auto rest = parse(words);
  if (rest && !rest->empty()) throw UsageError("unexpected '" + printable_word(rest->front()) + "'");
  return rest.has_value();
}

size_t parse_count(const std::string& option, const std::string& text, Range range) {
  const auto count = parse_decimal(text, SIZE_MAX);
  if (!count) throw UsageError(option + " needs a number, not '" + printable(text) + "'");
  if (*count < range.least || *count > range.most) {
    throw UsageError(option + " takes " + std::to_string(range.least) + " to " + std::to_string(range.most) +
                     ", not " + text);
  }
  return *count;
}

bool parse_switch(const std::string& option, const std::string& text) {
  const bool is_on = list_contains("true,yes,on,1", trim(text));
  if (!is_on && !list_contains("false,no,off,0", trim(text)))
    throw UsageError(option + " takes true or false, not '" + printable_word(text) + "'");
  return is_on;
}

std::string environment(const char* name) { return read_variable(name).value_or(""); }

std::optional<std::string> choose_token(const std::optional<std::string>& given) {
  if (given) return parse_token("--token", *given);
  const auto variable = read_variable(kTokenVariable);
  return variable ? std::optional(parse_token(kTokenVariable, *variable)) : std::nullopt;
}

// An empty token is probably an unset shell variable, and must not leave a relay open to everyone.
std::string parse_token(const std::string& option, const std::string& text) {
  if (trim(text).empty()) throw UsageError(option + " is empty. Give a long random word");
  return std::string(trim(text));
}

os::SocketAddress parse_listen_address(const std::string& text) {
  const auto fail = [&](const std::string& reason) {
    return std::runtime_error("cannot listen on '" + printable_word(text) + "': " + reason +
                              ". Write an address of this machine and a port, such as 0.0.0.0:9000.");
  };
  const auto parsed = link::parse_host_port(text);
  if (const auto* reason = std::get_if<std::string>(&parsed)) throw fail(*reason);
  const auto& [host, port] = std::get<link::HostPort>(parsed);
  if (!port) throw fail("it needs both an address and a port");
  const os::Resolved resolved = os::resolve(host, *port);
  if (resolved.addresses.empty()) throw fail(resolved.error);
  return resolved.addresses.front();
}

}  // namespace relan::cli
