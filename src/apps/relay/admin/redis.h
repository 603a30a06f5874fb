#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

struct redisContext;

namespace relan::admin {

struct RedisUrl {
  // redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE]. The error is part of a sentence, and repeats none of
  // it.
  static std::variant<RedisUrl, std::string> parse(std::string_view text);

  std::string host;
  uint16_t port = 6379;
  std::string user;
  std::string password;
  std::string database;
};

// A connection that blocks, for a second at most each time. After an Error it is of no more use.
class Redis {
 public:
  using Words = std::vector<std::string>;

  struct Error : std::runtime_error {
    using std::runtime_error::runtime_error;
  };

  explicit Redis(const RedisUrl& url);

  // The answer's texts and numbers. A nil is none, or in a list an empty text.
  Words run(const Words& command);

 private:
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_;
};

}  // namespace relan::admin
