#pragma once

#include "core/link/link.h"

namespace relan::link {

// A link that is closed from the start, for a connection attempt that failed synchronously.
class FailedLink final : public Link {
 public:
  explicit FailedLink(Failure failure) : failure_(std::move(failure)) {}

  [[nodiscard]] State state() const override { return State::kClosed; }
  [[nodiscard]] const std::optional<Failure>& failure() const override { return failure_; }
  std::optional<ByteView> receive() override { return std::nullopt; }
  [[nodiscard]] Time last_received() const override { return {}; }
  [[nodiscard]] bool has_space() const override { return false; }
  void send(ByteView /*message*/) override {}
  void flush() override {}
  void close() override {}
  void handle_timeout(Time /*now*/) override {}
  [[nodiscard]] Time next_deadline() const override { return {}; }

 private:
  std::optional<Failure> failure_;
};

}  // namespace relan::link
