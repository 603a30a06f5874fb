// The thread of relan.exe that serves the calls of one thread of a game.
#include "apps/launcher/windows/broker_client.h"

namespace relan::windows {
namespace {

constexpr std::chrono::microseconds kSpinTime(100);

thread_local BrokerMailbox* current = nullptr;  // the mailbox that this thread serves

// WinSock blocking hook of a broker thread: cancels the call once the game's own hook has set `cancelled`.
int poll_cancellation() {
  if (current->cancelled != 0) relan_WSACancelBlockingCall();
  return 0;
}

int dispatch(BrokerRequest& request) {
  if (request.service == Service::kSocket || request.service == Service::kSession)
    BrokerClient::any_used_network = true;
  switch (request.service) {
    case Service::kSocket: return serve_socket_call(request);
    case Service::kName: return serve_name_call(request);
    case Service::kSession: return serve_session_call(request);
    default: return serve_process_call(request);
  }
}

void serve(BrokerClient& game, BrokerMailbox& box) {
  BrokerRequest request(game, box);
  librelan::ThreadObject& thread = librelan::sys::this_thread();
  thread.never_blocks = (box.flags & BrokerMailbox::kNeverBlocks) != 0;
  thread.blocking_hook = (box.flags & BrokerMailbox::kHooked) != 0 ? poll_cancellation : nullptr;
  thread.before_sleep = [] { current->call_blocks = 1; };
  thread.is_handle_closed = [&request] {
    return request.service == Service::kSocket && !request.game.sockets.by_handle.contains(request.handle);
  };
  thread.socket_error = box.error;
  current = &box;
  box.result = dispatch(request);
  thread.is_handle_closed = nullptr;
  box.error = thread.socket_error;
  box.args = request.args;
  box.name.size = request.name.size;
  box.data.size = request.data.size;
}

}  // namespace

void BrokerClient::serve_mailbox(const MailboxHandles& mailbox, HANDLE thread) {
  DWORD woken = WAIT_TIMEOUT;
  while (woken == WAIT_OBJECT_0 || (woken == WAIT_TIMEOUT && !os::is_signalled(thread))) {
    if (mailbox.box->request_pending == 0) {
      woken = WaitForSingleObject(mailbox.request_event.get(), kLivenessMs);
      continue;
    }
    mailbox.box->broker_is_awake = 1;
    serve(*this, *mailbox.box);
    mailbox.box->request_pending = 0;
    if (mailbox.box->game_is_awake == 0) SetEvent(mailbox.reply_event.get());
    spin_wait(kSpinTime, mailbox.box->broker_is_awake, [&] { return mailbox.box->request_pending != 0; });
    woken = WAIT_OBJECT_0;
  }
  --mailboxes_;
}

}  // namespace relan::windows
