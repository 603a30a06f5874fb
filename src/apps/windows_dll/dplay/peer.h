#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>

#include "apps/windows_dll/call.h"
#include "apps/windows_dll/dplay/packer.h"

namespace relan::windows::dll {

// One DirectPlay object's part in this process: its queue of messages, and what DirectPlay keeps locally. The
// session is the broker's. Ids here are the room's, which differ from the game's only for a server player.
//
// Hold `lock` to use it, except while waiting or calling the game.
class Peer final : public std::enable_shared_from_this<Peer> {
 public:
  // While this much waits for the game, the broker keeps the rest.
  static constexpr size_t kMaxQueue = 8 * kMiB;

  struct Message {
    DPID from = 0;
    DPID to = 0;
    Bytes data;  // from the system, the local data of what was destroyed
    std::shared_ptr<const relan_dp_system_message> news;
    std::optional<DPMSG_SENDCOMPLETE> sent;
  };

  struct LocalPlayer {
    HANDLE event = nullptr;
    DWORD flags = 0;
  };

  // For one of the two service providers, which both lead to the room.
  HRESULT initialize(const GUID& chosen);
  void release();
  // With no connection to the broker it gives DPERR_CONNECTIONLOST.
  static HRESULT run(Call& call);
  HRESULT run(Op op, std::array<int64_t, 4> numbers = {}, ByteView data = {}) const;
  template <typename Value>
  HRESULT exchange(Op op, Value& value) const {
    int size = sizeof value;
    return run(Call(op, handle).data_in_out(&value, &size));
  }
  template <typename Value>
  HRESULT list(Call call, std::vector<Value>& values) const {
    values.resize(kMaxData / sizeof(Value));
    int size = kMaxData / sizeof(Value) * sizeof(Value);
    const HRESULT result = run(call.data_out(values.data(), &size));
    values.resize(result == DP_OK ? static_cast<size_t>(size) / sizeof(Value) : 0);
    return result;
  }

  // DP_OK in a session. One that is lost can still be read, as it last was.
  [[nodiscard]] HRESULT check_open() const;
  [[nodiscard]] relan_session_desc session() const;
  // Nothing unless it is there, and of that kind.
  [[nodiscard]] std::optional<relan_dp_entry> find(DPID game_id, bool is_group) const;
  // The groups, or else the players of a group, or with none of the session.
  [[nodiscard]] std::vector<relan_dp_entry> entries(DPID group, bool groups) const;
  [[nodiscard]] DWORD flags_of(const relan_dp_entry& entry) const;
  void enter(const relan_session_desc& session);
  void leave();

  [[nodiscard]] DPID to_room(DPID id) const { return id == DPID_SERVERPLAYER && server != 0 ? server : id; }
  [[nodiscard]] DPID to_game(DPID id) const { return id == server && id != 0 ? DPID_SERVERPLAYER : id; }

  // Takes in what the broker has.
  void pull();
  // Tells each local player, except the one that it is about.
  void announce(relan_dp_system_message news);
  void push(Message message);
  void drop(const std::function<bool(const Message&)>& chosen);
  void take(const std::deque<Message>::iterator& message);
  HRESULT write(const Message& message, bool wide, void* buffer, DWORD* size) const;

  Lock lock;
  uint32_t handle = 0;  // zero until it is initialized
  GUID provider{};
  bool is_open = false;
  bool is_lost = false;
  bool is_joining = false;
  bool is_host = false;
  DWORD session_flags = 0;
  DPID server = 0;
  DWORD last_message_id = 0;
  std::map<DPID, LocalPlayer> players;
  std::map<DPID, Bytes> local_data;
  std::deque<Message> queue;

 private:
  void follow(const relan_session_desc& session);
  void remember(const relan_dp_system_message& news);
  void succeed_unasked();
  void pump(uint32_t own_handle);

  // As the game has been told.
  relan_session_desc told_session_{};
  std::map<DPID, relan_dp_entry> told_entries_;
  std::set<std::pair<DPID, DPID>> told_links_;  // a group and its player
  size_t queued_ = 0;
};

// The address of one of our providers, with no more in it than that, or an IPv4 address as well.
Bytes provider_address(const GUID& provider, std::string_view inet = {});
// Its chunks, after one with their total size.
Bytes compound_address(std::span<const DPCOMPOUNDADDRESSELEMENT> elements);

}  // namespace relan::windows::dll
