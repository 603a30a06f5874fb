// The broker: the part of relan.exe that serves the calls which relan's DLL forwards from a game.
#pragma once

#include <atomic>
#include <map>
#include <set>

#include "apps/launcher/common/options.h"
#include "apps/launcher/windows/injection.h"
#include "apps/launcher/windows/process_sockets.h"
#include "apps/launcher/windows_ipc/mailbox_handles.h"
#include "apps/librelan/wsa.h"

namespace relan::windows {

// How relan's DLL gets into a process. Injection needs a suspended process that has not run yet. The guard
// patches the entry point, so that the game cannot run without the DLL. It is left out where a mod loader or
// copy protection may patch the same bytes.
enum class DllLoading : uint8_t { kAlreadyLoaded, kInject, kInjectAndGuard };

// A game's first process and the processes that descend from it.
struct ProcessFamily {
  std::atomic<size_t> running = 0;
};

// One process of the game, and its open sockets and DirectPlay sessions. Each of its mailboxes (shared memory
// for one thread's calls) has a broker thread, which calls librelan's WinSock emulation and may block.
class BrokerClient final : public std::enable_shared_from_this<BrokerClient> {
 public:
  static constexpr size_t kMaxProcesses = 256;
  static constexpr size_t kMaxMailboxes = 1024;  // per process

  static inline std::atomic<bool> any_used_network = false;  // WinSock or DirectPlay was started

  static inline std::atomic<bool> asked_steam_to_start = false;  // a game has run a steam://run link

  // Starts serving a process, given a handle with all rights. A handle works even if the process denies
  // everyone access. `parent` may be null. Throws std::runtime_error on failure.
  static std::shared_ptr<BrokerClient> adopt(os::Handle process, DllLoading loading,
                                             const BrokerClient* parent = nullptr);
  static std::shared_ptr<BrokerClient> adopt(DWORD id, DllLoading loading);
  static bool is_served(DWORD id);
  // Returns the number of processes that are running or still being cleaned up.
  static size_t count() { return count_; }

  BrokerClient(os::Handle process, const BrokerClient* parent);

  [[nodiscard]] HANDLE process() const { return process_.get(); }
  [[nodiscard]] bool is_hooked() const { return is_hooked_; }  // the DLL has installed its hooks
  [[nodiscard]] const std::string& program_name() const { return program_name_; }  // of the .exe file
  [[nodiscard]] bool has_family_ended() const { return family_->running == 0; }
  // Duplicates one of the process's handles. Returns null if the handle is invalid.
  [[nodiscard]] os::Handle duplicate_handle(uint32_t handle) const;

  // Guarded by librelan::LibraryLock, librelan's global lock.
  ProcessSockets sockets;
  std::set<uint32_t> sessions;  // DirectPlay handles
  bool exited = false;

 private:
  void serve_control_mailbox(const MailboxHandles& control, bool is_child);
  bool open_mailbox(BrokerMailbox& request);
  void serve_mailbox(const MailboxHandles& mailbox, HANDLE thread);
  void watch_program(const BrokerClient* parent);

  static inline std::atomic<size_t> count_ = 0;

  os::Handle process_;
  std::string program_name_;
  std::shared_ptr<ProcessFamily> family_;
  std::wstring
      game_folder_;  // with a trailing backslash; empty until a program that is not Windows' own runs
  DllInjection injection_;
  std::atomic<bool> is_hooked_ = false;
  std::atomic<size_t> mailboxes_ = 0;
};

// One call. The game can write to its mailbox at any time, so sizes are copied and clamped to the capacity.
struct BrokerRequest {
  struct Buffer {
    template <size_t Capacity>
    explicit Buffer(Blob<Capacity>& blob)
        : bytes(blob.present != 0 ? blob.bytes.data() : nullptr),
          size(std::min(int32_t{blob.size}, blob.kCapacity)) {}

    [[nodiscard]] MutableBytes space() const { return librelan::space_of(bytes, size); }
    // Stops at the first null, since `size` may include space for the reply.
    [[nodiscard]] std::string text() const {
      const std::string_view all = text_of(space());
      return std::string(all.substr(0, all.find('\0')));
    }
    // Stores the reply. Returns false if the reply does not fit.
    bool fill(ByteView reply) {
      if (reply.size() > space().size()) return false;
      size = static_cast<int>(reply.size());
      std::ranges::copy(reply, bytes);
      return true;
    }

    char* bytes;  // null if the game passed a null pointer
    int size;
  };

  BrokerRequest(BrokerClient& caller, BrokerMailbox& box)
      : game(caller),
        service(box.service),
        op_number(box.op),
        handle(box.socket),
        args(box.args),
        name(box.name),
        data(box.data) {}

  template <typename Op>
  [[nodiscard]] Op op() const {
    return static_cast<Op>(op_number);
  }
  [[nodiscard]] uint32_t word(size_t place) const { return static_cast<uint32_t>(args[place]); }

  BrokerClient& game;
  Service service;
  uint8_t op_number;
  uint32_t handle;              // the game's socket, or a DirectPlay object
  std::array<int32_t, 4> args;  // in and out: see the service's enumeration
  Buffer name;                  // usually a socket address
  Buffer data;
};

// Each returns the call's result, and reports errors through relan_WSASetLastError().
int serve_process_call(const BrokerRequest& request);
int serve_socket_call(BrokerRequest& request);
int serve_name_call(BrokerRequest& request);
int serve_session_call(BrokerRequest& request);
// Gives a new, suspended child the sockets whose handles it has inherited.
void inherit_sockets(BrokerClient& parent, BrokerClient& child);
void close_sockets(BrokerClient& game);  // ignores SO_LINGER, as WSACleanup() does
void close_sessions(BrokerClient& game);
// Sets the room that DirectPlay objects join.
void set_session_room(std::string url, const launcher::LaunchOptions& options);

inline int failure(int error) {
  relan_WSASetLastError(error);
  return RELAN_SOCKET_ERROR;
}

}  // namespace relan::windows
