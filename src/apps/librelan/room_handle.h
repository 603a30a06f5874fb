#pragma once

#include <relan/room.h>

#include <deque>

#include "apps/librelan/platform.h"
#include "core/transport/peer_listener.h"
#include "core/transport/peer_transport.h"

namespace relan::librelan {

// What a relan_room stands for. The membership runs whether or not the port polls, so its events wait here,
// and the port sees the room as of the last one that it took.
class RoomHandle final : public Pollable {
 public:
  static constexpr Kind kKind = Kind::kRoom;

  // Beyond either, we rest: see PeerTransport::set_paused().
  static constexpr Duration kMaxEventAge = std::chrono::seconds(2);
  static constexpr size_t kRestingCost = 8 * kMiB;
  // A relay that holds no seats goes on sending. At this, the room ends.
  static constexpr size_t kMaxCost = 32 * kMiB;

  // By the URL, or if that is null by the switches. Both set the error when they give nothing.
  struct Place {
    std::optional<link::Url> url;
    bool malformed = false;
  };
  static Place find_place(const char* url, const char* prefix, const char* default_room);
  // It is not given a handle.
  static std::shared_ptr<RoomHandle> take(const link::Url& url, const relan_room_options& options);

  RoomHandle(link::Url url, const link::ConnectionOptions& options)
      : Pollable(kKind), url_(std::move(url)), options_(options) {}

  int send(room::Index to, room::Class message_class, ByteView data, Time now);
  [[nodiscard]] bool has_event() const { return !events_.empty(); }
  relan_room_event take_event();
  // Takes the next event for a protocol, which has no use for the last.
  void feed(transport::PeerListener& tenant);
  [[nodiscard]] bool has_ended() const { return status_.state == RELAN_ROOM_ENDED; }

  relan_room_status status();
  [[nodiscard]] size_t unsent() const { return transport_ ? transport_->backlog() : 0; }
  // Differs from seat to seat, and is the same in each run of a simulation.
  [[nodiscard]] uint64_t entropy() const;
  [[nodiscard]] std::vector<relan_member> members() const;
  [[nodiscard]] std::optional<link::Failure> failure() const;
  [[nodiscard]] const link::Url& url() const { return url_; }
  // Negative if the platform has none.
  int wait_handle();

  void handle_close() override;
  void run(Time now) override;
  void flush(Time now) override;
  [[nodiscard]] Time next_deadline() const override;
  [[nodiscard]] bool is_over() const override { return closed_ && ended_; }

 private:
  struct Event {
    [[nodiscard]] size_t cost() const { return sizeof(Event) + data.size(); }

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
  void push(Event event);
  void end(std::optional<link::Failure> failure);
  void update_signal();
  [[nodiscard]] bool should_rest() const;

  link::Url url_;
  link::ConnectionOptions options_;
  std::unique_ptr<transport::PeerTransport> transport_;  // null until the host is allowed
  Time now_;
  bool closed_ = false;
  bool ended_ = false;
  std::optional<link::Failure> end_;

  std::deque<Event> events_;
  size_t cost_ = 0;
  uint64_t shed_ = 0;
  std::unique_ptr<platform::Signal> signal_;

  Bytes last_data_;
  relan_room_status status_{.index = -1};
  std::array<std::optional<relan_member>, 256> members_;
};

}  // namespace relan::librelan
