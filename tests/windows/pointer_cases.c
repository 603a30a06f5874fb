/* Bad pointers in socket calls. Wine's own WinSock crashes on many of these. */
#include "harness.h"
/* Needs the WinSock headers above. */
#include <mswsock.h>

/* Volatile, so that the compiler does not warn of the pointer. */
static void* volatile bad = (void*)1;
static DWORD size;

static void bad_pointers_in_controls(void) {
  const SOCKET s = udp(A);
  int length = 4;
  FAILS(ioctlsocket(s, FIONBIO, bad), WSAEFAULT);
  FAILS(ioctlsocket(s, FIONREAD, bad), WSAEFAULT);
  FAILS(setsockopt(s, SOL_SOCKET, SO_BROADCAST, bad, 4), WSAEFAULT);
  FAILS(getsockopt(s, SOL_SOCKET, SO_BROADCAST, bad, &length), WSAEFAULT);
  FAILS(getsockopt(s, SOL_SOCKET, SO_BROADCAST, scratch, bad), WSAEFAULT);
  FAILS(WSAIoctl(s, FIONREAD, NULL, 0, scratch, 4, bad, NULL, NULL), WSAEFAULT);
  FAILS(WSAIoctl(s, FIONREAD, NULL, 0, scratch, 4, &size, bad, NULL), WSAEFAULT);
  FAILS(WSAIoctl(s, SIO_GET_EXTENSION_FUNCTION_POINTER, bad, 16, scratch, 8, &size, NULL, NULL), WSAEFAULT);
  FAILS(WSAIoctl(s, SIO_ADDRESS_LIST_QUERY, NULL, 0, bad, 100, &size, NULL, NULL), WSAEFAULT);
  EXPECT(WSAStartup(MAKEWORD(2, 2), bad), WSAEFAULT);
}

static void bad_pointers_to_addresses(void) {
  const SOCKET s = udp_at(A, ANY);
  const SOCKET listening = listener(A);
  int length = sizeof(SOCKADDR);
  FAILS(bind(udp(A), bad, length), WSAEFAULT);
  FAILS(connect(s, bad, length), WSAEFAULT);
  FAILS(sendto(s, "x", 1, 0, bad, length), WSAEFAULT);
  FAILS(getsockname(s, bad, &length), WSAEFAULT);
  FAILS(getsockname(s, (SOCKADDR*)scratch, bad), WSAEFAULT);
  FAILS(accept(listening, bad, &length), WSAEFAULT);
  FAILS(WSASocketA(0, 0, 0, bad, 0, 0), WSAEFAULT);
  FAILS(WSADuplicateSocketA(s, GetCurrentProcessId(), bad), WSAEFAULT);
}

static void bad_pointers_to_data_lose_none(void) {
  const SOCKET s = udp_at(A, ANY);
  const SOCKADDR_IN self = endpoint(LOOPBACK, port_of(s));
  WSABUF buffers[2] = {{10, scratch}, {10, bad}};
  DWORD flags = 0;
  int length = sizeof self;
  OK(send_text_to(s, "kept", LOOPBACK, port_of(s)));
  FAILS(sendto(s, bad, 10, 0, NAME(self)), WSAEFAULT);
  FAILS(WSASendTo(s, buffers, 2, &size, 0, NAME(self), NULL, NULL), WSAEFAULT);
  FAILS(recv(s, bad, 10, 0), WSAEFAULT);
  FAILS(recv(s, (char*)"read-only", 9, 0), WSAEFAULT);
  FAILS(recvfrom(s, scratch, 10, 0, bad, &length), WSAEFAULT);
  FAILS(WSARecv(s, bad, 1, &size, &flags, NULL, NULL), WSAEFAULT);
  FAILS(WSARecv(s, buffers, 2, &size, &flags, NULL, NULL), WSAEFAULT);
  FAILS(WSARecv(s, buffers, 1, bad, &flags, NULL, NULL), WSAEFAULT);
  FAILS(WSARecv(s, buffers, 1, &size, bad, NULL, NULL), WSAEFAULT);
  FAILS(WSARecv(s, buffers, 1, &size, &flags, bad, NULL), WSAEFAULT);
  EXPECT_TEXT(next_text(s), "kept");
}

static void bad_pointers_in_waits(void) {
  const SOCKET s = udp(A);
  fd_set set = {1, {s}};
  FAILS(select(0, bad, NULL, NULL, NULL), WSAEFAULT);
  FAILS(select(0, NULL, &set, NULL, bad), WSAEFAULT);
  FAILS(WSAPoll(bad, 1, 0), WSAEFAULT);
  FAILS(WSAEnumNetworkEvents(s, NULL, bad), WSAEFAULT);
  GIVES_NULL(WSAGetOverlappedResult(s, bad, &size, FALSE, &size), WSAEFAULT);
  GIVES_NULL(AcceptEx(listener(A), tcp(A), scratch, 0, 32, 32, &size, bad), WSAEFAULT);
}

const struct test_case pointer_cases[] = {
    CASE_THAT(NEEDS_RELAN, bad_pointers_in_controls),
    CASE_THAT(NEEDS_RELAN, bad_pointers_to_addresses),
    CASE_THAT(NEEDS_RELAN, bad_pointers_to_data_lose_none),
    CASE_THAT(NEEDS_RELAN, bad_pointers_in_waits),
    END_OF_CASES,
};
