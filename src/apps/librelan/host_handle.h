// The objects behind relan_host, SOCKET and WSAAsyncGet handles.
#pragma once

#include <relan/host.h>
#include <relan/winsock_types.h>

#include "apps/librelan/call.h"
#include "core/winsock/host.h"
#include "core/winsock/room_network.h"

namespace relan::librelan {

// One emulated machine (a "host") with its own WinSock state. Its switches (settings such as RELAN_URL)
// select its network: a room, or the operating system's sockets.
class HostHandle final : public OfKind<HandleKind::kHost, Pollable> {
 public:
  static constexpr std::string_view kName = "host";
  // The same limit as a Windows message queue.
  static constexpr size_t kMaxMessages = 10000;

  struct Message {  // an emulated window message
    relan_window_message posted{};
    uint32_t request = 0;  // AsyncLookup handle to close when the message is taken
  };

  // Returns the network that the sockets use in place of `room`. relan.exe adds ways out of the room with
  // this.
  using WrapRoom = std::unique_ptr<winsock::SocketBackend> (*)(std::unique_ptr<winsock::SocketBackend> room,
                                                               winsock::Drops& drops);

  // Returns the new handle, or zero with the error text set.
  static uint32_t create(const relan_host_options& options, WrapRoom wrap = nullptr);
  // Returns null if the thread's host was destroyed, or if there is no default host yet.
  static std::shared_ptr<HostHandle> of_this_thread();
  // Returns the thread's host, creating the default if needed, after waiting for its join. Null on failure.
  static std::shared_ptr<HostHandle> ensure_started();

  HostHandle(winsock::Switches switches, WrapRoom wrap);

  winsock::RoomNetwork* room() { return room_; }  // null on the real network
  winsock::WinsockHost& winsock_host() { return host_; }
  // Closes the host's sockets, and cancels its lookups and window messages.
  void clean_up();

  void post(const Message& message);
  std::optional<Message> take_message();

  int explain(char* text, size_t capacity) const;  // writes why the room failed; returns a relan_failure
  [[nodiscard]] std::string drop_summary() const;

  void handle_close() override;
  void handle_exit() override { ending_ = true; }
  void abort() override { host_.reset_unsent(); }
  void run(Time now) override;
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_over() const override;

  size_t startups = 0;  // WSAStartup() calls not yet matched by WSACleanup()

 private:
  // kDown: no join was tried. kAsking, kRefused: the player's consent to the relay. kUp: joining or joined.
  enum class Stage : uint8_t { kDown, kAsking, kRefused, kUp, kLeaving };

  std::unique_ptr<winsock::SocketBackend> make_network(const winsock::Switches& switches, WrapRoom wrap);
  void log_notice(const lan::Notice& notice) const;
  void join_if_allowed(const link::Invite& invite, Time now);
  [[nodiscard]] bool has_settled() const;  // ensure_started() may stop waiting for the join

  winsock::Drops drops_;                  // counts what was discarded, by reason
  winsock::RoomNetwork* room_ = nullptr;  // owned by network_, if the host has a room
  std::unique_ptr<winsock::SocketBackend> network_;
  winsock::WinsockHost host_;
  Stage stage_ = Stage::kDown;
  bool ending_ = false;  // the handle is closed, or the process is exiting
  std::deque<Message> messages_;
};

// A WSAAsyncGet request. Its handle is open until the application takes the completion message.
struct AsyncLookup final : OfKind<HandleKind::kAsyncLookup> {
  explicit AsyncLookup(const HostHandle& owner) : host(owner) {}

  const HostHandle& host;
  bool done = false;
};

struct SocketHandle final : OfKind<HandleKind::kSocket> {
  SocketHandle(std::shared_ptr<HostHandle> owner, std::unique_ptr<winsock::WinsockSocket> made)
      : host(std::move(owner)), socket(std::move(made)) {}

  void handle_close() override { socket.reset(); }

  const std::shared_ptr<HostHandle> host;
  std::unique_ptr<winsock::WinsockSocket> socket;  // null once closed, which a blocked call must check
};

}  // namespace relan::librelan
