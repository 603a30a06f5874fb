#include "apps/launcher/windows/process_sockets.h"

#include "apps/launcher/windows/broker_client.h"

namespace relan::windows {
namespace {

std::map<DWORD, ProcessSockets*>& sockets_by_process() {
  static auto* const all = new std::map<DWORD, ProcessSockets*>;
  return *all;
}

}  // namespace

ProcessSockets::ProcessSockets(DWORD process_id) : process_id_(process_id) {
  const librelan::LibraryLock locked;
  sockets_by_process().emplace(process_id, this);
}

ProcessSockets::~ProcessSockets() {
  const librelan::LibraryLock locked;
  by_handle.clear();
  if (of(process_id_) == this) sockets_by_process().erase(process_id_);
}

ProcessSockets* ProcessSockets::of(DWORD process_id) {
  const auto found = sockets_by_process().find(process_id);
  return found == sockets_by_process().end() ? nullptr : found->second;
}

int ProcessSockets::add(uint32_t handle, std::shared_ptr<SharedSocket> socket) {
  if (has_exited || by_handle.size() >= kMaxHandles) return RELAN_WSAEMFILE;
  by_handle[handle] = {std::move(socket)};
  return 0;
}

std::shared_ptr<SharedSocket> ProcessSockets::find(uint32_t handle) const {
  const auto found = by_handle.find(handle);
  return found == by_handle.end() ? nullptr : found->second.socket;
}

// An inherited handle has the same value in the child. Windows before 10 cannot compare handles, so there a
// child inherits no socket.
void inherit_sockets(BrokerClient& parent, BrokerClient& child) {
  static auto* const compare = os::native_call<LONG NTAPI(HANDLE, HANDLE)>("NtCompareObjects");
  const librelan::LibraryLock locked;
  for (const auto& [handle, entry] : parent.sockets.by_handle) {
    const os::Handle inherited = child.duplicate_handle(handle);
    if (compare != nullptr && inherited &&
        compare(inherited.get(), parent.duplicate_handle(handle).get()) == 0)
      child.sockets.add(handle, entry.socket);
  }
}

void close_sockets(BrokerClient& game) {
  librelan::wsa_call(0, [&] {
    game.sockets.has_exited = game.exited;
    game.sockets.by_handle.clear();
  });
}

}  // namespace relan::windows
