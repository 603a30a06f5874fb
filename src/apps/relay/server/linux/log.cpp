#include "apps/relay/server/log.h"

#include <openssl/sha.h>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "core/bytes/text.h"

namespace relan::server {

std::string room_id(std::string_view name) {
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(name).data(), name.size(), digest.data());
  return to_hex(ByteView(digest).first(8));
}

ServerLog::ServerLog(Format format)
    : format_(format),
      writer_(std::make_shared<spdlog::details::thread_pool>(kMaxLines, 1)),
      logger_(
          std::make_shared<spdlog::async_logger>("relay", std::make_shared<spdlog::sinks::stderr_sink_mt>(),
                                                 writer_, spdlog::async_overflow_policy::overrun_oldest)) {
  logger_->set_pattern(format == Format::kJson ? R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ",%v})" : "[%n] %v",
                       spdlog::pattern_time_type::utc);
}

void ServerLog::write(std::string_view line, std::string_view fields) {
  const std::lock_guard lock(mutex_);
  const size_t drops = writer_->overrun_counter();
  if (drops > reported_drops_ && writer_->queue_size() < kMaxLines / 2) {
    emit("dropped: log_overflow=" + std::to_string(drops - std::exchange(reported_drops_, drops)), {});
  }
  emit(line, fields);
}

void ServerLog::emit(std::string_view line, std::string_view fields) {
  if (format_ == Format::kText) return logger_->info("{}", line);
  std::string quoted;
  for (const char letter : printable(line, SIZE_MAX)) {
    if (letter == '"' || letter == '\\') quoted += '\\';
    quoted += letter;
  }
  logger_->info(R"("message":"{}"{})", quoted, fields);
}

void ServerLog::write(const room::Relay::Change& change) {
  constexpr std::array kWords = {"joined", "is away", "is back", "left"};
  constexpr std::array kEvents = {"joined", "away", "back", "left"};
  const auto what = static_cast<size_t>(change.what);
  const std::string room = room_id(change.room).substr(0, 8);
  std::string line = fmt::format("room {}: peer {} {}", room, change.index, kWords.at(what));
  std::string fields =
      fmt::format(R"(,"room":"{}","peer":{},"event":"{}")", room, change.index, kEvents.at(what));
  if (change.reason) {
    line += fmt::format(" ({})", name(*change.reason));
    fields += fmt::format(R"(,"reason":"{}")", name(*change.reason));
  }
  write(line, fields);
}

}  // namespace relan::server
