/* Runs the cases, reports the results, and cleans up after each case. */
#include "harness.h"

extern const struct test_case startup_cases[], bind_cases[], udp_cases[], broadcast_cases[], connect_cases[],
    stream_cases[], option_cases[], select_cases[], event_cases[], buffer_cases[], thread_cases[],
    name_cases[], adapter_cases[], ipx_cases[], outage_cases[], urgent_cases[], control_cases[], ipv6_cases[];
/* These are in tests/windows. */
extern const struct test_case message_cases[], overlapped_cases[], catalogue_cases[], handle_cases[],
    pointer_cases[], extension_cases[], lookup_cases[], interface_cases[];

/* Outage cases come last, since a machine may have another address after an outage. */
static const struct test_case* const groups[] = {
    startup_cases, bind_cases,       udp_cases,       broadcast_cases, connect_cases, stream_cases,
    option_cases,  select_cases,     event_cases,     buffer_cases,    thread_cases,  name_cases,
    adapter_cases, ipx_cases,        urgent_cases,    control_cases,   ipv6_cases,
#ifdef _WIN32
    message_cases, overlapped_cases, catalogue_cases, handle_cases,    pointer_cases, extension_cases,
    lookup_cases,  interface_cases,
#endif
    outage_cases};

enum { MAX_SOCKETS = 256, MAX_EVENTS = 8, MAX_CALLS = 8, MAX_STARTUPS = 8 };

struct call {
  int (*run)(SOCKET s);
  SOCKET s;
  HANDLE started;
  HANDLE thread;
  int result;
  int error;
};

static const struct platform* platform;

static struct {
  char failure[600];
  u_long addresses[2];
  SOCKET sockets[MAX_SOCKETS];
  WSAEVENT events[MAX_EVENTS];
  struct call calls[MAX_CALLS];
  int socket_count, event_count, call_count;
} current;

int has_failed(void) { return current.failure[0] != '\0'; }

static int fail(struct place place, const char* gave, const char* expected) {
  const char* slash = strrchr(place.file, '/');
  if (has_failed()) return 0;
  snprintf(current.failure, sizeof current.failure, "%s:%d: %.200s gave %.100s, expected %.100s",
           slash ? slash + 1 : place.file, place.line, place.expression, gave, expected);
  return 0;
}

int check_range(struct place place, long long value, long long least, long long most) {
  const int error = WSAGetLastError();
  char gave[64];
  char expected[64];
  if (value >= least && value <= most) return 1;
  snprintf(gave, sizeof gave, "%lld", value);
  if (value == SOCKET_ERROR) snprintf(gave, sizeof gave, "error %d", error);
  if (value == GAVE_UP) snprintf(gave, sizeof gave, "nothing in time");
  snprintf(expected, sizeof expected, "%lld to %lld", least, most);
  if (least == most) snprintf(expected, sizeof expected, "%lld", least);
  return fail(place, gave, expected);
}

int check_equal(struct place place, long long value, long long expected) {
  return check_range(place, value, expected, expected);
}

int check_text(struct place place, const char* text, const char* expected) {
  char quoted[2][100];
  if (text && strcmp(text, expected) == 0) return 1;
  snprintf(quoted[0], sizeof quoted[0], "\"%.90s\"", text ? text : "");
  snprintf(quoted[1], sizeof quoted[1], "\"%.90s\"", expected);
  for (char* c = quoted[0]; *c; ++c) {
    if (*c < ' ' || *c > '~') *c = '?';
  }
  return fail(place, text ? quoted[0] : "NULL", quoted[1]);
}

int check_error(struct place place, int result, int expected, int or_expected) {
  const int error = WSAGetLastError();
  char gave[64];
  char wanted[64];
  if (result == SOCKET_ERROR && (error == expected || error == or_expected)) return 1;
  snprintf(gave, sizeof gave, "success (%d)", result);
  if (result == SOCKET_ERROR) snprintf(gave, sizeof gave, "error %d", error);
  if (result == GAVE_UP) snprintf(gave, sizeof gave, "nothing in time");
  snprintf(wanted, sizeof wanted, "error %d or %d", expected, or_expected);
  if (expected == or_expected) snprintf(wanted, sizeof wanted, "error %d", expected);
  return fail(place, gave, wanted);
}

void on(enum machine machine) { platform->use(machine); }
void unplug(enum machine machine, int ms) { platform->unplug(machine, ms); }
u_long address_of(enum machine machine) { return current.addresses[machine]; }
u_long lan_broadcast(void) { return address_of(A) | htonl(255); }
u_long absent_address(void) { return (address_of(A) & htonl(0xFFFFFF00)) | htonl(200); }

static void find_address(enum machine machine) {
  INTERFACE_INFO list[8];
  DWORD size = 0;
  const SOCKET s = udp(machine);
  OK(WSAIoctl(s, SIO_GET_INTERFACE_LIST, NULL, 0, list, sizeof list, &size, NULL, NULL));
  OK(close_now(s));
  current.addresses[machine] = 0;
  for (size_t i = 0; i < size / sizeof list[0] && !address_of(machine); ++i) {
    if (!(list[i].iiFlags & IFF_LOOPBACK))
      current.addresses[machine] = list[i].iiAddress.AddressIn.sin_addr.s_addr;
  }
  EXPECT_TRUE(address_of(machine));
}

void find_addresses(void) {
  find_address(B);
  find_address(A);
}

SOCKET keep(SOCKET s) {
  if (s != INVALID_SOCKET &&
      check_range(HERE("the sockets kept"), current.socket_count, 0, MAX_SOCKETS - 1)) {
    current.sockets[current.socket_count++] = s;
  }
  return s;
}

int close_now(SOCKET s) {
  for (int i = 0; i < current.socket_count; ++i) {
    if (current.sockets[i] == s) current.sockets[i] = INVALID_SOCKET;
  }
  return closesocket(s);
}

WSAEVENT new_event(void) {
  if (!check_range(HERE("the events kept"), current.event_count, 0, MAX_EVENTS - 1)) return WSA_INVALID_EVENT;
  return current.events[current.event_count++] = WSACreateEvent();
}

static DWORD WINAPI run_call(LPVOID user) {
  struct call* call = user;
  SetEvent(call->started);
  call->result = call->run(call->s);
  call->error = WSAGetLastError();
  return 0;
}

struct call* begin_call(int (*run)(SOCKET s), SOCKET s, int head_start_ms) {
  if (has_failed() || !check_range(HERE("the calls made"), current.call_count, 0, MAX_CALLS - 1)) return NULL;
  struct call* call = &current.calls[current.call_count++];
  call->run = run;
  call->s = s;
  call->started = CreateEvent(NULL, TRUE, FALSE, NULL);
  call->thread = CreateThread(NULL, 0, run_call, call, 0, NULL);
  check_equal(HERE("a thread's start"), WaitForSingleObject(call->started, PATIENCE_MS), WAIT_OBJECT_0);
  Sleep((DWORD)head_start_ms);
  return call;
}

int result_of(struct call* call) {
  if (!call || WaitForSingleObject(call->thread, PATIENCE_MS) != WAIT_OBJECT_0) return GAVE_UP;
  WSASetLastError(call->error);
  return call->result;
}

static void start_up(void) {
  WSADATA data;
  /* A joins first, and so gets the room's first address. */
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  on(B);
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  find_addresses();
}

static void clean_up(enum machine machine) {
  on(machine);
  for (int i = 0; i < MAX_STARTUPS; ++i) {
    if (WSACleanup() != 0) break;
  }
}

/* Closes sockets first, which ends the calls that are blocked on them. */
static void tidy_up(void) {
  on(A);
  for (int i = 0; i < current.socket_count; ++i) {
    if (current.sockets[i] != INVALID_SOCKET) closesocket(current.sockets[i]);
  }
  for (int i = 0; i < current.call_count; ++i) {
    const struct call* call = &current.calls[i];
    check_equal(HERE("a thread's end"), WaitForSingleObject(call->thread, PATIENCE_MS), WAIT_OBJECT_0);
    CloseHandle(call->thread);
    CloseHandle(call->started);
  }
  for (int i = 0; i < current.event_count; ++i) WSACloseEvent(current.events[i]);
  clean_up(B);
  clean_up(A);
}

enum outcome { PASSED, FAILED, NOT_APPLICABLE };

static enum outcome run_case(const struct test_case* one) {
  if (one->needs & ~(platform->offers | NO_STARTUP)) {
    printf("n/a %s\n", one->name);
    return NOT_APPLICABLE;
  }
  memset(&current, 0, sizeof current);
  on(A);
  if (!(one->needs & NO_STARTUP)) start_up();
  if (!has_failed()) one->run();
  tidy_up();
  if (has_failed()) {
    printf("FAIL %s: %s\n", one->name, current.failure);
    return FAILED;
  }
  printf("ok %s\n", one->name);
  return PASSED;
}

int run_cases(const struct platform* chosen, const char* filter) {
  int counts[3] = {0, 0, 0};
  platform = chosen;
  for (size_t i = 0; i < sizeof groups / sizeof groups[0]; ++i) {
    for (const struct test_case* one = groups[i]; one->name; ++one) {
      if (filter && !strstr(one->name, filter)) continue;
      ++counts[run_case(one)];
      fflush(stdout); /* so that a hang or crash shows which case was running */
    }
  }
  printf("%d passed, %d failed, %d not applicable\n", counts[PASSED], counts[FAILED], counts[NOT_APPLICABLE]);
  fflush(stdout);
  return counts[FAILED] > 0 || counts[PASSED] + counts[NOT_APPLICABLE] == 0;
}
