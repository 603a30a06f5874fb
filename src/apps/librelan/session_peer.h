#pragma once

#include <relan/session.h>

#include "apps/librelan/protocol_handle.h"
#include "core/bytes/message_queue.h"
#include "core/sessions/session.h"

namespace relan::librelan {

// What DirectPlay's and Activenet's handles share: the connection, joining, and the queue of messages.
class SessionPeer : public ProtocolHandle, public sessions::Listener {
 public:
  using Result = sessions::Session::Result;

  // While this much waits for the game, the room waits too, and calls that would add to it are refused.
  static constexpr size_t kMaxInbox = 8 * kMiB;

  enum class Connection : uint8_t { kNone, kPending, kUp };

  struct Received {
    sessions::Id from = 0;
    sessions::Id to = 0;
    size_t size = 0;  // it was taken if this fits
  };

  SessionPeer(Kind given, const sessions::Dialect& dialect, std::optional<link::Url> url,
              int32_t hold_seconds)
      : ProtocolHandle(given),
        session(dialect, *this, *this),
        url_(std::move(url)),
        hold_seconds_(hold_seconds) {}

  [[nodiscard]] bool has_url() const { return url_.has_value(); }
  // Starts to join the room unless that is under way. A failure is given once, and the next call tries again.
  Connection connect();
  void catch_up();
  // Whether a call would take anything in, or has anything to give.
  [[nodiscard]] bool has_news() const { return !inbox_.empty() || (seat_ && seat_->has_event()); }

  // Whether the game has yet to have the answer to a join.
  [[nodiscard]] bool is_joining() const { return joining_; }
  // Nothing until that has come.
  std::optional<Result> join(const relan_guid& instance, const char* password);
  // With `hosting` it creates the session, and otherwise changes it.
  Result describe(const relan_session_desc& given, bool hosting);
  [[nodiscard]] relan_session_desc description() const;
  std::vector<relan_session_desc> listings(const relan_guid* application);
  void close();
  [[nodiscard]] std::string drop_summary() const { return session.drops().summary(); }

  std::optional<Received> receive(MutableBytes buffer);

  [[nodiscard]] size_t backlog() const override {
    return inbox_.cost() >= kMaxInbox ? SIZE_MAX : ProtocolHandle::backlog();
  }
  void handle_close() override;

  sessions::Session session;

 protected:
  void deliver(sessions::Id from, sessions::Id to, ByteView data);
  // Zero if it has none.
  [[nodiscard]] sessions::Id first_player_of(room::Index owner) const;

 private:
  std::optional<link::Url> url_;
  int32_t hold_seconds_;
  bool failure_told_ = false;
  bool joining_ = false;  // until the game has had the answer
  MessageQueue inbox_;
};

// Calls the game for each, without the lock, until it says to stop.
template <typename Item, typename Callback>
void enumerate(const std::vector<Item>& items, Callback callback) {
  const Unlocked unlocked;
  for (const Item& item : items) {
    if (!callback(item)) break;
  }
}

}  // namespace relan::librelan
