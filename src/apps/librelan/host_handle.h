#pragma once

#include <relan/host.h>
#include <relan/winsock_types.h>

#include "apps/librelan/call.h"
#include "core/winsock/host.h"
#include "core/winsock/room_network.h"

namespace relan::librelan {

// What a relan_host stands for: a WinSock host with the network that its switches choose.
class HostHandle final : public Pollable {
 public:
  static constexpr Kind kKind = Kind::kMachine;
  // As in a window's queue.
  static constexpr size_t kMaxMessages = 10000;

  struct Message {
    relan_window_message posted{};
    uint32_t request = 0;  // the handle that ends with it
  };

  // Gives its handle, or zero with the error set.
  static uint32_t create(const relan_host_options& options);
  // Null if this thread's is gone, or the default has yet to be made.
  static std::shared_ptr<HostHandle> of_this_thread();
  // Makes the default if need be, joins its room, and waits for that. Null if it cannot be made.
  static std::shared_ptr<HostHandle> bring_up();

  explicit HostHandle(winsock::Switches switches);

  // Null on the machine's own network.
  winsock::RoomNetwork* room() { return room_; }
  winsock::Host& host() { return host_; }
  // Closes its sockets, and cancels its requests and messages.
  void clean_up();

  void post(const Message& message);
  std::optional<Message> take_message();

  int explain(char* text, size_t capacity) const;
  [[nodiscard]] std::string drop_summary() const;

  void handle_close() override;
  void handle_exit() override { ending_ = true; }
  void give_up() override { host_.reset_unsent(); }
  void run(Time now) override;
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_over() const override;

  size_t startups = 0;

 private:
  enum class Stage : uint8_t { kDown, kAsking, kRefused, kUp, kLeaving };

  std::unique_ptr<winsock::Network> make_network(const winsock::Switches& switches);
  void log_notice(const lan::Notice& notice) const;
  void join_if_allowed(const link::Url& url, Time now);
  [[nodiscard]] bool has_settled() const;

  winsock::Drops drops_;
  winsock::RoomNetwork* room_ = nullptr;  // unless the network is the machine's own
  std::unique_ptr<winsock::Network> network_;
  winsock::Host host_;
  Stage stage_ = Stage::kDown;
  bool ending_ = false;
  std::deque<Message> messages_;
};

// A WSAAsyncGet call's, until its message has been taken.
struct Request final : Object {
  static constexpr Kind kKind = Kind::kRequest;

  explicit Request(const HostHandle& owner) : Object(kKind), machine(owner) {}

  const HostHandle& machine;
  bool done = false;
};

// What a SOCKET stands for.
struct OpenSocket final : Object {
  static constexpr Kind kKind = Kind::kSocket;

  OpenSocket(std::shared_ptr<HostHandle> owner, std::unique_ptr<winsock::Socket> made)
      : Object(kKind), machine(std::move(owner)), socket(std::move(made)) {}

  void handle_close() override { socket.reset(); }

  const std::shared_ptr<HostHandle> machine;
  std::unique_ptr<winsock::Socket> socket;  // null once closed, which a call that blocks may see
};

}  // namespace relan::librelan
