// DirectPlay's methods for sending and receiving. Every message is delivered reliably and in order.
#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {

HRESULT DPlayInterface::Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (state_.is_lost) return DPERR_SESSIONLOST;
  if (!state_.players.contains(state_.from_game(from))) return DPERR_INVALIDPLAYER;
  if (data == nullptr || size == 0 || from == to) return DPERR_INVALIDPARAMS;
  if ((flags & (DPSEND_SIGNED | DPSEND_ENCRYPTED)) != 0)
    return unsupported("a signed or encrypted message", DPERR_INVALIDPARAMS);
  if (size > RELAN_SESSION_MAX_MESSAGE) return unsupported("a message above 65,520 bytes", DPERR_SENDTOOBIG);
  const HRESULT result =
      state_.run(SessionOp::kDpSend, {state_.from_game(from), state_.from_game(to)}, bytes_in(data, size));
  if (state_.players.size() > 1) state_.fetch();  // the recipient may be another local player
  return result;
}

HRESULT DPlayInterface::SendEx(DPID from, DPID to, DWORD flags, void* data, DWORD size, DWORD priority,
                               DWORD timeout_ms, void* context, DWORD* id) {
  const std::lock_guard lock(state_.mutex);
  if (priority > DPSEND_MAX_PRI) return DPERR_INVALIDPRIORITY;
  if ((flags & (DPSEND_ASYNC | DPSEND_NOSENDCOMPLETEMSG)) == DPSEND_NOSENDCOMPLETEMSG)
    return DPERR_INVALIDPARAMS;
  const HRESULT result = Send(from, to, flags, data, size);
  if (result != DP_OK || (flags & DPSEND_ASYNC) == 0) return result;
  ++state_.last_message_id;
  if (id != nullptr) *id = state_.last_message_id;
  if ((flags & DPSEND_NOSENDCOMPLETEMSG) == 0) {
    state_.push({.to = state_.from_game(from),
                 .sent = DPMSG_SENDCOMPLETE{DPSYS_SENDCOMPLETE, from, to, flags, priority, timeout_ms,
                                            context, state_.last_message_id, DP_OK}});
  }
  return DPERR_PENDING;
}

HRESULT DPlayInterface::Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (from == nullptr || to == nullptr || size == nullptr) return DPERR_INVALIDPARAMS;
  const bool is_all = (flags & DPRECEIVE_ALL) != 0;
  const auto found = std::ranges::find_if(state_.queue, [&](const DPlayState::Message& message) {
    return is_all || (((flags & DPRECEIVE_FROMPLAYER) == 0 || message.from == state_.from_game(*from)) &&
                      ((flags & DPRECEIVE_TOPLAYER) == 0 || message.to == state_.from_game(*to)));
  });
  if (found == state_.queue.end()) return DPERR_NOMESSAGES;
  if (const HRESULT result = state_.write(*found, wide_, buffer, size); result != DP_OK) return result;
  const bool nameless = (state_.session_flags & DPSESSION_NOMESSAGEID) != 0 && found->from != DPID_SYSMSG;
  *from = nameless ? DPID_UNKNOWN : state_.to_game(found->from);
  *to = state_.to_game(found->to);
  if ((flags & DPRECEIVE_PEEK) == 0) state_.take(found);
  return DP_OK;
}

HRESULT DPlayInterface::GetMessageCount(DPID player, DWORD* count) {
  if (count == nullptr) return DPERR_INVALIDPARAMS;
  return GetMessageQueue(0, player, DPMESSAGEQUEUE_RECEIVE, count, nullptr);
}

HRESULT DPlayInterface::GetMessageQueue(DPID from, DPID to, DWORD flags, DWORD* count, DWORD* bytes) {
  const std::lock_guard lock(state_.mutex);
  if (state_.handle == 0) return DPERR_UNINITIALIZED;
  if (flags > DPMESSAGEQUEUE_RECEIVE) return DPERR_INVALIDFLAGS;
  const bool receives = flags == DPMESSAGEQUEUE_RECEIVE;
  if (const DPID own = receives ? to : from; own != 0 && !state_.players.contains(state_.from_game(own)))
    return DPERR_INVALIDPLAYER;
  DWORD messages = 0;
  DWORD total = 0;
  for (const DPlayState::Message& message : state_.queue) {
    if (!receives || (from != 0 && message.from != state_.from_game(from)) ||
        (to != 0 && message.to != state_.from_game(to)))
      continue;
    DWORD size = 0;
    state_.write(message, wide_, nullptr, &size);
    ++messages;
    total += size;
  }
  if (count != nullptr) *count = messages;
  if (bytes != nullptr) *bytes = total;
  return DP_OK;
}

}  // namespace relan::windows::dll
