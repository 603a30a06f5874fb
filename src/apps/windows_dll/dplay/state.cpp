#include "apps/windows_dll/dplay/state.h"

#include "apps/windows_dll/dplay/providers.h"
#include "apps/windows_dll/dplay/system_messages.h"

namespace relan::windows::dll {
namespace {

constexpr DWORD kFullQueuePauseMs = 50;
constexpr DWORD kConnectingPollMs = 5;

size_t cost_of(const DPlayState::Message& message) {
  const DPlayState::Content& content = *message.content;
  return sizeof message + sizeof content + content.name.size() + content.long_name.size() +
         content.data.size();
}

}  // namespace

HRESULT while_connecting(bool waits, const std::function<HRESULT()>& attempt) {
  HRESULT result = attempt();
  for (; waits && result == DPERR_CONNECTING; result = attempt()) Sleep(kConnectingPollMs);
  return result;
}

HRESULT DPlayState::initialize(const GUID& chosen) {
  if (handle != 0) return DPERR_ALREADYINITIALIZED;
  if (std::ranges::none_of(kProviders, [&](const ServiceProvider& known) { return known.guid == chosen; }))
    return unsupported("a DirectPlay service provider of its own", DPERR_UNAVAILABLE);
  BrokerCall create(SessionOp::kDpCreate);
  if (run(create) != DP_OK) return DPERR_UNAVAILABLE;
  handle = static_cast<uint32_t>(create.args[0]);
  provider = chosen;
  if (start_thread([self = shared_from_this(), own = handle] { self->run_receiver(own); })) return DP_OK;
  release();
  return DPERR_UNAVAILABLE;
}

void DPlayState::release() {
  if (handle != 0) run(SessionOp::kDpRelease);
  handle = 0;
  leave();
}

void DPlayState::leave() {
  is_open = is_lost = is_joining = false;
  roster = {};
  queue.clear();
  queued_ = 0;
  partial_record_.clear();
}

HRESULT DPlayState::run(BrokerCall& call) {
  const int result = call.run();
  if (result != SOCKET_ERROR) return result;
  return last_error() == WSAEINPROGRESS ? DPERR_BUSY : DPERR_CONNECTIONLOST;
}

HRESULT DPlayState::run(SessionOp op, std::array<int64_t, 4> args, ByteView data) const {
  return run(BrokerCall(op, handle, args).data_in(data));
}

HRESULT DPlayState::list(SessionOp op, ByteView name, std::vector<SessionRecord>& records) const {
  Bytes reply(kMaxData);
  int size = kMaxData;
  const HRESULT result = run(BrokerCall(op, handle)
                                 .name_in(name.data(), static_cast<int>(name.size()))
                                 .data_out(reply.data(), &size));
  records = parse_records(ByteView(reply).first(result == DP_OK ? static_cast<size_t>(size) : 0));
  return result;
}

// The change may be behind as much input as the broker holds, so the queue's limit is raised for that fetch.
HRESULT DPlayState::change(BrokerCall& call) {
  if (is_lost) return DPERR_SESSIONLOST;
  if (queued_ >= kMaxQueue) return DPERR_BUSY;
  const HRESULT result = run(call);
  fetch(4 * kMaxQueue);
  return is_lost && result != DP_OK ? DPERR_SESSIONLOST : result;
}

HRESULT DPlayState::set_description(SessionRecord next) {
  const SessionRecord& current = roster.description;
  next.flags &= ~DWORD{DPSESSION_PASSWORDREQUIRED};
  if (!next.long_name.empty()) next.flags |= DPSESSION_PASSWORDREQUIRED;
  next.type = DPSYS_SETSESSIONDESC;
  next.instance = current.instance;
  next.application = current.application;
  next.lobby_instance = current.lobby_instance;
  next.host = roster.host;
  next.is_host = 1;
  const HRESULT result = run(SessionOp::kDpSetSession, {}, encode_record(next));
  if (result == DP_OK) roster.apply(next);
  return result;
}

// Runs on its own thread: a session host must keep processing messages while the game makes no calls.
void DPlayState::run_receiver(uint32_t own_handle) {
  for (bool full = false; BrokerCall(SessionOp::kDpWaitReady, own_handle).run() == DP_OK;) {
    {
      const std::lock_guard lock(mutex);
      fetch();
      full = queued_ >= kMaxQueue;
    }
    if (full) Sleep(kFullQueuePauseMs);
  }
  const std::lock_guard lock(mutex);
  if (is_open && !is_lost) dispatch({{.type = DPSYS_SESSIONLOST}});
}

void DPlayState::fetch(size_t limit) {
  const auto buffer = std::make_unique_for_overwrite<std::array<uint8_t, kMaxData>>();
  for (bool has_more = true; has_more && handle != 0 && queued_ < limit;) {
    int size = kMaxData;
    BrokerCall call(SessionOp::kDpReceive, handle);
    if (run(call.data_out(buffer->data(), &size)) != DP_OK) return;
    has_more = call.args[1] != 0;
    LittleWriter(partial_record_).bytes({buffer->data(), static_cast<size_t>(size)});
    if (call.args[0] != 0) continue;
    for (SessionRecord& record : parse_records(std::exchange(partial_record_, {})))
      record.type == SessionRecord::kMessage ? deliver(std::move(record)) : dispatch(record);
  }
}

void DPlayState::deliver(SessionRecord message) {
  const DPlayRoster::Entry* sender = roster.find(message.id);
  if (sender == nullptr || !sender->is_visible) return;
  // Nobody can log on to a secure session, so only a local player's message can be signed or encrypted.
  if (sender->is_local == 0) message.flags &= kChatMessage;
  if ((message.flags & (DPSEND_SIGNED | DPSEND_ENCRYPTED)) != 0) message.type = DPSYS_SECUREMESSAGE;
  if ((message.flags & kChatMessage) != 0) message.type = DPSYS_CHAT;
  const DPlayRoster::Entry* destination = roster.find(message.other);
  message.is_group = destination != nullptr ? destination->is_group : 0;
  const auto content = std::make_shared<const Content>(Content{std::move(message)});
  for (const DPID player : roster.recipients(content->id, content->other))
    push({content->type == SessionRecord::kMessage ? content->id : DPID_SYSMSG, player, content});
}

// A destroyed entry first leaves its groups, and a destroyed group loses its members, with a message each.
void DPlayState::destroy(const SessionRecord& event) {
  for (const DPlayRoster::Entry& group : roster.groups) {
    for (const DPID member : std::vector(group.members)) {
      if (group.id != event.id && member != event.id) continue;
      SessionRecord removal{event};
      removal.type =
          roster.find(member)->is_group != 0 ? DPSYS_DELETEGROUPFROMGROUP : DPSYS_DELETEPLAYERFROMGROUP;
      removal.id = member;
      removal.other = group.id;
      dispatch(removal);
    }
  }
  DPlayRoster::Entry* entry = roster.find(event.id);
  if (entry != nullptr && entry->is_visible) notify({event, std::move(entry->local_data)});
  roster.apply(event);
}

// Handles becoming session host when the game did not ask for migration: disables joining, and reports the
// session lost if no remote player remains.
void DPlayState::become_host_without_migration() {
  SessionRecord closed = roster.description;
  closed.flags |= DPSESSION_JOINDISABLED;
  set_description(closed);
  if (std::ranges::count(roster.players, 0, &SessionRecord::is_local) == 0)
    dispatch({{.type = DPSYS_SESSIONLOST}});
}

void DPlayState::dispatch(const SessionRecord& event) {
  if (event.type == DPSYS_DESTROYPLAYERORGROUP) return destroy(event);
  // The host's note of a new server player is no change that the game should hear of.
  const bool names_server =
      event.type == DPSYS_SETSESSIONDESC && event.flags >> 16 != roster.description.flags >> 16;
  roster.apply(event);
  if (event.type == DPSYS_SESSIONLOST) is_lost = is_open;
  if (names_server || (event.type == DPSYS_HOST && !roster.is_host)) return;
  if (event.type == DPSYS_HOST && roster.has_flag(kForcedMigration)) return become_host_without_migration();
  for (const DPID id : {event.id, event.other}) {
    if (const DPlayRoster::Entry* entry = roster.find(id);
        id != 0 && (entry == nullptr || !entry->is_visible))
      return;
  }
  notify({event});
}

// A player hears of its own creation never, and of its own destruction only if the session host caused it.
void DPlayState::notify(Content content) {
  const DWORD type = content.type;
  const bool is_data_change = type == DPSYS_SETPLAYERORGROUPDATA || type == DPSYS_SETPLAYERORGROUPNAME ||
                              type == DPSYS_SETSESSIONDESC;
  if (is_data_change && roster.has_flag(DPSESSION_NODATAMESSAGES)) return;
  const bool skips_subject =
      type == DPSYS_CREATEPLAYERORGROUP || (type == DPSYS_DESTROYPLAYERORGROUP && content.is_own != 0);
  const std::vector<DPID> players = roster.recipients(skips_subject ? content.id : 0, DPID_ALLPLAYERS);
  const auto shared = std::make_shared<const Content>(std::move(content));
  for (const DPID player : players) push({DPID_SYSMSG, player, shared});
  // A game with no local player must still receive these two messages.
  if (players.empty() && is_open && (type == DPSYS_SESSIONLOST || type == DPSYS_HOST))
    push({DPID_SYSMSG, 0, shared});
}

void DPlayState::push(Message message) {
  const DPlayRoster::Entry* player = roster.find(message.to);
  if (player != nullptr && player->uses_first_interface && !is_in_first_interface(message.content->type))
    return;
  queued_ += cost_of(message);
  queue.push_back(std::move(message));
  if (player != nullptr && player->event != nullptr) SetEvent(player->event);
}

void DPlayState::take(const std::deque<Message>::iterator& message) {
  queued_ -= cost_of(*message);
  queue.erase(message);
}

}  // namespace relan::windows::dll
