#include "apps/librelan/session_handle.h"

#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"
#include "core/room/payloads.h"

namespace relan::librelan {
namespace {

// An unterminated field is returned whole, and is too long.
template <size_t Size>
std::string_view text_in(const char (&field)[Size]) {  // NOLINT(*-avoid-c-arrays)
  const std::string_view whole(field, Size);
  return whole.substr(0, whole.find('\0'));
}

relan_session_desc to_public(const sessions::Description& description) {
  relan_session_desc desc{.size = sizeof desc,
                          .flags = description.flags,
                          .max_players = description.max_players,
                          .players = description.players,
                          .has_password = description.has_password ? 1 : 0};
  std::ranges::copy(description.instance, desc.instance.bytes);
  std::ranges::copy(description.application, desc.application.bytes);
  std::ranges::copy(description.user, desc.user);
  write_text(cut_utf8(description.name, sizeof desc.name - 1), desc.name, sizeof desc.name);
  return desc;
}

}  // namespace

bool SessionHandle::connect() {
  if (room_ && room_->has_ended()) {
    failure_reported_ = !failure_reported_;
    if (failure_reported_) return false;
    ProtocolHandle::handle_close();
  }
  if (!room_ && invite_) {
    // The consent callback runs unlocked, so another thread may have joined or closed the handle meanwhile.
    auto taken = RoomHandle::join(*invite_, {.hold_seconds = hold_seconds_, .tag = room::payload::kSession},
                                  make_network_);
    if (taken && (room_ || !invite_)) std::exchange(taken, nullptr)->handle_close();
    if (taken) room_ = std::move(taken);
  }
  return room_ != nullptr;
}

void SessionHandle::process_events() {
  feed(session, [this] { return can_deliver(); });
}

std::optional<SessionHandle::Result> SessionHandle::join(const relan_guid& instance, const char* password) {
  if (!joining_) {
    const Result result = session.join(std::to_array(instance.bytes), text_or(password));
    if (result != Result::kOk) return result;
  }
  joining_ = session.state() == sessions::Session::State::kJoining;
  return joining_ ? std::nullopt : std::optional(session.join_result());
}

SessionHandle::Result SessionHandle::describe(const relan_session_desc& desc, bool hosting) {
  if (text_in(desc.name).size() == sizeof desc.name) return Result::kTooLarge;
  sessions::Description description{.flags = desc.flags,
                                    .max_players = desc.max_players,
                                    .name = std::string(text_in(desc.name)),
                                    .user = std::to_array(desc.user),
                                    .application = std::to_array(desc.application.bytes)};
  if (!hosting) return session.describe(std::move(description), text_in(desc.password));
  joining_ = joining_ && session.state() != sessions::Session::State::kOutside;
  return session.create(std::move(description), text_in(desc.password));
}

relan_session_desc SessionHandle::description() const {
  relan_session_desc desc = to_public(session.description());
  write_text(session.password(), desc.password, sizeof desc.password);
  return desc;
}

std::vector<relan_session_desc> SessionHandle::listings(const relan_guid* application) {
  std::vector<relan_session_desc> found;
  for (const sessions::Session::Listing& listing : session.discover()) {
    const sessions::Guid& theirs = listing.description.application;
    if (application == nullptr || theirs == sessions::Guid() || theirs == std::to_array(application->bytes))
      found.push_back(to_public(listing.description));
  }
  return found;
}

void SessionHandle::close() {
  session.close();
  joining_ = false;
  inbox_ = {};
}

void SessionHandle::handle_close() {
  close();
  invite_.reset();
  ProtocolHandle::handle_close();
}

void SessionHandle::deliver(sessions::Id from, sessions::Id to, ByteView data) {
  Bytes message;
  LittleWriter(message).u32(from).u32(to).bytes(data);
  inbox_.push(message);
}

std::optional<SessionHandle::Received> SessionHandle::receive(MutableBytes buffer) {
  if (inbox_.empty()) return std::nullopt;
  LittleReader reader(inbox_.front());
  const Received received{reader.u32(), reader.u32(), reader.remaining()};
  if (received.size > buffer.size()) return received;
  std::ranges::copy(reader.rest(), buffer.begin());
  inbox_.pop();
  return received;
}

sessions::Id SessionHandle::first_player_of(room::Index owner) const {
  const std::vector<sessions::Id> ids = session.players().ids(owner);
  return ids.empty() ? 0 : ids.front();
}

}  // namespace relan::librelan
