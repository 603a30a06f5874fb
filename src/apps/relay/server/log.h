#pragma once

#include <memory>
#include <mutex>

#include "core/bytes/non_copyable.h"
#include "core/room/relay.h"

namespace spdlog {
class logger;
namespace details {
class thread_pool;
}
}  // namespace spdlog

namespace relan::server {

// Returns a 16-digit hash of a room's name, because the name is a secret. The log shows the first eight.
std::string room_id(std::string_view name);

// The server's log, on standard error. A background thread writes it, so a stalled reader cannot stall a
// room. Above kMaxLines queued lines, the oldest are dropped and their count is logged. Thread-safe.
class ServerLog : NonCopyable {
 public:
  static constexpr size_t kMaxLines = 1024;

  enum class Format : uint8_t { kText, kJson };

  explicit ServerLog(Format format = Format::kText);
  // Drains the queue and joins the thread before the logger is destroyed.
  ~ServerLog() { writer_.reset(); }

  // `fields` are further "name":value pairs for the JSON format, each preceded by a comma.
  void write(std::string_view line, std::string_view fields = {});
  void write(const room::Relay::Change& change);

 private:
  void emit(std::string_view line, std::string_view fields);

  Format format_;
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;
  size_t reported_drops_ = 0;
};

}  // namespace relan::server
