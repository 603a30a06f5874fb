#pragma once

#include <deque>

#include "apps/windows_dll/dplay/roster.h"

namespace relan::windows::dll {

// Flags of a message between players, beside DPSEND_SIGNED and DPSEND_ENCRYPTED.
inline constexpr uint32_t kChatMessage = 0x10000;        // the data is the UTF-8 text of SendChatMessage()
inline constexpr uint32_t kDroppableMessage = 1U << 30;  // sessions::kDroppable

// The state of one DirectPlay object in the game's process: a copy of the session, and the message queue. The
// session itself lives in the broker (relan.exe). Hold `mutex` for every use, but not while calling the game.
class DPlayState final : public std::enable_shared_from_this<DPlayState> {
 public:
  // Backpressure: with this many bytes queued, further messages stay in the broker.
  static constexpr size_t kMaxQueue = 8 * kMiB;

  // What the recipients of a message share. The type is SessionRecord::kMessage or a DPSYS_ code.
  struct Content : SessionRecord {
    Bytes local_data;           // of a destroyed player or group
    DPMSG_SENDCOMPLETE sent{};  // for DPSYS_SENDCOMPLETE
  };

  struct Message {
    DPID from = 0;  // DPID_SYSMSG for every type of content but a plain message
    DPID to = 0;
    std::shared_ptr<const Content> content;
  };

  HRESULT initialize(const GUID& chosen);  // connects to the room
  void release();
  void leave();

  // Broker calls. Each returns DPERR_CONNECTIONLOST if the broker is unreachable.
  static HRESULT run(BrokerCall& call);
  HRESULT run(SessionOp op, std::array<int64_t, 4> args = {}, ByteView data = {}) const;
  HRESULT list(SessionOp op, ByteView name, std::vector<SessionRecord>& records) const;
  // Makes a call that changes the session, and then fetches the change.
  HRESULT change(BrokerCall& call);
  // Only for the session host. Queues no system message.
  HRESULT set_description(SessionRecord next);

  // Moves pending events and messages from the broker to `roster` and `queue`.
  void fetch(size_t limit = kMaxQueue);
  // Applies an event, and queues its system message for each local player.
  void dispatch(const SessionRecord& event);
  void notify(Content content);
  void push(Message message);
  void take(const std::deque<Message>::iterator& message);  // removes `message` from `queue`

  RecursiveMutex mutex;
  uint32_t handle = 0;  // the broker's handle; zero until initialize()
  GUID provider{};
  bool is_open = false;  // in a session, even a lost one
  bool is_lost = false;  // the session ended without the game closing it. Its last state stays readable
  bool is_joining = false;
  DWORD last_message_id = 0;
  DPlayRoster roster;
  std::deque<Message> queue;

  std::vector<SessionRecord> found_sessions;  // the result of the last EnumSessions()
  bool is_searching = false;                  // an asynchronous EnumSessions() is in progress
  int enumerations = 0;                       // EnumSessions() calls that are running the game's callback

 private:
  void deliver(SessionRecord message);
  void destroy(const SessionRecord& event);
  void become_host_without_migration();
  void run_receiver(uint32_t own_handle);

  Bytes partial_record_;
  size_t queued_ = 0;  // bytes
};

// If `waits`, repeats `attempt` while it returns DPERR_CONNECTING. The broker ends that state within seconds.
HRESULT while_connecting(bool waits, const std::function<HRESULT()>& attempt);

}  // namespace relan::windows::dll
