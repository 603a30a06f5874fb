#pragma once

#include <deque>

#include "core/link/link.h"
#include "support/bytes.h"

namespace relan::test {

// The far end of a link that is always open. The test writes the relay's messages, and reads the client's.
class ScriptedRelay : NonCopyable {
 public:
  link::Dialer dialer() {
    return [this](const link::Url& /*url*/) { return std::make_unique<ClientEnd>(*this); };
  }
  void deliver(ByteView message) { unread_.push_back(copy(message)); }

  std::vector<Bytes> sent;  // by the client

 private:
  class ClientEnd final : public link::Link {
   public:
    explicit ClientEnd(ScriptedRelay& relay) : relay_(relay) {}

    [[nodiscard]] State state() const override { return State::kOpen; }
    [[nodiscard]] const std::optional<link::Failure>& failure() const override { return failure_; }
    std::optional<ByteView> receive() override {
      if (relay_.unread_.empty()) return std::nullopt;
      current_ = std::move(relay_.unread_.front());
      relay_.unread_.pop_front();
      return current_;
    }
    [[nodiscard]] Time last_received() const override { return {}; }
    [[nodiscard]] bool has_space() const override { return true; }
    void send(ByteView message) override { relay_.sent.push_back(copy(message)); }
    void flush() override {}
    void close() override {}
    void handle_timeout(Time /*now*/) override {}
    [[nodiscard]] Time next_deadline() const override { return kNever; }

   private:
    ScriptedRelay& relay_;
    Bytes current_;
    std::optional<link::Failure> failure_;
  };

  std::deque<Bytes> unread_;
};

}  // namespace relan::test
