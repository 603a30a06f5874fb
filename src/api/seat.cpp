#include "api/seat.h"

#include "api/call.h"

namespace relan::api {

using State = link::Membership::State;

int Seat::send(room::Index to, room::Class message_class, ByteView data, Time now) {
  if (ended_) return fail(RELAN_CLOSED, "the room has ended. See relan_room_failure().");
  if (!membership_ || membership_->state() != State::kSeated) {
    return fail(RELAN_AGAIN, "we have no seat. Wait for RELAN_EVENT_SEATED.");
  }
  if (membership_->client().send(message_class, to, {}, data, now)) return RELAN_OK;
  if (message_class == room::Class::kDatagram) return RELAN_OK;
  return fail(RELAN_AGAIN, "the room's queue is full. Send again when its backlog has fallen.");
}

relan_room_event Seat::take_event() {
  Event event = std::move(events_.front());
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

relan_room_status Seat::status() {
  relan_room_status status = status_;
  status.shed = shed_;
  if (!membership_) return status;
  const room::Client& client = membership_->client();
  status.unlisted = static_cast<int32_t>(client.roster().unidentified());
  status.backlog = static_cast<uint32_t>(client.backlog() + client.unacknowledged());
  status.shed += client.drops()[room::Drop::kDatagramOverflow] + client.drops()[room::Drop::kDatagramStale];
  return status;
}

std::vector<relan_member> Seat::members() const {
  std::vector<relan_member> present;
  for (const auto& member : members_) {
    if (member) present.push_back(*member);
  }
  return present;
}

std::optional<link::Failure> Seat::failure() const {
  return ended_ || !membership_ ? end_ : membership_->failure();
}

int Seat::wait_handle() {
  if (!signal_) signal_ = platform::make_signal();
  update_signal();
  return signal_ ? signal_->fd() : -1;
}

void Seat::handle_close() {
  closed_ = true;
  events_.clear();
  cost_ = 0;
  signal_.reset();
  if (!membership_) return end(std::nullopt);
  membership_->leave(now_);
}

void Seat::run(Time now) {
  now_ = now;
  if (!membership_ && !ended_) join_if_allowed();
  if (!membership_ || ended_) return;
  membership_->set_resting(should_rest(), now);
  while (const auto event = membership_->poll_event(now)) {
    handle_event(*membership_, *event);
    if (cost_ < kMaxCost) continue;
    membership_->abandon();
    return end(link::Failure{.detail = "the game left 32 MiB of its messages unread"});
  }
  if (membership_->state() == State::kEnded) end(membership_->failure());
}

void Seat::flush(Time now) {
  if (membership_) membership_->flush(now);
  update_signal();
}

Time Seat::next_deadline() const {
  if (!membership_ || ended_) return kNever;
  if (membership_->state() == State::kEnded) return {};
  const Time rest_at = events_.empty() || should_rest() ? kNever : events_.front().arrival + kMaxEventAge;
  return std::min(rest_at, membership_->next_deadline());
}

bool Seat::should_rest() const {
  return cost_ >= kRestingCost || (!events_.empty() && now_ >= events_.front().arrival + kMaxEventAge);
}

void Seat::join_if_allowed() {
  const Runtime::Answer answer = runtime().permission_for(url_);
  if (answer == Runtime::Answer::kAllowed) {
    membership_ = std::make_unique<link::Membership>(Runtime::dialer(), url_, options_, now_);
  } else if (answer != Runtime::Answer::kAsking) {
    end(link::Failure{link::Failure::Kind::kNotAllowed});
  }
}

void Seat::handle_event(link::Membership& membership, const room::Event& event) {
  const room::Client& client = membership.client();
  if (const auto* data = std::get_if<room::Data>(&event)) {
    introduce({data->peer});
    if (data->message_class == room::Class::kDatagram && should_rest()) return static_cast<void>(++shed_);
    push({RELAN_EVENT_MESSAGE,
          {data->peer},
          data->message_class,
          Bytes(data->payload.begin(), data->payload.end())});
  } else if (const auto* joined = std::get_if<room::Joined>(&event)) {
    introduce(joined->member);
  } else if (const auto* left = std::get_if<room::Left>(&event)) {
    if (introduced_[left->index]) push({RELAN_EVENT_LEFT, {left->index}});
    introduced_[left->index] = false;
  } else if (const auto* presence = std::get_if<room::Presence>(&event)) {
    push({presence->away ? RELAN_EVENT_AWAY : RELAN_EVENT_BACK,
          {.index = presence->index, .away = presence->away}});
  } else if (std::holds_alternative<room::Seated>(event)) {
    push({RELAN_EVENT_SEATED, {client.index(), client.extended()}});
    for (const room::Member& member : client.roster().members()) introduce(member);
  } else {
    introduced_.reset();
    push({RELAN_EVENT_UNSEATED});
  }
}

void Seat::introduce(room::Member member) {
  if (introduced_[member.index]) return;
  introduced_[member.index] = true;
  push({RELAN_EVENT_JOINED, member});
  if (member.away) push({RELAN_EVENT_AWAY, member});
}

void Seat::push(Event event) {
  if (closed_) return;
  event.arrival = now_;
  cost_ += event.cost();
  events_.push_back(std::move(event));
}

void Seat::end(std::optional<link::Failure> failure) {
  ended_ = true;
  end_ = std::move(failure);
  push({RELAN_EVENT_ENDED});
}

void Seat::update_signal() {
  if (signal_) signal_->set_readable(!events_.empty());
}

}  // namespace relan::api
