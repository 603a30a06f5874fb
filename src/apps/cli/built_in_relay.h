#pragma once

#include <thread>

#include "apps/cli/invite.h"
#include "apps/reach/service/lan_search.h"
#include "apps/relay/server/server.h"
#include "platform/os/task_queue.h"

namespace relan::cli {

// The relay that a player runs for one room, on a thread of its own. The relay has two rooms while the
// members move to a new invite.
class BuiltInRelay : NonCopyable {
 public:
  // How long the destructor waits for the members' links to close.
  static constexpr Duration kShutdownTimeout = std::chrono::seconds(2);

  struct Options {
    std::optional<std::string> listen;  // as --listen
    bool is_keyed = true;
    bool with_ipv6 = false;
    uint64_t rank = 0;  // see room::kAnyRank
    // As in server::ServerOptions. Runs on the relay's thread.
    std::function<std::optional<IpEndpoint>(const IpEndpoint&)> client_behind;
  };

  // Throws std::runtime_error, with the remedy, if the address cannot be bound.
  explicit BuiltInRelay(const Options& options);
  ~BuiltInRelay();

  [[nodiscard]] const os::SocketAddress& address() const { return address_; }
  [[nodiscard]] const std::optional<os::SocketAddress>& udp_address() const { return udp_address_; }
  // Names the ports that friends must reach, such as "TCP and UDP port 9000".
  [[nodiscard]] std::string describe_ports() const;
  // Returns " name=count" for each kind of dropped packet.
  [[nodiscard]] std::string drop_summary() const;

  // Each blocks until the relay's thread has done the work.
  void open_room(const NewRoom& room);
  void close_room(const std::string& name);  // dismisses the members
  size_t count_members();

 private:
  void run();

  os::EventLoop loop_;
  os::TaskQueue tasks_{loop_};
  std::vector<NewRoom> rooms_;  // only the relay's thread uses these three
  std::vector<room::RoomSecret> secrets_;
  Time stops_at_ = kNever;
  std::unique_ptr<server::Server> server_;
  os::SocketAddress address_;
  std::optional<os::SocketAddress> udp_address_;
  std::optional<reach::LanResponder> responder_;
  std::atomic<uint64_t> unanswered_ = 0;
  std::thread thread_;
};

}  // namespace relan::cli
