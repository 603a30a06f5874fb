#pragma once

#include <boost/json/object.hpp>
#include <mutex>

#include "core/bytes/byte_queue.h"
#include "platform/os/event_loop.h"

namespace relan::launcher {

// Parses a JSON object. Paths need not be UTF-8, so the strings may hold any bytes.
std::optional<boost::json::object> parse_json_object(std::string_view text);
// Returns an empty string if the member is missing, or is no string.
std::string text_in(const boost::json::object& object, std::string_view key);
// Returns the member's elements that are strings.
std::vector<std::string> texts_in(const boost::json::object& object, std::string_view key);
// Returns false if the member is missing, or is no boolean.
bool flag_in(const boost::json::object& object, std::string_view key);

// Carries JSON objects, one per line, over a non-blocking socket between "relan ui" and its room's process.
class JsonChannel : NonCopyable {
 public:
  static constexpr size_t kMaxQueued = 2 * kMiB;  // in each direction
  // Call flush() again after this time, while that function returns false.
  static constexpr Duration kRetryInterval = std::chrono::milliseconds(10);

  explicit JsonChannel(os::Fd socket) : socket_(std::move(socket)) {}

  // These two are thread-safe and never block. send() returns false, and drops the message, if the queue is
  // full. flush() returns whether the queue is empty.
  bool send(const boost::json::object& message);
  bool flush();

  // Returns the next message that has arrived.
  std::optional<boost::json::object> receive();
  [[nodiscard]] bool is_closed() const { return is_closed_; }
  [[nodiscard]] int fd() const { return socket_.get(); }

 private:
  os::Fd socket_;
  std::mutex mutex_;  // guards output_
  ByteQueue output_;
  std::string input_;
  bool is_closed_ = false;
};

}  // namespace relan::launcher
