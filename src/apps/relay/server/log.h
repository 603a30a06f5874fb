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

// What stands for a room's name, which is its password. The log shows the first eight of the sixteen digits.
std::string room_id(std::string_view name);

// The relay's log, on standard error. A thread writes it, so a stalled reader cannot stall a room:
// beyond kMaxLines waiting, the oldest are dropped, and the next line says how many. Any thread may call it.
class Log : NonCopyable {
 public:
  static constexpr size_t kMaxLines = 1024;

  enum class Format : uint8_t { kText, kJson };

  explicit Log(Format format = Format::kText);
  // The thread writes what is left and ends, before anything that it uses goes.
  ~Log() { writer_.reset(); }

  void write(std::string_view line) { write(line, {}); }
  void write(const room::Relay::Change& change);

 private:
  // For JSON, `fields` are further members, each after a comma.
  void write(std::string_view line, std::string_view fields);
  void emit(std::string_view line, std::string_view fields);

  Format format_;
  std::shared_ptr<spdlog::details::thread_pool> writer_;
  std::shared_ptr<spdlog::logger> logger_;
  std::mutex mutex_;
  size_t reported_drops_ = 0;
};

}  // namespace relan::server
