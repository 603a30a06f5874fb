/* AcceptEx() with data, DisconnectEx(), TransmitFile() and WSAAccept(). */
#include "harness.h"
/* Needs the WinSock headers above. */
#include <mswsock.h>

enum { AREA = sizeof(SOCKADDR_IN) + 16 };

static DWORD size;

static int completed(SOCKET s, OVERLAPPED* overlapped) {
  if (WaitForSingleObject(overlapped->hEvent, PATIENCE_MS) != WAIT_OBJECT_0) return GAVE_UP;
  return GetOverlappedResult((HANDLE)s, overlapped, &size, FALSE) ? (int)size : SOCKET_ERROR;
}

static void acceptex_that_waits_for_data_holds_up_no_other(void) {
  const SOCKET listening = listener(A);
  static char buffers[2][10 + 2 * AREA];
  static OVERLAPPED calls[2];
  SOCKET clients[2];
  for (int i = 0; i < 2; i++) {
    calls[i] = (OVERLAPPED){.hEvent = new_event()};
    GIVES_NULL(AcceptEx(listening, tcp(A), buffers[i], 10, AREA, AREA, &size, &calls[i]), WSA_IO_PENDING);
    clients[i] = tcp(A);
    OK(connect_to(clients[i], LOOPBACK, port_of(listening)));
  }
  OK(send_text(clients[1], "second"));
  EXPECT(completed(listening, &calls[1]), 6);
  EXPECT_TRUE(!HasOverlappedIoCompleted(&calls[0]));
  OK(send_text(clients[0], "first"));
  EXPECT(completed(listening, &calls[0]), 5);
  OK(memcmp(buffers[0], "first", 5));
}

static void disconnectex_makes_a_socket_reusable(void) {
  const SOCKET listening = listener(A);
  const SOCKET server = tcp(A);
  GUID id = WSAID_DISCONNECTEX;
  LPFN_DISCONNECTEX disconnect_ex = NULL;
  OK(WSAIoctl(server, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, (void*)&disconnect_ex,
              sizeof disconnect_ex, &size, NULL, NULL));
  for (int i = 0; i < 2; i++) {
    static OVERLAPPED call;
    static char addresses[2 * AREA];
    const SOCKET client = tcp(A);
    call = (OVERLAPPED){.hEvent = new_event()};
    GIVES_NULL(AcceptEx(listening, server, addresses, 0, AREA, AREA, &size, &call), WSA_IO_PENDING);
    OK(connect_to(client, LOOPBACK, port_of(listening)));
    EXPECT(completed(listening, &call), 0);
    OK(send_text(server, "bye"));
    GIVES_NULL(ReadFile((HANDLE)server, addresses, 1, NULL, &call), ERROR_IO_PENDING);
    EXPECT_TRUE(disconnect_ex(server, NULL, TF_REUSE_SOCKET, 0));
    FAILS(completed(server, &call), ERROR_CONNECTION_ABORTED);
    EXPECT_TEXT(stream_text(client, 3), "bye");
    EXPECT(receive(client, 10, 0), 0);
  }
}

static void transmitfile_sends_a_head_a_large_file_and_a_tail(void) {
  enum { PART = 1000, WHOLE = 600 * PART };
  static char data[WHOLE];
  static OVERLAPPED call;
  const struct pair p = connection();
  TRANSMIT_FILE_BUFFERS ends = {data, PART, data + WHOLE - PART, PART};
  HANDLE file = CreateFileA("transmitted", GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS,
                            FILE_FLAG_DELETE_ON_CLOSE, NULL);
  write_pattern(data, 0, WHOLE);
  EXPECT_TRUE(WriteFile(file, data, WHOLE - PART, &size, NULL));
  call = (OVERLAPPED){.Offset = PART, .hEvent = new_event()};
  GIVES_NULL(TransmitFile(p.client, file, 0, 0, &call, &ends, 0), WSA_IO_PENDING);
  EXPECT(receive_pattern(p.server, WHOLE), WHOLE);
  EXPECT(completed(p.client, &call), WHOLE);
  CloseHandle(file);
}

static int CALLBACK give_verdict(WSABUF* caller, WSABUF* data, QOS* quality, QOS* group_quality,
                                 WSABUF* callee, WSABUF* answer, GROUP* group, DWORD_PTR verdict) {
  (void)data, (void)quality, (void)group_quality, (void)callee, (void)answer, (void)group;
  size = ntohs(((SOCKADDR_IN*)caller->buf)->sin_port);
  return (int)verdict;
}

static void deferred_connection_can_be_accepted_later(void) {
  const SOCKET listening = listener(A);
  const SOCKET client = tcp(A);
  OK(connect_to(client, LOOPBACK, port_of(listening)));
  FAILS(WSAAccept(listening, NULL, NULL, give_verdict, CF_DEFER), WSATRY_AGAIN);
  EXPECT(size, port_of(client));
  OK(send_text(keep(WSAAccept(listening, NULL, NULL, give_verdict, CF_ACCEPT)), "welcome"));
  EXPECT_TEXT(next_text(client), "welcome");
}

static void unknown_options_and_controls_are_refused(void) {
  const SOCKET s = tcp(A);
  FAILS(set_option(s, SOL_SOCKET, SO_SNDLOWAT, 1), WSAENOPROTOOPT);
  FAILS(WSAIoctl(s, SIO_FLUSH, NULL, 0, NULL, 0, &size, NULL, NULL), WSAEOPNOTSUPP);
}

const struct test_case extension_cases[] = {
    CASE(acceptex_that_waits_for_data_holds_up_no_other),
    CASE_THAT(NEEDS_RELAN, disconnectex_makes_a_socket_reusable),
    CASE(transmitfile_sends_a_head_a_large_file_and_a_tail),
    CASE(deferred_connection_can_be_accepted_later),
    CASE_THAT(NEEDS_RELAN, unknown_options_and_controls_are_refused),
    END_OF_CASES,
};
