#pragma once

#include <relan/session.h>

#include "apps/librelan/protocol_handle.h"
#include "core/bytes/message_queue.h"
#include "core/sessions/session.h"

namespace relan::librelan {

// Base class of DirectPlay and Activenet handles: joins the room and a session, and queues received messages.
class SessionHandle : public ProtocolHandle, public sessions::SessionListener {
 public:
  using Result = sessions::Session::Result;
  using CreateEntry = decltype(&sessions::Session::create_player);  // or create_group

  // Backpressure: at this inbox size, room events stay queued and calls that would add to it are refused.
  static constexpr size_t kMaxInbox = 8 * kMiB;

  struct Received {
    sessions::Id from = 0;
    sessions::Id to = 0;
    size_t size = 0;  // the message is dequeued only if this fits the buffer
  };

  SessionHandle(HandleKind own_kind, const sessions::Dialect& dialect, std::optional<link::Invite> invite,
                int32_t hold_seconds)
      : ProtocolHandle(own_kind),
        session(dialect, *this, *this, {fill_random, invite && invite->secret}),
        invite_(std::move(invite)),
        hold_seconds_(hold_seconds) {}

  [[nodiscard]] bool is_member() const { return session.state() == sessions::Session::State::kMember; }
  [[nodiscard]] bool has_url() const { return invite_.has_value(); }
  // Starts joining the room, if necessary. If our connection has failed, one call returns false and the next
  // retries.
  bool connect();
  [[nodiscard]] bool is_in_room() const { return session.state() != sessions::Session::State::kNotInRoom; }
  virtual void process_events();
  // Returns whether there is a message to receive or a room event to process.
  [[nodiscard]] virtual bool has_input() const { return !inbox_.empty() || (room_ && room_->has_event()); }

  // Returns whether a join has started and its result has not been returned yet.
  [[nodiscard]] bool is_joining() const { return joining_; }
  // Returns nullopt while the join is pending.
  std::optional<Result> join(const relan_guid& instance, const char* password);
  // Creates the session if `hosting`, and otherwise updates its description.
  Result describe(const relan_session_desc& desc, bool hosting);
  [[nodiscard]] relan_session_desc description() const;
  std::vector<relan_session_desc> listings(const relan_guid* application);
  void close();  // leaves the session, but stays in the room
  [[nodiscard]] std::string drop_summary() const { return session.drops().summary(); }

  std::optional<Received> receive(MutableBytes buffer);

  [[nodiscard]] size_t backlog() const override {
    return can_deliver() ? ProtocolHandle::backlog() : SIZE_MAX;
  }
  void handle_close() override;

  sessions::Session session;

 protected:
  void deliver(sessions::Id from, sessions::Id to, ByteView data);  // adds a message to the inbox
  // Returns zero if `owner` has no player.
  [[nodiscard]] sessions::Id first_player_of(room::Index owner) const;
  [[nodiscard]] bool can_deliver() const { return inbox_.cost() < kMaxInbox; }

  RoomHandle::MakeNetwork make_network_ = nullptr;  // null for the library's own network

 private:
  static void fill_random(MutableBytes bytes) { Runtime::network().random(bytes); }

  std::optional<link::Invite> invite_;
  int32_t hold_seconds_;           // how long the relay should keep our place in the room during an outage
  bool failure_reported_ = false;  // connect() has returned false for the failed connection
  bool joining_ = false;
  MessageQueue inbox_;
};

// Calls shared by DirectPlay and Activenet. `Type`, the handle class, supplies the error codes, to_code() and
// check_connection().

// Runs `body`, which takes the Session and returns a Session::Result.
template <typename Type, typename Body>
auto session_call(const void* handle, Body body) {
  return handle_call<Type>(handle, [&](Type& self) { return Type::to_code(body(self.session)); });
}

template <typename Type>
auto join_session(const void* handle, const relan_guid* instance, const char* password) {
  return handle_call<Type>(handle, [&](Type& self) {
    if (instance == nullptr) return Type::kInvalid;
    if (const auto error = self.is_joining() ? 0 : self.check_connection()) return error;
    const auto answer = self.join(*instance, password);
    return answer ? Type::to_code(*answer) : Type::kPending;
  });
}

template <typename Type, typename Id, typename Size>
auto receive_message(const void* handle, Id* from, Id* to, void* buffer, Size* size) {
  return handle_call<Type>(handle, [&](Type& self) {
    if (size == nullptr) return Type::kInvalid;
    const MutableBytes space = space_of(buffer, *size);
    const auto received = self.receive(space);
    if (!received) return Type::kNoMessage;
    if (from != nullptr) *from = static_cast<Id>(received->from);
    if (to != nullptr) *to = static_cast<Id>(received->to);
    *size = static_cast<Size>(received->size);
    return received->size <= space.size() ? 0 : Type::kTooSmall;
  });
}

// Calls `callback` for each item, with the library lock released, until the callback returns false.
template <typename Item, typename Callback>
void enumerate(const std::vector<Item>& items, Callback callback) {
  const LibraryUnlock unlocked;
  for (const Item& item : items) {
    if (!callback(item)) break;
  }
}

}  // namespace relan::librelan
