#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct redisContext;

namespace relan::admin {

struct RedisUrl {
  // Parses redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. An error never quotes the URL, which is secret.
  static std::variant<RedisUrl, std::string> parse(std::string_view text);

  std::string host;
  uint16_t port = 6379;
  std::string user;
  std::string password;
  std::string database;
};

// A blocking Redis connection with a one-second timeout. Unusable after it has thrown Error.
class Redis {
 public:
  using Words = std::vector<std::string>;

  struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit Redis(const RedisUrl& url);

  // Runs a command, and returns the reply's strings and integers as text. If Redis answers nil (no value),
  // the vector is empty. A nil inside an array becomes an empty string.
  Words run(const Words& command);

 private:
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace relan::admin
