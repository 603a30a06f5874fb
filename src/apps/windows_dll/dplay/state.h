// Local state of a DirectPlay object, and construction of DirectPlay addresses.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "apps/windows_dll/broker_call.h"
#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

// The message queue and local data of one DirectPlay object. The session itself lives in the broker
// (relan.exe). Ids here are librelan's. They equal the game's, except that the game knows the server player
// as DPID_SERVERPLAYER. Hold `mutex` for every use, but not while waiting or calling the game.
class DPlayState final : public std::enable_shared_from_this<DPlayState> {
 public:
  // Backpressure: with this many bytes queued, further messages stay in the broker.
  static constexpr size_t kMaxQueue = 8 * kMiB;

  struct Message {
    DPID from = 0;
    DPID to = 0;
    Bytes data;  // the payload or, in a system message, the local data of a destroyed player or group
    std::shared_ptr<const relan_dp_system_message> sysmsg;  // null unless this is a system message
    std::optional<DPMSG_SENDCOMPLETE> sent;  // set if this reports the end of an asynchronous SendEx()
  };

  struct LocalPlayer {
    HANDLE event = nullptr;  // the game's event, set when a message is queued for the player
    DWORD flags = 0;
  };

  // Connects to the room. `chosen` is the TCP/IP or IPX service provider, which behave the same.
  HRESULT initialize(const GUID& chosen);
  void release();
  // Broker calls. Each returns DPERR_CONNECTIONLOST if the broker is unreachable.
  static HRESULT run(BrokerCall& call);
  HRESULT run(SessionOp op, std::array<int64_t, 4> args = {}, ByteView data = {}) const;
  template <typename Value>
  HRESULT exchange(SessionOp op, Value& value) const {
    int size = sizeof value;
    return run(BrokerCall(op, handle).data_in_out(&value, &size));
  }
  template <typename Value>
  HRESULT list(BrokerCall call, std::vector<Value>& values) const {
    values.resize(kMaxData / sizeof(Value));
    int size = kMaxData / sizeof(Value) * sizeof(Value);
    const HRESULT result = run(call.data_out(values.data(), &size));
    values.resize(result == DP_OK ? static_cast<size_t>(size) / sizeof(Value) : 0);
    return result;
  }

  // Returns DP_OK while in a session. A lost session stays readable in its last known state.
  [[nodiscard]] HRESULT check_open() const;
  [[nodiscard]] relan_session_desc session() const;
  // Returns the group if `is_group`, and otherwise the player. Nullopt if there is none with that id.
  [[nodiscard]] std::optional<relan_dp_entry> find(DPID game_id, bool is_group) const;
  // Lists all groups if `groups`, and otherwise the players in `group` (0 for the whole session).
  [[nodiscard]] std::vector<relan_dp_entry> entries(DPID group, bool groups) const;
  [[nodiscard]] DWORD flags_of(const relan_dp_entry& entry) const;
  void enter(const relan_session_desc& session);
  void leave();

  [[nodiscard]] DPID from_game(DPID id) const { return id == DPID_SERVERPLAYER && server != 0 ? server : id; }
  [[nodiscard]] DPID to_game(DPID id) const { return id == server && id != 0 ? DPID_SERVERPLAYER : id; }

  // Moves pending messages from the broker to `queue`.
  void fetch();
  // Applies a system message and queues it for each local player. A player is not sent its own creation.
  void dispatch(relan_dp_system_message sysmsg);
  void push(Message message);
  void drop(const std::function<bool(const Message&)>& chosen);
  void take(const std::deque<Message>::iterator& message);  // removes `message` from `queue`
  HRESULT write(const Message& message, bool wide, void* buffer, DWORD* size) const;

  RecursiveMutex mutex;
  uint32_t handle = 0;  // the broker's handle; zero until initialize()
  GUID provider{};
  bool is_open = false;  // in a session, even a lost one
  bool is_lost = false;  // the session ended without the game closing it
  bool is_joining = false;
  bool is_host = false;
  DWORD session_flags = 0;
  DPID server = 0;  // librelan's id of the server player, or zero
  DWORD last_message_id = 0;
  std::map<DPID, LocalPlayer> players;  // only the players that this object created
  std::map<DPID, Bytes> local_data;     // set with DPSET_LOCAL; never sent
  std::deque<Message> queue;

 private:
  void cache_session(const relan_session_desc& session);
  void update_cache(const relan_dp_system_message& sysmsg);
  void become_host_without_migration();
  void run_receiver(uint32_t own_handle);

  // The state as last reported to the game. Answers queries once the session is lost.
  relan_session_desc cached_session_{};
  std::map<DPID, relan_dp_entry> cached_entries_;
  std::set<std::pair<DPID, DPID>> cached_links_;  // (group, player)
  size_t queued_ = 0;                             // bytes
};

// Builds the DirectPlay address of a service provider, with the IPv4 address `inet` if given.
Bytes provider_address(const GUID& provider, std::string_view inet = {});
// Builds a DirectPlay address: a total-size chunk, then `elements`.
Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements);

}  // namespace relan::windows::dll
