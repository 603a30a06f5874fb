#pragma once

#include "apps/cli/hosting.h"
#include "apps/cli/relay_search.h"
#include "apps/cli/room_saver.h"
#include "core/migration/migrating_transport.h"

namespace relan::cli {

// A player's stay in a keyed room, which can outlive its host. Gives the MigratingTransport the built-in
// relay and the searches that a move needs, and tells the player of each move. KeyedRoomOwner makes one.
class KeyedRoom final : public migration::HostSystem, public std::enable_shared_from_this<KeyedRoom> {
 public:
  // How long a LAN is searched for the room, before the address in the invite is tried.
  static constexpr Duration kLanSearchTime = std::chrono::milliseconds(150);

  struct Options {
    migration::RoomState state;             // without a secret, join() makes a new room on our relay
    std::optional<RoomStore::Entry> saved;  // the file that `state` is from
    std::optional<std::string> listen;      // as --listen
    bool lan_only = false;                  // as --lan
    std::optional<std::string> token;       // of an external relay
  };

  // For a room that we have no file of, and for one that we have.
  static Options first_visit(link::Invite invite);
  static Options return_to(RoomStore::Entry saved) { return {saved.room.state, std::move(saved)}; }

  // Sets the fields of `launch` that lead to this object.
  KeyedRoom(Options options, launcher::LaunchOptions& launch);

  // As GameSession::join().
  void join(launcher::GameSession& session);
  // Call after the session has been destroyed. Stops our relay, so that another member takes over.
  void close();

  [[nodiscard]] link::Invite invite() const;
  [[nodiscard]] std::shared_ptr<Hosting> hosting() const;  // null unless we run the relay

  // Call these two where the node runs.
  migration::MigratingTransport& transport() { return *transport_; }
  // Moves everyone but `removed` to a new invite. Needs what MigratingTransport::change_invite() needs.
  // Throws std::runtime_error, with the remedy.
  void change_invite(const std::vector<room::Index>& removed);

 private:
  using Start = migration::MigratingTransport::Start;

  std::optional<IpEndpoint> open_room(const room::RoomSecret& secret, uint64_t after) override;
  void close_room(const room::RoomSecret& secret) override;
  [[nodiscard]] migration::RelayInfo own_relay() const override { return hosting_->info(); }
  [[nodiscard]] bool has_rival(const room::RoomSecret& secret) const override {
    return hosting_->has_rival(secret);
  }
  std::shared_ptr<link::Tunnel> make_tunnel(const room::RoomSecret& secret, bool is_thorough) override;
  void handle_state(const migration::RoomState& state) override;
  void handle_event(Event event) override;

  void choose_start();
  void start_hosting(uint64_t after);
  [[nodiscard]] bool may_go_outside() const;
  [[nodiscard]] link::Invite invite_on_same_relay(const NewRoom& room) const;
  [[nodiscard]] std::string drop_summary() const;
  void update_session(bool is_on_own_relay);

  mutable std::mutex mutex_;  // guards writes to options_.state and hosting_, and reads on other threads
  Options options_;
  launcher::LaunchOptions launch_;
  launcher::GameSession* session_ = nullptr;
  migration::MigratingTransport* transport_ = nullptr;  // owned by the session's node
  Start start_ = Start::kJoin;
  std::vector<IpEndpoint> addresses_;
  std::shared_ptr<Hosting> hosting_;
  std::vector<std::weak_ptr<RelaySearch>> searches_;
  bool has_joined_ = false;
  std::shared_ptr<BackgroundJobs> cleanup_ = std::make_shared<BackgroundJobs>();
  RoomSaver saver_;
};

// Makes a KeyedRoom, and closes it. Declare the owner before the session, which must end first.
class KeyedRoomOwner : NonCopyable {
 public:
  KeyedRoomOwner(KeyedRoom::Options options, launcher::LaunchOptions& launch)
      : room_(std::make_shared<KeyedRoom>(std::move(options), launch)) {}
  ~KeyedRoomOwner() { room_->close(); }

  KeyedRoom* operator->() const { return room_.get(); }

 private:
  std::shared_ptr<KeyedRoom> room_;
};

}  // namespace relan::cli
