/* Overlapped calls, with events, completion routines and completion ports. */
#include "harness.h"
/* Needs the WinSock headers above. */
#include <mswsock.h>

struct reading {
  OVERLAPPED overlapped;
  char text[16];
  SOCKADDR_IN from;
  int from_size;
};

static struct reading readings[2];
static DWORD size;
static DWORD flags;

static int begin(SOCKET s, struct reading* reading, HANDLE event,
                 LPWSAOVERLAPPED_COMPLETION_ROUTINE routine) {
  WSABUF buffer = {sizeof reading->text - 1, reading->text};
  *reading = (struct reading){.overlapped.hEvent = event, .from_size = sizeof reading->from};
  flags = 0;
  return WSARecvFrom(s, &buffer, 1, &size, &flags, (SOCKADDR*)&reading->from, &reading->from_size,
                     &reading->overlapped, routine);
}

/* Returns the number of bytes transferred, or SOCKET_ERROR. */
static int result(SOCKET s, OVERLAPPED* overlapped) {
  if (WaitForSingleObject(overlapped->hEvent, PATIENCE_MS) != WAIT_OBJECT_0) return GAVE_UP;
  return WSAGetOverlappedResult(s, overlapped, &size, FALSE, &flags) ? (int)size : SOCKET_ERROR;
}

static void overlapped_reads_end_in_their_order(void) {
  const SOCKET s = udp_at(A, ANY);
  for (int i = 0; i < 2; i++) FAILS(begin(s, &readings[i], new_event(), NULL), WSA_IO_PENDING);
  GIVES_NULL(WSAGetOverlappedResult(s, &readings[0].overlapped, &size, FALSE, &flags), WSA_IO_INCOMPLETE);
  OK(send_text_to(s, "first", LOOPBACK, port_of(s)));
  OK(send_text_to(s, "the second is too long", LOOPBACK, port_of(s)));
  EXPECT(result(s, &readings[0].overlapped), 5);
  EXPECT_TEXT(readings[0].text, "first");
  EXPECT(ntohs(readings[0].from.sin_port), port_of(s));
  FAILS(result(s, &readings[1].overlapped), WSAEMSGSIZE);
  EXPECT_TEXT(readings[1].text, "the second is t");
}

static void CALLBACK note_size(DWORD error, DWORD count, OVERLAPPED* overlapped, DWORD unused) {
  (void)unused;
  size = error == 0 && overlapped == &readings[0].overlapped ? count : 0;
}

static void overlapped_routine_runs_in_an_alertable_wait(void) {
  const struct pair p = connection();
  FAILS(begin(p.server, &readings[0], NULL, note_size), WSA_IO_PENDING);
  OK(send_text(p.client, "four"));
  EXPECT(SleepEx(PATIENCE_MS, TRUE), WAIT_IO_COMPLETION);
  EXPECT(size, 4);
}

static void expect_packet(HANDLE port, DWORD error, const OVERLAPPED* expected) {
  ULONG_PTR key = 0;
  OVERLAPPED* overlapped = NULL;
  EXPECT(GetQueuedCompletionStatus(port, &size, &key, &overlapped, PATIENCE_MS) ? 0 : GetLastError(), error);
  EXPECT_TRUE(key == 77 && overlapped == expected);
}

static void overlapped_port_hears_of_success_cancelling_and_closing(void) {
  const struct pair p = connection();
  HANDLE port = CreateIoCompletionPort((HANDLE)p.server, NULL, 77, 0);
  OK(send_text(p.client, "now"));
  EXPECT(wait_for_bytes(p.server, 3), 3);
  OK(begin(p.server, &readings[0], NULL, NULL));
  expect_packet(port, 0, &readings[0].overlapped);
  EXPECT(size, 3);
  for (int i = 0; i < 2; i++) FAILS(begin(p.server, &readings[i], NULL, NULL), WSA_IO_PENDING);
  EXPECT_TRUE(CancelIoEx((HANDLE)p.server, &readings[1].overlapped));
  expect_packet(port, ERROR_OPERATION_ABORTED, &readings[1].overlapped);
  OK(reset_now(p.client));
  expect_packet(port, ERROR_NETNAME_DELETED, &readings[0].overlapped);
  CloseHandle(port);
}

static void overlapped_read_ends_when_its_socket_is_closed(void) {
  const SOCKET s = udp_at(A, ANY);
  FAILS(begin(s, &readings[0], new_event(), NULL), WSA_IO_PENDING);
  OK(close_now(s));
  EXPECT(WaitForSingleObject(readings[0].overlapped.hEvent, PATIENCE_MS), WAIT_OBJECT_0);
  EXPECT_TRUE(readings[0].overlapped.Internal >= 0x80000000);
}

static void overlapped_send_waits_for_room(void) {
  const struct pair p = connection();
  OVERLAPPED overlapped = {.hEvent = new_event()};
  char more[1000];
  WSABUF buffer = {sizeof more, more};
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  write_pattern(more, sent, sizeof more);
  if (WSASend(p.client, &buffer, 1, NULL, 0, &overlapped, NULL) != 0)
    EXPECT(WSAGetLastError(), WSA_IO_PENDING);
  EXPECT(receive_pattern(p.server, sent + (int)sizeof more), sent + sizeof more);
  EXPECT(result(p.client, &overlapped), sizeof more);
}

static void send_and_shutdown_stay_behind_a_queued_overlapped_send(void) {
  const struct pair p = connection();
  static OVERLAPPED overlapped;
  static char more[1000];
  WSABUF buffer = {sizeof more, more};
  overlapped = (OVERLAPPED){.hEvent = new_event()};
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  write_pattern(more, sent, sizeof more);
  FAILS(WSASend(p.client, &buffer, 1, NULL, 0, &overlapped, NULL), WSA_IO_PENDING);
  OK(shutdown(p.client, SD_SEND));
  EXPECT(send(p.client, "late", 4, 0), SOCKET_ERROR);
  EXPECT(receive_pattern(p.server, sent + (int)sizeof more + 4), sent + sizeof more);
  EXPECT(result(p.client, &overlapped), sizeof more);
}

static void overlapped_accept_meets_overlapped_connect(void) {
  enum { ROOM = sizeof(SOCKADDR_IN) + 16 };
  const SOCKET listening = listener(A);
  const SOCKET server = tcp(A);
  const SOCKET client = tcp_at(A, ANY);
  OVERLAPPED accepting = {.hEvent = new_event()};
  OVERLAPPED connecting = {.hEvent = new_event()};
  SOCKADDR_IN name = endpoint(LOOPBACK, port_of(listening));
  SOCKADDR* ends[2];
  int sizes[2];
  char addresses[2 * ROOM];
  GUID id = WSAID_CONNECTEX;
  LPFN_CONNECTEX connect_ex = NULL;
  OK(WSAIoctl(client, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, &connect_ex, sizeof connect_ex,
              &size, NULL, NULL));
  GIVES_NULL(AcceptEx(listening, server, addresses, 0, ROOM, ROOM, &size, &accepting), WSA_IO_PENDING);
  GIVES_NULL(connect_ex(client, NAME(name), "hello", 5, NULL, &connecting), WSA_IO_PENDING);
  EXPECT(result(client, &connecting), 5);
  EXPECT(result(listening, &accepting), 0);
  GetAcceptExSockaddrs(addresses, 0, ROOM, ROOM, &ends[0], &sizes[0], &ends[1], &sizes[1]);
  EXPECT(ntohs(((SOCKADDR_IN*)ends[1])->sin_port), port_of(client));
  EXPECT_TEXT(next_text(server), "hello");
}

static void a_megabyte_goes_in_one_call_and_comes_in_one(void) {
  static char data[1 << 20];
  const struct pair p = connection();
  OVERLAPPED overlapped = {.hEvent = new_event()};
  static char back[sizeof data];
  WSABUF buffer = {sizeof data, data};
  write_pattern(data, 0, sizeof data);
  if (WSASend(p.client, &buffer, 1, NULL, 0, &overlapped, NULL) != 0)
    EXPECT(WSAGetLastError(), WSA_IO_PENDING);
  EXPECT(recv(p.server, back, sizeof back, MSG_WAITALL), sizeof back);
  EXPECT_TRUE(is_pattern(back, 0, sizeof back));
  EXPECT(result(p.client, &overlapped), sizeof data);
}

const struct test_case overlapped_cases[] = {
    CASE(overlapped_reads_end_in_their_order),
    CASE(overlapped_routine_runs_in_an_alertable_wait),
    CASE(overlapped_port_hears_of_success_cancelling_and_closing),
    CASE(overlapped_read_ends_when_its_socket_is_closed),
    CASE(overlapped_send_waits_for_room),
    CASE_THAT(NEEDS_RELAN, send_and_shutdown_stay_behind_a_queued_overlapped_send),
    CASE(overlapped_accept_meets_overlapped_connect),
    CASE_THAT(NEEDS_RELAN, a_megabyte_goes_in_one_call_and_comes_in_one),
    END_OF_CASES,
};
