// The sockets of one process of the game.
#pragma once

#include <map>

#include "apps/librelan/wsa.h"
#include "platform/os/win32.h"

namespace relan::windows {

class ProcessSockets;

// A socket, which may have handles in several processes. Closes with its last handle, ignoring SO_LINGER.
struct SharedSocket : NonCopyable {
  using Notify = std::function<void(uint32_t handle, int32_t event, int error)>;

  // From WSAEventSelect() or WSAAsyncSelect().
  struct Subscription {
    int32_t events = 0;  // FD_* bits
    Notify notify;       // receives the game's handle of the socket
    bool posts_messages = false;
  };

  SharedSocket(relan_SOCKET socket, bool overlapped) : id(socket), is_overlapped(overlapped) {}
  ~SharedSocket() { librelan::handles().close(id); }

  const relan_SOCKET id;  // librelan's handle
  const bool is_overlapped;
  Subscription subscription;
  std::pair<const ProcessSockets*, uint32_t> subscriber;  // the process and its handle
};

// Hold librelan::LibraryLock for each use. Construction and destruction take that lock themselves.
class ProcessSockets : NonCopyable {
 public:
  static constexpr size_t kMaxHandles = 16384;

  struct Entry {
    std::shared_ptr<SharedSocket> socket;
    int32_t wanted = 0;  // conditions from SocketOp::kWatch
  };

  explicit ProcessSockets(DWORD process_id);
  ~ProcessSockets();

  // Returns null if that process is not in the room.
  static ProcessSockets* of(DWORD process_id);

  // Replaces any socket with that handle. Returns zero or a WinSock error.
  int add(uint32_t handle, std::shared_ptr<SharedSocket> socket);
  [[nodiscard]] std::shared_ptr<SharedSocket> find(uint32_t handle) const;

  std::map<uint32_t, Entry> by_handle;
  bool has_exited = false;  // add() then fails

 private:
  DWORD process_id_;
};

}  // namespace relan::windows
