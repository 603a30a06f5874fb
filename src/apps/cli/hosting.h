#pragma once

#include "apps/cli/internet_host.h"
#include "apps/launcher/common/game_session.h"
#include "core/migration/messages.h"

namespace relan::cli {

// A running built-in relay, and the ways by which others reach it.
class Hosting : NonCopyable {
 public:
  struct Options {
    std::optional<std::string> listen;  // as --listen
    bool is_keyed = true;
    bool may_go_outside = false;  // ask the router, and use the DHT
  };

  // The relay's rank is above `after`. Throws std::runtime_error, with the remedy.
  Hosting(const Options& options, uint64_t after);

  // Does nothing for a room that is open.
  void open_room(const NewRoom& room);
  // The result takes the room out of the DHT when it is destroyed, which may block. It must not outlive us.
  [[nodiscard]] std::unique_ptr<reach::Worker> close_room(const std::string& name);
  [[nodiscard]] bool has_other_room(const std::string& name) const {
    return rooms_.size() > rooms_.count(name);
  }

  // Blocks for up to reach::HostService::kMappingTimeout, so that the next invite has the router's address.
  void wait_for_router();
  [[nodiscard]] link::Invite invite(const NewRoom& room) const;
  [[nodiscard]] link::Invite local_invite(const NewRoom& room) const;  // for this machine
  [[nodiscard]] IpEndpoint local_address() const;
  [[nodiscard]] migration::RelayInfo info() const;
  // Prints the invite, and who can use it. For a hosted invite that follows later, except with `quiet`.
  // Warns if the firewall keeps friends out.
  void publish(const link::Invite& invite, bool quiet);
  void replace_published(const link::Invite& invite) {
    if (internet_) internet_->replace_invite(invite);
  }

  [[nodiscard]] bool has_rival(const room::RoomSecret& secret) {
    return internet_ && internet_->service().has_rival(secret);
  }
  [[nodiscard]] std::string drop_summary();
  // Call after our own member has left. Runs `session` until the others have left too, unless the player ends
  // the command, or another relay has the room of `secret`.
  void serve_the_rest(launcher::GameSession& session, const std::optional<room::RoomSecret>& secret);

 private:
  uint64_t rank_;
  // The relay stops first, so that its last messages still pass the tunnels.
  std::optional<InternetHost> internet_;
  std::atomic<reach::HostService*> service_ = nullptr;           // of internet_, for the relay's thread
  std::map<std::string, std::unique_ptr<reach::Worker>> rooms_;  // by name; null without internet_
  BuiltInRelay relay_;
  os::SocketAddress advertised_;
};

}  // namespace relan::cli
