// Sending and receiving. Every message is guaranteed, and in order.
#include "apps/windows_dll/dplay/interface.h"

namespace relan::windows::dll {

HRESULT Interface::Send(DPID from, DPID to, DWORD flags, void* data, DWORD size) {
  const std::lock_guard held(peer_.lock);
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  if (peer_.is_lost) return DPERR_SESSIONLOST;
  if (!peer_.players.contains(peer_.to_room(from))) return DPERR_INVALIDPLAYER;
  if (data == nullptr || size == 0 || from == to) return DPERR_INVALIDPARAMS;
  if ((flags & (DPSEND_SIGNED | DPSEND_ENCRYPTED)) != 0)
    return lack("a signed or encrypted message", DPERR_INVALIDPARAMS);
  if (size > RELAN_SESSION_MAX_MESSAGE) return lack("a message above 65,520 bytes", DPERR_SENDTOOBIG);
  const HRESULT result =
      peer_.run(Op::kDpSend, {peer_.to_room(from), peer_.to_room(to)}, bytes_in(data, size));
  if (peer_.players.size() > 1) peer_.pull();
  return result;
}

HRESULT Interface::SendEx(DPID from, DPID to, DWORD flags, void* data, DWORD size, DWORD priority,
                          DWORD timeout_ms, void* context, DWORD* id) {
  const std::lock_guard held(peer_.lock);
  if (priority > DPSEND_MAX_PRI) return DPERR_INVALIDPRIORITY;
  if ((flags & (DPSEND_ASYNC | DPSEND_NOSENDCOMPLETEMSG)) == DPSEND_NOSENDCOMPLETEMSG)
    return DPERR_INVALIDPARAMS;
  const HRESULT result = Send(from, to, flags, data, size);
  if (result != DP_OK || (flags & DPSEND_ASYNC) == 0) return result;
  ++peer_.last_message_id;
  if (id != nullptr) *id = peer_.last_message_id;
  if ((flags & DPSEND_NOSENDCOMPLETEMSG) == 0) {
    peer_.push({.to = peer_.to_room(from),
                .sent = DPMSG_SENDCOMPLETE{DPSYS_SENDCOMPLETE, from, to, flags, priority, timeout_ms, context,
                                           peer_.last_message_id, DP_OK}});
  }
  return DPERR_PENDING;
}

HRESULT Interface::Receive(DPID* from, DPID* to, DWORD flags, void* buffer, DWORD* size) {
  const std::lock_guard held(peer_.lock);
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  if (from == nullptr || to == nullptr || size == nullptr) return DPERR_INVALIDPARAMS;
  const bool is_all = (flags & DPRECEIVE_ALL) != 0;
  const auto found = std::ranges::find_if(peer_.queue, [&](const Peer::Message& message) {
    return is_all || (((flags & DPRECEIVE_FROMPLAYER) == 0 || message.from == peer_.to_room(*from)) &&
                      ((flags & DPRECEIVE_TOPLAYER) == 0 || message.to == peer_.to_room(*to)));
  });
  if (found == peer_.queue.end()) return DPERR_NOMESSAGES;
  if (const HRESULT result = peer_.write(*found, wide_, buffer, size); result != DP_OK) return result;
  const bool nameless = (peer_.session_flags & DPSESSION_NOMESSAGEID) != 0 && found->from != DPID_SYSMSG;
  *from = nameless ? DPID_UNKNOWN : peer_.to_game(found->from);
  *to = peer_.to_game(found->to);
  if ((flags & DPRECEIVE_PEEK) == 0) peer_.take(found);
  return DP_OK;
}

HRESULT Interface::GetMessageCount(DPID player, DWORD* count) {
  if (count == nullptr) return DPERR_INVALIDPARAMS;
  return GetMessageQueue(0, player, DPMESSAGEQUEUE_RECEIVE, count, nullptr);
}

HRESULT Interface::GetMessageQueue(DPID from, DPID to, DWORD flags, DWORD* count, DWORD* bytes) {
  const std::lock_guard held(peer_.lock);
  if (peer_.handle == 0) return DPERR_UNINITIALIZED;
  if (flags > DPMESSAGEQUEUE_RECEIVE) return DPERR_INVALIDFLAGS;
  const bool receives = flags == DPMESSAGEQUEUE_RECEIVE;
  if (const DPID own = receives ? to : from; own != 0 && !peer_.players.contains(peer_.to_room(own)))
    return DPERR_INVALIDPLAYER;
  DWORD messages = 0;
  DWORD total = 0;
  for (const Peer::Message& message : peer_.queue) {
    if (!receives || (from != 0 && message.from != peer_.to_room(from)) ||
        (to != 0 && message.to != peer_.to_room(to)))
      continue;
    DWORD size = 0;
    peer_.write(message, wide_, nullptr, &size);
    ++messages;
    total += size;
  }
  if (count != nullptr) *count = messages;
  if (bytes != nullptr) *bytes = total;
  return DP_OK;
}

}  // namespace relan::windows::dll
