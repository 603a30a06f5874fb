#pragma once

#include <atomic>
#include <map>
#include <set>

#include "apps/launcher/windows/injection.h"
#include "apps/launcher/windows_ipc/slot.h"
#include "apps/librelan/wsa.h"

namespace relan::windows {

// A process of the game's, and what it has open. Each of its mailboxes has a thread here, which makes the
// library's calls for it, and blocks where they do.
class Client final : public std::enable_shared_from_this<Client> {
 public:
  static constexpr size_t kMaxClients = 256;
  static constexpr size_t kMaxMailboxes = 1024;  // of one client

  struct OpenSocket {
    relan_SOCKET id = 0;
    int32_t wanted = 0;
    // For WSAEventSelect() or WSAAsyncSelect(). It takes the game's handle of the socket.
    int32_t events = 0;
    std::function<void(uint32_t handle, int32_t event, int error)> tell;
  };

  // Unless it has our DLL already, the process is suspended and has yet to run. A bar at its entry point
  // keeps it from running without the DLL, but mod loaders and copy protections patch the same place.
  enum class Hold : uint8_t { kHasDll, kInject, kInjectAndBar };

  static inline std::atomic<bool> any_used_network = false;

  // Throws std::runtime_error.
  static std::shared_ptr<Client> adopt(DWORD id, Hold hold);
  // Those whose process runs, or that have yet to close what it left open.
  static size_t count() { return count_; }

  explicit Client(DWORD id);

  [[nodiscard]] HANDLE process() const { return process_.get(); }
  [[nodiscard]] bool has_taken_hold() const { return has_taken_hold_; }
  // Null if it has no such handle.
  [[nodiscard]] os::Handle borrow(uint32_t handle) const;

  // The library's lock guards these.
  std::map<uint32_t, OpenSocket> sockets;  // by the game's handles
  std::set<uint32_t> sessions;             // DirectPlay's
  bool gone = false;

 private:
  void keep_door(const Slot& door, bool is_child);
  bool open_mailbox(Mailbox& request);
  void keep_mailbox(const Slot& slot, HANDLE thread);
  [[nodiscard]] std::string name() const;

  static inline std::atomic<size_t> count_ = 0;

  os::Handle process_;
  Injection injection_;
  std::atomic<bool> has_taken_hold_ = false;
  std::atomic<size_t> mailboxes_ = 0;
};

// One call. The game can write to its mailbox at any time, so the sizes are copies, cut to what is there.
struct Request {
  struct Buffer {
    template <size_t Capacity>
    explicit Buffer(Blob<Capacity>& blob)
        : bytes(blob.present != 0 ? blob.bytes.data() : nullptr),
          size(std::min(int32_t{blob.size}, blob.kCapacity)) {}

    [[nodiscard]] MutableBytes space() const { return librelan::space_of(bytes, size); }
    // Up to the first zero, since the answer may need more room than the question.
    [[nodiscard]] std::string text() const {
      const std::string_view all = text_of(space());
      return std::string(all.substr(0, all.find('\0')));
    }
    // It gives false if that does not fit.
    bool fill(ByteView given) {
      if (given.size() > space().size()) return false;
      size = static_cast<int>(given.size());
      std::ranges::copy(given, bytes);
      return true;
    }

    char* bytes;
    int size;
  };

  [[nodiscard]] uint32_t word(size_t place) const { return static_cast<uint32_t>(numbers[place]); }

  Client& client;
  Op op;
  uint32_t handle;
  std::array<int32_t, 4> numbers;
  Buffer name;
  Buffer data;
};

// Each gives the call's result, and leaves its error in the library's last one.
int serve_socket_call(Request& request);
int serve_name_call(Request& request);
int serve_session_call(Request& request);
void close_sockets(Client& client);
void close_sessions(Client& client);
// For the seats of DirectPlay's objects.
void set_session_room(std::string url, int32_t hold_seconds);

inline int failure(int error) {
  relan_WSASetLastError(error);
  return RELAN_SOCKET_ERROR;
}

}  // namespace relan::windows
