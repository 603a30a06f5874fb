// Hooks for the calls of iphlpapi that send an ICMP echo request.
#include <atomic>

#include "apps/windows_dll/adapters.h"
#include "apps/windows_dll/overlapped.h"

// Needs iphlpapi.h.
#include <icmpapi.h>

namespace relan::windows::dll {
namespace {

// A game's ICMP handle is the address of one of these counts of unfinished asynchronous pings. They are given
// out in turn, and two handles that share one only wait for each other. relan.exe sends the pings.
using IcmpFile = std::atomic<uint32_t>;
std::array<IcmpFile, 1024> icmp_files{};

IcmpFile* find_icmp_file(HANDLE icmp) {
  const size_t index =
      (reinterpret_cast<uintptr_t>(icmp) - reinterpret_cast<uintptr_t>(icmp_files.data())) / sizeof(IcmpFile);
  return index < icmp_files.size() && icmp == &icmp_files[index] ? &icmp_files[index] : nullptr;
}

HANDLE WINAPI IcmpCreateFile() {
  static std::atomic<size_t> created = 0;
  return &icmp_files[created++ % icmp_files.size()];
}

// Waits for the handle's pings to end, because the game may free their buffers next.
BOOL WINAPI IcmpCloseHandle(HANDLE icmp) {
  const IcmpFile* const file = find_icmp_file(icmp);
  if (file == nullptr) return fail(ERROR_INVALID_HANDLE, FALSE);
  while (*file > 0) Sleep(1);
  return TRUE;
}

struct EchoRequest {
  // Writes the reply, whose status is also the result.
  [[nodiscard]] DWORD run() const {
    BrokerCall call(NameOp::kEcho, 0, {to, timeout_ms});
    const DWORD status = call.data_in(data).run() == 0 ? 0 : GetLastError();
    if (!can_write(reply, sizeof *reply + data.size())) return ERROR_INVALID_PARAMETER;
    *reply = {.Status = status};
    if (status != 0) return status;
    const auto from = static_cast<IPAddr>(call.args[0]);
    const auto rtt_ms = static_cast<ULONG>(call.args[1]);
    *reply = {from, 0, rtt_ms, static_cast<WORD>(data.size()), 0, reply + 1, {.Ttl = 128}};
    std::ranges::copy(data, static_cast<uint8_t*>(reply->Data));
    return 0;
  }

  IPAddr to;
  Bytes data;
  DWORD timeout_ms;
  ICMP_ECHO_REPLY* reply;
};

// The game's PIO_APC_ROUTINE, and its arguments.
struct EchoApc {
  void operator()() {
    reinterpret_cast<void(NTAPI*)(void*, void*, ULONG)>(routine)(context, status_block.data(), 0);
  }

  void* routine;
  void* context;
  std::array<ULONG_PTR, 2> status_block{};  // an IO_STATUS_BLOCK
};

// Returns ERROR_IO_PENDING or an error. The routine runs on the calling thread, in its next alertable wait.
DWORD start_echo(IcmpFile& file, EchoRequest request, HANDLE event, EchoApc apc) {
  constexpr size_t kMaxPending = 256;  // a game may ping a whole subnet at once
  static std::atomic<size_t> pending = 0;
  const std::shared_ptr<void> caller(os::Handle(OpenThread(THREAD_SET_CONTEXT, FALSE, GetCurrentThreadId())));
  if (event != nullptr) ResetEvent(event);
  const auto run = [=, &file, own = std::move(request)]() mutable {
    apc.status_block[1] = own.run() == 0 ? sizeof *own.reply + own.data.size() : 0;
    --pending;
    if (event != nullptr) SetEvent(event);
    --file;
    if (event == nullptr) queue_apc(caller.get(), apc);
  };
  ++file;
  if (++pending <= kMaxPending && start_thread(run)) return ERROR_IO_PENDING;
  --file;
  --pending;
  return IP_NO_RESOURCES;
}

// IcmpSendEcho2Ex(), which MinGW does not declare. The room has one source address, and no hops for a TTL.
DWORD WINAPI send_echo_from(HANDLE icmp, HANDLE event, void* routine, void* context, IPAddr /*from*/,
                            IPAddr to, void* data, WORD size, IP_OPTION_INFORMATION* /*options*/, void* out,
                            DWORD capacity, DWORD timeout_ms) {
  const ByteView bytes = winsock::view_of(data, size);
  IcmpFile* const file = find_icmp_file(icmp);
  if (file == nullptr || out == nullptr || capacity == 0 || !can_read(bytes.data(), bytes.size()))
    return fail<DWORD>(ERROR_INVALID_PARAMETER, 0);
  if (capacity < sizeof(ICMP_ECHO_REPLY) + size)
    return fail<DWORD>(capacity < sizeof(ICMP_ECHO_REPLY) ? ERROR_INSUFFICIENT_BUFFER : IP_BUF_TOO_SMALL, 0);
  if (!can_write(out, sizeof(ICMP_ECHO_REPLY) + size)) return fail<DWORD>(ERROR_INVALID_PARAMETER, 0);
  EchoRequest request{to, Bytes(bytes.begin(), bytes.end()), timeout_ms, static_cast<ICMP_ECHO_REPLY*>(out)};
  const DWORD status = event == nullptr && routine == nullptr
                           ? request.run()
                           : start_echo(*file, std::move(request), event, {routine, context});
  return status == 0 ? 1 : fail<DWORD>(static_cast<int>(status), 0);
}

// The header's type of `routine` depends on what else is included.
template <typename Routine>
DWORD WINAPI send_echo_2(HANDLE icmp, HANDLE event, Routine routine, void* context, IPAddr to, void* data,
                         WORD size, IP_OPTION_INFORMATION* options, void* out, DWORD capacity,
                         DWORD timeout_ms) {
  return send_echo_from(icmp, event, reinterpret_cast<void*>(routine), context, 0, to, data, size, options,
                        out, capacity, timeout_ms);
}

DWORD WINAPI IcmpSendEcho(HANDLE icmp, IPAddr to, void* data, WORD size, IP_OPTION_INFORMATION* options,
                          void* out, DWORD capacity, DWORD timeout_ms) {
  return send_echo_from(icmp, nullptr, nullptr, nullptr, 0, to, data, size, options, out, capacity,
                        timeout_ms);
}

DWORD WINAPI IcmpParseReplies(void* buffer, DWORD size) {
  const auto* const reply = static_cast<ICMP_ECHO_REPLY*>(buffer);
  if (size < sizeof *reply || !can_read(reply)) return fail<DWORD>(ERROR_INVALID_PARAMETER, 0);
  return reply->Status == 0 ? 1 : fail<DWORD>(static_cast<int>(reply->Status), 0);
}

BOOL WINAPI GetRTTAndHopCount(IPAddr to, ULONG* hops, ULONG /*most_hops*/, ULONG* rtt_ms) {
  constexpr DWORD kTimeoutMs = 5000;
  if (!can_write(hops) || !can_write(rtt_ms)) return fail(ERROR_INVALID_PARAMETER, FALSE);
  ICMP_ECHO_REPLY reply{};
  if (dll::IcmpSendEcho(icmp_files.data(), to, nullptr, 0, nullptr, &reply, sizeof reply, kTimeoutMs) == 0)
    return FALSE;
  *hops = 1;
  *rtt_ms = reply.RoundTripTime;
  return TRUE;
}

}  // namespace

ApiHooks ping_hooks() {
  return {RELAN_HOOK(IcmpCreateFile),
          RELAN_HOOK(IcmpCloseHandle),
          RELAN_HOOK(IcmpSendEcho),
          RELAN_HOOK_AS(IcmpSendEcho2, send_echo_2),
          make_hook<decltype(send_echo_from)>("IcmpSendEcho2Ex", send_echo_from),
          RELAN_HOOK(IcmpParseReplies),
          RELAN_HOOK(GetRTTAndHopCount)};
}

}  // namespace relan::windows::dll
