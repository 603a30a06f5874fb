#pragma once

#include <relan/room.h>

#include <deque>

#include "apps/librelan/sys.h"
#include "core/transport/peer_listener.h"
#include "core/transport/peer_transport.h"

namespace relan::librelan {

// The object behind a relan_room. The transport runs whether or not the application polls, so events are
// queued here. status() and members() describe the room as of the last event taken.
class RoomHandle final : public OfKind<HandleKind::kRoom, Pollable> {
 public:
  static constexpr std::string_view kName = "room";

  // When the event queue reaches either limit, the relay is asked to hold our messages, and peers see us as
  // away. The cost is the queue's memory in bytes.
  static constexpr Duration kMaxEventAge = std::chrono::seconds(2);
  static constexpr size_t kPauseCost = 8 * kMiB;
  // A relay without relan's extensions cannot hold messages. At this queue size the room fails.
  static constexpr size_t kMaxCost = 32 * kMiB;

  // locate() parses the invite `url` or, if null, settings such as RELAN_URL. Sets the error text if no
  // invite is valid.
  struct Location {
    std::optional<link::Invite> invite;
    bool malformed = false;  // an invite was given, but is invalid
  };
  static Location locate(const char* url, const char* prefix, const char* default_room);
  // Starts joining, without allocating a handle. On failure, sets the error text and returns null.
  using MakeNetwork = link::Network (*)();
  static std::shared_ptr<RoomHandle> join(const link::Invite& invite, const relan_room_options& options,
                                          MakeNetwork make_network = nullptr);

  RoomHandle(link::Invite invite, const transport::ConnectionOptions& options, MakeNetwork make_network)
      : invite_(std::move(invite)), options_(options), make_network_(make_network) {}

  int send(room::Index to, room::Class message_class, ByteView data, Time now);
  [[nodiscard]] bool has_event() const { return !events_.empty(); }
  relan_room_event take_event();
  // Passes the next event to a protocol. RELAN_EVENT_ENDED is discarded.
  void feed(transport::PeerListener& listener);
  [[nodiscard]] bool has_ended() const { return status_.state == RELAN_ROOM_ENDED; }

  relan_room_status status();
  [[nodiscard]] size_t unsent() const { return transport_ ? transport_->backlog() : 0; }
  // Returns a seed that differs each time the room is joined, but is the same in each run of a simulation.
  [[nodiscard]] uint64_t entropy() const;
  [[nodiscard]] std::vector<relan_member> members() const;
  [[nodiscard]] std::optional<link::Failure> failure() const;
  [[nodiscard]] const link::Url& url() const { return invite_.url; }
  // Returns a descriptor that is readable while events are queued, or -1 in wasm.
  int wait_handle();

  void handle_close() override;
  void run(Time now) override;
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_over() const override { return closed_ && ended_; }

 private:
  struct QueuedEvent {
    [[nodiscard]] size_t cost() const { return sizeof(QueuedEvent) + data.size(); }

    relan_room_event_type type = RELAN_EVENT_ENDED;
    room::Member member;
    room::Class message_class = room::Class::kOrdered;
    Bytes data;
    Time arrival;
    std::unique_ptr<transport::RoomEntered> entered;  // for RELAN_EVENT_SEATED
  };

  void join_if_allowed();
  void handle_event(const transport::Event& event);
  void push_joined(room::Member member);
  void push(QueuedEvent event);
  void end(std::optional<link::Failure> failure);
  [[nodiscard]] bool should_pause() const;

  link::Invite invite_;
  transport::ConnectionOptions options_;
  MakeNetwork make_network_;
  std::unique_ptr<transport::PeerTransport> transport_;  // null until the relay's host name is allowed
  Time now_;
  bool closed_ = false;               // the handle is closed
  bool ended_ = false;                // RELAN_EVENT_ENDED is queued or taken
  std::optional<link::Failure> end_;  // why the room ended, if it failed

  std::deque<QueuedEvent> events_;
  size_t cost_ = 0;    // bytes of memory in events_
  uint64_t shed_ = 0;  // datagrams dropped while paused
  std::unique_ptr<sys::ReadinessFd> readiness_fd_;

  Bytes last_data_;  // backs the `data` pointer of the last event taken
  relan_room_status status_{.index = -1};
  std::array<std::optional<relan_member>, 256> members_;  // by member index
};

}  // namespace relan::librelan
