#include "service/log.h"

#include <openssl/sha.h>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

#include "wire/text.h"

namespace relan::service {

Log::Log()
    : writer_(std::make_shared<spdlog::details::thread_pool>(kMaxLines, 1)),
      logger_(
          std::make_shared<spdlog::async_logger>("relay", std::make_shared<spdlog::sinks::stderr_sink_mt>(),
                                                 writer_, spdlog::async_overflow_policy::overrun_oldest)) {
  logger_->set_pattern("[%n] %v");
}

void Log::write(std::string_view line) {
  const std::lock_guard lock(mutex_);
  const size_t drops = writer_->overrun_counter();
  if (drops > reported_drops_ && writer_->queue_size() < kMaxLines / 2) {
    logger_->info("dropped: log_overflow={}", drops - std::exchange(reported_drops_, drops));
  }
  logger_->info("{}", line);
}

void Log::write(const room::Relay::Change& change) {
  constexpr std::array kWords = {" joined", " is away", " is back", " left"};
  std::array<uint8_t, SHA256_DIGEST_LENGTH> digest{};
  SHA256(bytes_of(change.room).data(), change.room.size(), digest.data());
  std::string line = "room " + to_hex(ByteView(digest).first(4)) + ": peer " + std::to_string(change.index) +
                     kWords.at(static_cast<size_t>(change.what));
  if (change.reason) line.append(" (").append(name(*change.reason)).append(")");
  write(line);
}

}  // namespace relan::service
