#include "apps/launcher/windows/lobby_calls.h"

#include <relan/directplay.h>

#include <deque>

#include "core/bytes/little_endian.h"
#include "core/bytes/text.h"

namespace relan::windows {
namespace {

// From dplay.h and dplobby.h.
constexpr uint32_t kAppNotStarted = 0x887703FC;
constexpr uint32_t kNotLobbied = 0x8877042E;
constexpr uint32_t kUnavailable = 0x887700FA;
constexpr uint32_t kSystemMessage = 1;
constexpr uint32_t kAppTerminated = 4;
constexpr uint32_t kNewConnectionSettings = 10;

// One direction of a link.
struct LobbyQueue {
  static constexpr size_t kMaxMessages = 256;
  static constexpr size_t kSystemReserve = 16;  // further places, for system messages

  bool push(uint32_t flags, ByteView message) {
    if (messages.size() >= kMaxMessages + (flags == kSystemMessage ? kSystemReserve : 0)) return false;
    messages.emplace_back(flags, Bytes(message.begin(), message.end()));
    if (event) SetEvent(event.get());
    return true;
  }

  std::deque<std::pair<uint32_t, Bytes>> messages;  // with their flags
  os::Handle event;                                 // the receiver's
};

struct LobbyLink {
  bool report(LobbyQueue& queue, uint32_t type) const {
    Bytes message;
    LittleWriter(message).u32(type).bytes(instance.bytes);
    return queue.push(kSystemMessage, message);
  }

  uint32_t lobby = 0;  // process id, or zero
  bool has_exited = false;
  std::string waiting_as;  // the application's file name, while it waits for settings
  Bytes settings;          // as the DLL has encoded them
  relan_guid instance{};
  LobbyQueue to_application;
  LobbyQueue to_lobby;
};

// By the application's process id. A link outlasts its application until the lobby exits.
std::map<uint32_t, LobbyLink> lobby_links;

uint32_t attach(const BrokerRequest& request, uint32_t caller) {
  const uint32_t application = request.word(0);
  if (lobby_links.size() >= 4 * BrokerClient::kMaxProcesses) return RELAN_DPERR_OUTOFMEMORY;
  LobbyLink& link = lobby_links[application];
  if (link.has_exited) link = {};
  link.lobby = caller;
  link.to_lobby = {.event = request.game.duplicate_handle(request.word(1))};
  return RELAN_DP_OK;
}

uint32_t find_waiting(BrokerRequest& request) {
  const auto found = std::ranges::find_if(lobby_links, [&](const auto& link) {
    return !link.second.waiting_as.empty() &&
           equals_ignoring_case(link.second.waiting_as, request.data.text());
  });
  request.args[0] = found == lobby_links.end() ? 0 : static_cast<int32_t>(found->first);
  return RELAN_DP_OK;
}

uint32_t set_settings(const BrokerRequest& request, LobbyLink& link) {
  link.settings.assign(request.data.space().begin(), request.data.space().end());
  link.instance = winsock::load<relan_guid>(request.name.space()).value_or(relan_guid());
  if (!std::exchange(link.waiting_as, {}).empty()) link.report(link.to_application, kNewConnectionSettings);
  return RELAN_DP_OK;
}

uint32_t send_over(const LobbyLink& link, LobbyQueue& queue, const BrokerRequest& request) {
  if (link.lobby == 0 || link.has_exited) return kAppNotStarted;
  return queue.push(request.word(1), request.data.space()) ? RELAN_DP_OK : RELAN_DPERR_OUTOFMEMORY;
}

uint32_t receive_from(LobbyQueue& queue, BrokerRequest& request) {
  if (queue.messages.empty()) return RELAN_DPERR_NOMESSAGES;
  const auto& [flags, message] = queue.messages.front();
  request.args = {static_cast<int32_t>(flags), static_cast<int32_t>(message.size())};
  if (!request.data.fill(message)) return RELAN_DPERR_BUFFERTOOSMALL;
  queue.messages.pop_front();
  return RELAN_DP_OK;
}

uint32_t serve_link(BrokerRequest& request, LobbyLink& link, bool is_lobby) {
  LobbyQueue& incoming = is_lobby ? link.to_lobby : link.to_application;
  switch (request.op<SessionOp>()) {
    using enum SessionOp;
    case kLobbyWait: link.waiting_as = request.args[0] != 0 ? request.data.text() : ""; return RELAN_DP_OK;
    case kLobbySetSettings: return set_settings(request, link);
    case kLobbyGetSettings:
      if (!link.waiting_as.empty()) return kUnavailable;
      return !link.settings.empty() && request.data.fill(link.settings) ? RELAN_DP_OK : kNotLobbied;
    case kLobbyReport:
      if (link.lobby == 0) return kNotLobbied;
      return link.report(link.to_lobby, request.word(0)) ? RELAN_DP_OK : RELAN_DPERR_OUTOFMEMORY;
    case kLobbySend: return send_over(link, is_lobby ? link.to_application : link.to_lobby, request);
    case kLobbyReceive: return receive_from(incoming, request);
    case kLobbySetEvent:
      incoming.event = request.game.duplicate_handle(request.word(1));
      if (incoming.event && !incoming.messages.empty()) SetEvent(incoming.event.get());
      return incoming.event || request.args[1] == 0 ? RELAN_DP_OK : RELAN_DPERR_INVALIDPARAMS;
    default: return RELAN_DPERR_INVALIDPARAMS;
  }
}

}  // namespace

uint32_t serve_lobby_call(BrokerRequest& request) {
  const auto op = request.op<SessionOp>();
  const uint32_t caller = GetProcessId(request.game.process());
  if (request.game.exited) return kAppNotStarted;
  if (op == SessionOp::kLobbyAttach) return attach(request, caller);
  if (op == SessionOp::kLobbyFindWaiting) return find_waiting(request);
  if (op == SessionOp::kLobbyWait || op == SessionOp::kLobbyReport || request.args[0] == 0) {
    LobbyLink& own = lobby_links[caller];
    if (own.has_exited) own = {};  // an earlier process had our id
    return serve_link(request, own, false);
  }
  const auto link = lobby_links.find(request.word(0));
  if (link == lobby_links.end() || link->second.lobby != caller) return RELAN_DPERR_INVALIDPARAMS;
  return serve_link(request, link->second, true);
}

void close_lobby_links(const BrokerClient& exited) {
  const uint32_t process = GetProcessId(exited.process());
  for (auto& [application, link] : lobby_links) {
    if (link.lobby == process) link.lobby = 0;
    if (application != process) continue;
    link.has_exited = true;
    link.waiting_as.clear();
    link.to_application = {};
    link.report(link.to_lobby, kAppTerminated);
  }
  std::erase_if(lobby_links,
                [](const auto& link) { return link.second.has_exited && link.second.lobby == 0; });
}

}  // namespace relan::windows
