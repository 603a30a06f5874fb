// DirectPlay's methods for sending and receiving. Messages arrive in order, and only --loss drops any.
#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {

// `data` is nullopt if the game's pointer or size is bad. `marks` are flags for the receiver.
HRESULT DPlayInterface::send(DPID from, DPID to, DWORD flags, std::optional<ByteView> data, uint32_t marks) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (state_.is_lost) return DPERR_SESSIONLOST;
  DPlayRoster& roster = state_.roster;
  const auto is_known = [&] {
    return roster.find_visible(from, false) != nullptr && (to == 0 || roster.find_visible(to) != nullptr);
  };
  if (!is_known()) state_.fetch();
  const Entry* sender = roster.find_visible(from, false);
  if (sender == nullptr) return DPERR_INVALIDPLAYER;
  if (sender->is_local == 0) return DPERR_ACCESSDENIED;
  const DWORD security = flags & (DPSEND_SIGNED | DPSEND_ENCRYPTED);
  const bool is_guaranteed = (flags & DPSEND_GUARANTEED) != 0;
  if (!data || !is_known() || (security != 0 && !(is_guaranteed && roster.has_flag(DPSESSION_SECURESERVER))))
    return DPERR_INVALIDPARAMS;
  if (data->size() > RELAN_DP_MAX_LARGE_MESSAGE) return DPERR_SENDTOOBIG;
  if (from == to) return DP_OK;
  marks |= security | (is_guaranteed ? 0 : kDroppableMessage);
  HRESULT result = DP_OK;
  ByteView rest = *data;
  do {
    const ByteView part = rest.first(std::min<size_t>(rest.size(), kMaxData));
    rest = rest.subspan(part.size());
    result =
        state_.run(SessionOp::kDpSend, {sender->id, roster.from_game(to), marks, std::ssize(rest)}, part);
  } while (result == DP_OK && !rest.empty());
  return result;
}

HRESULT DPlayInterface::Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) {
  return send(from, to, flags,
              size > 0 && is_data(data, size) ? std::optional(bytes_in(data, size)) : std::nullopt);
}

HRESULT DPlayInterface::SendChatMessage(DPID from, DPID to, DWORD flags, DPCHAT* chat) {
  if ((flags & ~DWORD{DPSEND_GUARANTEED}) != 0) return DPERR_INVALIDFLAGS;
  const auto text =
      can_read(chat) && chat->lpszMessage != nullptr ? read_text(chat->lpszMessage, wide_) : std::nullopt;
  return send(from, to, flags, text ? std::optional(bytes_of(*text)) : std::nullopt, kChatMessage);
}

HRESULT DPlayInterface::SendEx(DPID from, DPID to, DWORD flags, void* data, DWORD size, DWORD priority,
                               DWORD timeout_ms, void* context, DWORD* id) {
  const std::lock_guard lock(state_.mutex);
  if (priority > DPSEND_MAX_PRI) return DPERR_INVALIDPRIORITY;
  if ((flags & (DPSEND_ASYNC | DPSEND_NOSENDCOMPLETEMSG)) == DPSEND_NOSENDCOMPLETEMSG ||
      !is_optional_output(id))
    return DPERR_INVALIDPARAMS;
  const HRESULT result = Send(from, to, flags, data, size);
  if (result != DP_OK || (flags & DPSEND_ASYNC) == 0) return result;
  ++state_.last_message_id;
  if (id != nullptr) *id = state_.last_message_id;
  if ((flags & DPSEND_NOSENDCOMPLETEMSG) == 0) {
    DPlayState::Content content;
    content.type = DPSYS_SENDCOMPLETE;
    content.sent = {DPSYS_SENDCOMPLETE,     from, to, flags, priority, timeout_ms, context,
                    state_.last_message_id, DP_OK};
    state_.push({DPID_SYSMSG, state_.roster.from_game(from), std::make_shared<DPlayState::Content>(content)});
  }
  return DPERR_PENDING;
}

HRESULT DPlayInterface::Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (!can_write(from) || !can_write(to) || !is_buffer(buffer, size)) return DPERR_INVALIDPARAMS;
  const DPlayRoster& roster = state_.roster;
  const auto is_wanted = [&](const DPlayState::Message& message) {
    return (flags & DPRECEIVE_ALL) != 0 ||
           (((flags & DPRECEIVE_FROMPLAYER) == 0 || roster.to_game(message.from) == *from) &&
            ((flags & DPRECEIVE_TOPLAYER) == 0 || roster.to_game(message.to) == *to));
  };
  if (std::ranges::none_of(state_.queue, is_wanted)) state_.fetch();
  const auto found = std::ranges::find_if(state_.queue, is_wanted);
  if (found == state_.queue.end()) return DPERR_NOMESSAGES;
  if (const HRESULT result = write_message(*found, roster, form_, buffer, size); result != DP_OK)
    return result;
  const bool nameless = roster.has_flag(DPSESSION_NOMESSAGEID) && found->from != DPID_SYSMSG;
  *from = nameless ? DPID_UNKNOWN : roster.to_game(found->from);
  *to = roster.to_game(found->to);
  if ((flags & DPRECEIVE_PEEK) == 0) state_.take(found);
  return DP_OK;
}

HRESULT DPlayInterface::GetMessageCount(DPID player, DWORD* count) {
  if (const std::lock_guard lock(state_.mutex); state_.handle != 0 && count == nullptr)
    return DPERR_INVALIDPARAMS;
  return GetMessageQueue(0, player, DPMESSAGEQUEUE_RECEIVE, count, nullptr);
}

// The send queue is always empty.
HRESULT DPlayInterface::GetMessageQueue(DPID from, DPID to, DWORD flags, DWORD* count, DWORD* bytes) {
  return with_state([&]() -> HRESULT {
    if (flags > DPMESSAGEQUEUE_RECEIVE) return DPERR_INVALIDFLAGS;
    if (!is_optional_output(count) || !is_optional_output(bytes)) return DPERR_INVALIDPARAMS;
    DPlayRoster& roster = state_.roster;
    const bool receives = flags == DPMESSAGEQUEUE_RECEIVE;
    const Entry* sender = roster.find_visible(from, false);
    const bool is_sender_valid = from == 0 || (sender != nullptr && (receives || sender->is_local != 0));
    if (!is_sender_valid || (to != 0 && roster.find_visible(to) == nullptr)) return DPERR_INVALIDPLAYER;
    const auto matches = [&](DPID wanted, DPID id) {
      return receives && (wanted == 0 || roster.to_game(id) == wanted);
    };
    DWORD messages = 0;
    DWORD total = 0;
    for (const DPlayState::Message& message : state_.queue) {
      if (!matches(from, message.from) || !matches(to, message.to)) continue;
      DWORD size = 0;
      write_message(message, roster, form_, nullptr, &size);
      ++messages;
      total += size;
    }
    if (count != nullptr) *count = messages;
    if (bytes != nullptr) *bytes = total;
    return DP_OK;
  });
}

}  // namespace relan::windows::dll
