// Session: sends and delivers the players' messages.
#include "core/sessions/session.h"

namespace relan::sessions {

Session::Result Session::send(Id from, Id to, ByteView data, uint32_t flags) {
  if (from == 0 && state_ == State::kMember) return Result::kUnknownId;
  if (const Result result = check_call(from); result != Result::kOk) return result;
  const Entry* player = players_.find(to);
  if (to != 0 && player == nullptr && groups_.find(to) == nullptr) return Result::kUnknownId;
  if (data.size() > std::min(delivery.max_size, dialect_.extended.message)) return Result::kTooLarge;
  const Op message{.kind = Op::Kind::kMessage,
                   .to = player != nullptr ? player->owner : room::kEveryone,
                   .id = from,
                   .other = to,
                   .data = Bytes(data.begin(), data.end()),
                   .flags = flags};
  deliver(message);
  if (message.to != index_ && !is_lost(message)) post_message(message);
  return Result::kOk;
}

void Session::post_message(const Op& message) {
  if (message.data.size() <= kMaxMessage && (message.flags & ~kDroppable) == 0) return post(message);
  constexpr size_t kPieceSize = 60 * kKiB;
  Op piece{.kind = Op::Kind::kPiece,
           .to = message.to,
           .id = message.id,
           .other = message.other,
           .number = static_cast<uint32_t>(message.data.size()),
           .flags = message.flags};
  ByteView rest = message.data;
  do {
    const ByteView part = rest.first(std::min(rest.size(), kPieceSize));
    piece.data.assign(part.begin(), part.end());
    post(piece);
    ++piece.key;
    rest = rest.subspan(part.size());
  } while (!rest.empty());
}

// A member sends the pieces of a message in a row, so one partial message for each member is enough.
void Session::apply_piece(Index from, const Op& piece) {
  std::optional<Op>& message = peers_[from].partial_message;
  const bool is_wanted = piece.number <= std::min(delivery.max_size, dialect_.extended.message) &&
                         (delivery.is_verbatim || (piece.flags & ~kDroppable) == 0);
  if (!is_wanted) return drops_.add(Drop::kOtherProtocol);
  if (piece.key == 0) {
    message = piece;
  } else if (message && message->key == piece.key && message->id == piece.id) {
    message->data.insert(message->data.end(), piece.data.begin(), piece.data.end());
  } else {
    message.reset();
    return drops_.add(Drop::kOutOfOrder);
  }
  ++message->key;
  if (message->data.size() < message->number) return;
  const Op whole = *std::exchange(message, std::nullopt);
  whole.data.size() == whole.number ? deliver(whole) : drops_.add(Drop::kMalformed);
}

// A player may address itself, which DirectPlay allows. Activenet's API layer never sends such a message.
void Session::deliver(const Op& message) {
  if (!dialect_.players.is_from(index_, message.id) && is_lost(message)) return;
  const Entry* group = groups_.find(message.other);
  for (const Id id : players_.ids(index_)) {
    const bool among = message.other == 0 || (group != nullptr && std::ranges::count(group->players, id) > 0);
    if (id != message.other && (!among || id == message.id)) continue;
    emit({Event::Type::kMessage, false, message.id, delivery.is_verbatim ? message.other : id, message.data,
          message.flags});
    if (delivery.is_verbatim) return;
  }
}

bool Session::is_lost(const Op& message) {
  return (message.flags & kDroppable) != 0 && delivery.loss_per_million != 0 &&
         sender_.random() % 1'000'000 < delivery.loss_per_million;
}

}  // namespace relan::sessions
