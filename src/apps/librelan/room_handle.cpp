#include "apps/librelan/room_handle.h"

#include "apps/librelan/call.h"
#include "core/bytes/reader.h"

namespace relan::librelan {

RoomHandle::Location RoomHandle::locate(const char* url, const char* prefix, const char* default_room) {
  runtime().read_no_direct(prefix);
  const std::string_view own_prefix = text_or(prefix, "RELAN_");
  const auto settings = [&](std::string_view key) {
    return url == nullptr ? sys::read_setting(own_prefix, key)
                          : winsock::SwitchValue{"url", key == "URL" ? url : ""};
  };
  auto chosen = winsock::read_invite(settings, text_or(default_room, "lobby"));
  if (const auto* problem = std::get_if<std::string>(&chosen)) {
    fail(*problem);
    return {.malformed = true};
  }
  if (!*std::get_if<0>(&chosen))
    fail(std::string("no room is named. Give its invite, or set ").append(own_prefix).append("URL."));
  return {std::move(*std::get_if<0>(&chosen))};
}

std::shared_ptr<RoomHandle> RoomHandle::join(const link::Invite& invite, const relan_room_options& options,
                                             MakeNetwork make_network) {
  if (options.tag < 0 || options.tag > UINT8_MAX) return fail("`tag` must be from 0 to 255.");
  if (options.hold_seconds < -1 || options.hold_seconds > UINT16_MAX)
    return fail("`hold_seconds` must be from -1 to 65535.");
  if (runtime().seek_permission(invite.url) == Runtime::Answer::kRefused)
    return fail(link::explain({link::Failure::Kind::kNotAllowed}, invite.url));
  if (runtime().is_full(kKind)) return fail("256 rooms are open. Leave one first.");
  transport::ConnectionOptions connection{.tag = static_cast<uint8_t>(options.tag),
                                          .rejoin = options.no_rejoin == 0};
  if (options.hold_seconds != 0)
    connection.hold_seconds = static_cast<uint16_t>(std::max(options.hold_seconds, 0));
  auto room = std::make_shared<RoomHandle>(invite, connection,
                                           make_network != nullptr ? make_network : Runtime::network);
  runtime().add(room);
  runtime().refresh();
  return room;
}

int RoomHandle::send(room::Index to, room::Class message_class, ByteView data, Time now) {
  if (ended_) return fail(RELAN_CLOSED, "the room has ended. See relan_room_failure().");
  if (!transport_ || transport_->state() != transport::PeerTransport::State::kInRoom)
    return fail(RELAN_AGAIN, "we are not in the room. Wait for RELAN_EVENT_SEATED.");
  if (transport_->send(message_class, to, {}, data, now)) return RELAN_OK;
  if (message_class == room::Class::kDatagram) return RELAN_OK;  // this class of message may be dropped
  return fail(RELAN_AGAIN, "the room's queue is full. Send again when its backlog has fallen.");
}

relan_room_event RoomHandle::take_event() {
  QueuedEvent event = std::move(events_.front());
  events_.pop_front();
  cost_ -= event.cost();
  const room::Index index = event.member.index;
  std::optional<relan_member>& member = members_[index];
  switch (event.type) {
    case RELAN_EVENT_SEATED:
      status_ = {.state = RELAN_ROOM_SEATED, .index = index, .extended = event.member.extended};
      break;
    case RELAN_EVENT_JOINED: member = {index, event.member.tag, 0, event.member.extended}; break;
    case RELAN_EVENT_LEFT: member.reset(); break;
    case RELAN_EVENT_AWAY:
    case RELAN_EVENT_BACK:
      if (member) member->away = event.member.away ? 1 : 0;
      if (index == status_.index) status_.state = event.member.away ? RELAN_ROOM_AWAY : RELAN_ROOM_SEATED;
      break;
    case RELAN_EVENT_UNSEATED:
    case RELAN_EVENT_ENDED:
      status_ = {.state = event.type == RELAN_EVENT_ENDED ? RELAN_ROOM_ENDED : RELAN_ROOM_JOINING,
                 .index = -1};
      members_ = {};
      break;
    case RELAN_EVENT_MESSAGE: break;
  }
  last_data_ = std::move(event.data);
  return {.type = event.type,
          .member = event.type >= RELAN_EVENT_UNSEATED ? -1 : index,
          .message_class = static_cast<int32_t>(event.message_class),
          .data = last_data_.data(),
          .data_size = last_data_.size()};
}

void RoomHandle::feed(transport::PeerListener& listener) {
  const room::Member member = events_.front().member;
  const auto entered = std::move(events_.front().entered);
  const relan_room_event event = take_event();
  switch (event.type) {
    case RELAN_EVENT_SEATED:
      // `entered` already lists the peers, so skip the JOINED and AWAY events that were queued for them.
      for (const transport::Peer& peer : entered->peers) {
        take_event();
        if (peer.member.away) take_event();
      }
      return listener.handle_room_entered(*entered);
    case RELAN_EVENT_JOINED: return listener.handle_joined(member);
    case RELAN_EVENT_MESSAGE: return listener.handle_data(member.index, last_data_);
    case RELAN_EVENT_LEFT: return listener.handle_left(member.index);
    case RELAN_EVENT_AWAY:
    case RELAN_EVENT_BACK: return listener.handle_presence(member.index, member.away);
    case RELAN_EVENT_UNSEATED: return listener.handle_room_exited();
    default: return;
  }
}

uint64_t RoomHandle::entropy() const {
  auto value =
      static_cast<uint64_t>(now_.time_since_epoch().count()) << 8 | static_cast<uint8_t>(status_.index);
  if (!transport_ || !transport_->ticket()) return value;
  // Mixes in only half of the secret token that resumes our membership, so the token cannot be recovered.
  return value ^ Reader(transport_->ticket()->token).u64();
}

relan_room_status RoomHandle::status() {
  relan_room_status status = status_;
  status.shed = shed_;
  if (!transport_) return status;
  status.unlisted = static_cast<int32_t>(transport_->roster().unidentified());
  status.backlog = static_cast<uint32_t>(transport_->backlog() + transport_->unacknowledged());
  status.shed +=
      transport_->drops()[room::Drop::kDatagramOverflow] + transport_->drops()[room::Drop::kDatagramStale];
  return status;
}

std::vector<relan_member> RoomHandle::members() const {
  std::vector<relan_member> present;
  for (const auto& member : members_) {
    if (member) present.push_back(*member);
  }
  return present;
}

std::optional<link::Failure> RoomHandle::failure() const {
  return ended_ || !transport_ ? end_ : transport_->failure();
}

int RoomHandle::wait_handle() {
  if (!readiness_fd_) readiness_fd_ = sys::make_readiness_fd();
  if (!readiness_fd_) return -1;
  readiness_fd_->set_readable(has_event());
  return readiness_fd_->fd();
}

void RoomHandle::handle_close() {
  closed_ = true;
  events_.clear();
  cost_ = 0;
  readiness_fd_.reset();
  if (!transport_) return end(std::nullopt);
  transport_->leave(now_);
}

void RoomHandle::run(Time now) {
  now_ = now;
  if (!transport_ && !ended_) join_if_allowed();
  if (!transport_ || ended_) return;
  transport_->set_paused(should_pause(), now);
  while (const auto event = transport_->poll_event(now)) {
    handle_event(*event);
    if (cost_ < kMaxCost || ended_) continue;
    transport_->abandon();
    return end(link::Failure{.detail = "the game left 32 MiB of its messages unread"});
  }
}

void RoomHandle::flush(Time now) {
  if (transport_) transport_->flush(now);
  if (readiness_fd_) readiness_fd_->set_readable(has_event());
}

Time RoomHandle::next_deadline() const {
  if (!transport_ || ended_) return kNever;
  const Time pause_at = events_.empty() || should_pause() ? kNever : events_.front().arrival + kMaxEventAge;
  return std::min(pause_at, transport_->next_deadline());
}

bool RoomHandle::should_pause() const {
  return cost_ >= kPauseCost || (!events_.empty() && now_ >= events_.front().arrival + kMaxEventAge);
}

void RoomHandle::join_if_allowed() {
  const Runtime::Answer answer = runtime().permission_for(invite_.url);
  if (answer == Runtime::Answer::kAllowed) {
    transport_ = std::make_unique<transport::PeerTransport>(make_network_(), invite_, options_, now_);
  } else if (answer != Runtime::Answer::kAsking) {
    end(link::Failure{link::Failure::Kind::kNotAllowed});
  }
}

void RoomHandle::handle_event(const transport::Event& event) {
  const auto push_presence = [&](room::Member member) {
    push({member.away ? RELAN_EVENT_AWAY : RELAN_EVENT_BACK, member});
  };
  if (const auto* message = std::get_if<transport::Message>(&event)) {
    if (message->message_class == room::Class::kDatagram && should_pause()) return static_cast<void>(++shed_);
    push({RELAN_EVENT_MESSAGE, message->from.member, message->message_class,
          Bytes(message->payload.begin(), message->payload.end())});
  } else if (const auto* joined = std::get_if<transport::PeerJoined>(&event)) {
    push_joined(joined->peer.member);
  } else if (const auto* left = std::get_if<transport::PeerLeft>(&event)) {
    push({RELAN_EVENT_LEFT, left->peer.member});
  } else if (const auto* presence = std::get_if<transport::PeerPresence>(&event)) {
    push_presence(presence->peer.member);
  } else if (const auto* link = std::get_if<transport::LinkChanged>(&event)) {
    push_presence({.index = transport_->index(), .away = link->down});
  } else if (const auto* entered = std::get_if<transport::RoomEntered>(&event)) {
    push({.type = RELAN_EVENT_SEATED,
          .member = {entered->index, entered->extended},
          .entered = std::make_unique<transport::RoomEntered>(*entered)});
    for (const transport::Peer& peer : entered->peers) push_joined(peer.member);
  } else if (const auto* ended = std::get_if<transport::Ended>(&event)) {
    end(ended->failure);
  } else {
    push({RELAN_EVENT_UNSEATED});
  }
}

void RoomHandle::push_joined(room::Member member) {
  push({RELAN_EVENT_JOINED, member});
  if (member.away) push({RELAN_EVENT_AWAY, member});
}

void RoomHandle::push(QueuedEvent event) {
  if (closed_) return;
  event.arrival = now_;
  cost_ += event.cost();
  events_.push_back(std::move(event));
}

void RoomHandle::end(std::optional<link::Failure> failure) {
  ended_ = true;
  end_ = std::move(failure);
  push({RELAN_EVENT_ENDED});
}

}  // namespace relan::librelan
