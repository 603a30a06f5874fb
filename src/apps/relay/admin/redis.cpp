#include "apps/relay/admin/redis.h"

#include <hiredis/hiredis.h>

#include <span>

#include "core/bytes/text.h"
#include "platform/link/proxy.h"

namespace relan::admin {
namespace {

constexpr timeval kRedisTimeout{1, 0};

std::string reply_text(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER) return std::to_string(reply.integer);
  return reply.str == nullptr ? "" : std::string(reply.str, reply.len);
}

}  // namespace

std::variant<RedisUrl, std::string> RedisUrl::parse(std::string_view text) {
  constexpr std::string_view kScheme = "redis://";
  if (text.starts_with("rediss://")) return "TLS to Redis is not supported, so keep it on a private network";
  if (!text.starts_with(kScheme)) return "it does not start with redis://";
  text.remove_prefix(kScheme.size());
  const std::string_view secret = text.substr(0, text.rfind('@') + 1);
  text.remove_prefix(secret.size());
  const auto place = link::parse_host_port(take_until(text, '/'));
  // Reuse the proxy URL parser for the credentials, which have the same syntax.
  const auto named = link::parse_proxy("http://" + std::string(secret) + "host:1");
  if (std::holds_alternative<std::string>(place) || std::holds_alternative<std::string>(named))
    return "it is malformed";
  if (!text.empty() && !parse_decimal(text, INT32_MAX)) return "its database is not a number";
  RedisUrl url{.host = std::get<link::HostPort>(place).host, .database = std::string(text)};
  url.port = std::get<link::HostPort>(place).port.value_or(url.port);
  std::string_view credentials = std::get<link::Proxy>(named).credentials;
  // Without a colon, the whole secret is the password, less the colon that parse_proxy() appends.
  const bool has_colon = secret.find(':') != std::string_view::npos;
  if (has_colon) url.user = take_until(credentials, ':');
  url.password =
      credentials.substr(0, credentials.size() - (!has_colon && credentials.ends_with(':') ? 1 : 0));
  return url;
}

Redis::Redis(const RedisUrl& url)
    : context_(redisConnectWithTimeout(url.host.c_str(), url.port, kRedisTimeout), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0 || redisSetTimeout(context_.get(), kRedisTimeout) != REDIS_OK)
    throw Error(context_->errstr);
  if (!url.password.empty())
    run(url.user.empty() ? Words{"AUTH", url.password} : Words{"AUTH", url.user, url.password});
  if (!url.database.empty()) run({"SELECT", url.database});
}

Redis::Words Redis::run(const Words& command) {
  std::vector<const char*> words;
  std::vector<size_t> sizes;
  for (const std::string& word : command) {
    words.push_back(word.data());
    sizes.push_back(word.size());
  }
  const std::unique_ptr<redisReply, void (*)(void*)> reply(
      static_cast<redisReply*>(
          redisCommandArgv(context_.get(), static_cast<int>(words.size()), words.data(), sizes.data())),
      freeReplyObject);
  if (!reply)
    throw Error(context_->err == REDIS_ERR_IO && errno == EAGAIN ? "it did not answer within a second"
                                                                 : context_->errstr);
  if (reply->type == REDIS_REPLY_ERROR) throw Error(reply_text(*reply));
  if (reply->type != REDIS_REPLY_ARRAY)
    return reply->type == REDIS_REPLY_NIL ? Words() : Words{reply_text(*reply)};
  Words answer;
  for (const redisReply* item : std::span(reply->element, reply->elements))
    answer.push_back(reply_text(*item));
  return answer;
}

}  // namespace relan::admin
