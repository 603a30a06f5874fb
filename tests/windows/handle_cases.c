/* Sockets as handles: the file calls, and duplication. */
#include <fcntl.h>
#include <io.h>

#include "harness.h"

static DWORD size;

static void readfile_and_writefile_carry_a_stream(void) {
  const struct pair p = connection();
  OVERLAPPED reading = {.hEvent = new_event()};
  GIVES_NULL(ReadFile((HANDLE)p.server, scratch, 100, NULL, &reading), ERROR_IO_PENDING);
  EXPECT_TRUE(WriteFile((HANDLE)p.client, "hello", 6, &size, NULL));
  EXPECT(WaitForSingleObject(reading.hEvent, PATIENCE_MS), WAIT_OBJECT_0);
  EXPECT_TRUE(GetOverlappedResult((HANDLE)p.server, &reading, &size, FALSE));
  EXPECT(size, 6);
  EXPECT_TEXT(scratch, "hello");
}

static void CALLBACK note_count(DWORD error, DWORD count, OVERLAPPED* unused) {
  (void)unused;
  size = error == 0 ? count : 0;
}

static void readfileex_runs_its_routine(void) {
  const struct pair p = connection();
  OVERLAPPED reading = {0};
  EXPECT_TRUE(ReadFileEx((HANDLE)p.server, scratch, 100, &reading, note_count));
  OK(send_text(p.client, "four"));
  EXPECT(SleepEx(PATIENCE_MS, TRUE), WAIT_IO_COMPLETION);
  EXPECT(size, 4);
}

static void c_library_reads_and_closes_a_socket(void) {
  const SOCKET listening = listener(A);
  const SOCKET client = WSASocketA(AF_INET, SOCK_STREAM, 0, NULL, 0, 0);
  OK(connect_to(client, LOOPBACK, port_of(listening)));
  const SOCKET server = accepted(listening);
  const int file = _open_osfhandle((intptr_t)client, _O_BINARY);
  OK(send_text(server, "abc"));
  EXPECT(_read(file, scratch, 100), 3);
  OK(_close(file));
  EXPECT(receive(server, 10, 0), 0);
}

static void connection_ends_with_its_last_handle(void) {
  const SOCKET listening = listener(A);
  const SOCKET client = socket(AF_INET, SOCK_STREAM, 0);
  HANDLE copy = NULL;
  WSAPROTOCOL_INFOA info;
  OK(connect_to(client, LOOPBACK, port_of(listening)));
  const SOCKET server = accepted(listening);
  HANDLE own = OpenProcess(PROCESS_DUP_HANDLE, FALSE, GetCurrentProcessId());
  EXPECT_TRUE(DuplicateHandle(own, (HANDLE)client, own, &copy, 0, FALSE,
                              DUPLICATE_SAME_ACCESS | DUPLICATE_CLOSE_SOURCE));
  CloseHandle(own);
  OK(send_text((SOCKET)copy, "a"));
  OK(WSADuplicateSocketA((SOCKET)copy, GetCurrentProcessId(), &info));
  const SOCKET last = WSASocketA(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &info, 0, 0);
  EXPECT_TRUE(CloseHandle(copy));
  OK(send_text(last, "b"));
  OK(closesocket(last));
  EXPECT_TEXT(stream_text(server, 2), "ab");
  EXPECT(receive(server, 10, 0), 0);
}

static DWORD WINAPI receive_until_closed(void* s) {
  char byte = 0;
  return recv((SOCKET)s, &byte, 1, 0) == SOCKET_ERROR ? 0 : 1;
}

/* Returns a second handle of the socket, as a child process has. */
static SOCKET second_handle(SOCKET s) {
  HANDLE copy = NULL;
  DuplicateHandle(GetCurrentProcess(), (HANDLE)s, GetCurrentProcess(), &copy, 0, FALSE,
                  DUPLICATE_SAME_ACCESS);
  return (SOCKET)copy;
}

static void closing_one_of_two_handles_ends_its_blocked_call(void) {
  const SOCKET s = second_handle(udp_at(A, ANY));
  HANDLE thread = CreateThread(NULL, 0, receive_until_closed, (void*)s, 0, NULL);
  EXPECT(WaitForSingleObject(thread, 100), WAIT_TIMEOUT);
  OK(closesocket(s));
  OK(WaitForSingleObject(thread, PATIENCE_MS));
  CloseHandle(thread);
}

static void closing_one_of_two_handles_ends_its_messages(void) {
  const SOCKET kept = udp_at(A, ANY);
  const SOCKET s = second_handle(kept);
  HWND window = CreateWindowA("STATIC", "", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
  MSG message;
  OK(WSAAsyncSelect(s, window, WM_USER, FD_READ));
  OK(closesocket(s));
  OK(send_text_to(kept, "a", LOOPBACK, port_of(kept)));
  EXPECT(wait_for(kept, READABLE), READABLE);
  EXPECT(PeekMessageA(&message, window, WM_USER, WM_USER, PM_REMOVE), FALSE);
  DestroyWindow(window);
}

static void open_type_belongs_to_the_thread(void) {
  OK(set_option(INVALID_SOCKET, SOL_SOCKET, 0x7008 /* SO_OPENTYPE */, 0x20));
  const int value = option(INVALID_SOCKET, SOL_SOCKET, 0x7008);
  OK(set_option(INVALID_SOCKET, SOL_SOCKET, 0x7008, 0));
  EXPECT(value, 0x20);
}

static HANDLE pool_event;

static void CALLBACK note_in_pool(DWORD error, DWORD count, OVERLAPPED* overlapped) {
  note_count(error, count, overlapped);
  SetEvent(pool_event);
}

static void completion_callback_runs_in_the_thread_pool(void) {
  const struct pair p = connection();
  static OVERLAPPED reading;
  pool_event = new_event();
  EXPECT_TRUE(BindIoCompletionCallback((HANDLE)p.server, note_in_pool, 0));
  GIVES_NULL(ReadFile((HANDLE)p.server, scratch, 100, NULL, &reading), ERROR_IO_PENDING);
  OK(send_text(p.client, "five!"));
  EXPECT(WaitForSingleObject(pool_event, PATIENCE_MS), WAIT_OBJECT_0);
  EXPECT(size, 5);
}

const struct test_case handle_cases[] = {
    CASE(readfile_and_writefile_carry_a_stream),
    CASE(readfileex_runs_its_routine),
    CASE(c_library_reads_and_closes_a_socket),
    CASE(connection_ends_with_its_last_handle),
    CASE_THAT(NEEDS_RELAN, closing_one_of_two_handles_ends_its_blocked_call),
    CASE_THAT(NEEDS_RELAN, closing_one_of_two_handles_ends_its_messages),
    CASE(open_type_belongs_to_the_thread),
    CASE(completion_callback_runs_in_the_thread_pool),
    END_OF_CASES,
};
