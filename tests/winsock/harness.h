/* Checks and helpers for the WinSock cases. Addresses are in network order, and ports in host order.
 *
 * A case starts on machine A, after WSAStartup() on both machines. Only its first failure is reported: a
 * failed check returns from its function, as does every later check. Only the case's own thread may run
 * checks. */
#ifndef RELAN_TESTS_WINSOCK_HARNESS_H
#define RELAN_TESTS_WINSOCK_HARNESS_H

#include <stdio.h>
#include <string.h>
#include <winsock2.h>
#include <ws2tcpip.h>

#include "table.h"

/* Cases */

enum { NO_STARTUP = 0x100 }; /* a `needs` flag: the case calls WSAStartup() itself */

struct test_case {
  const char* name;
  void (*run)(void);
  unsigned needs;
};

// clang-format off
#define CASE(name) {#name, name, 0}
#define CASE_THAT(needs, name) {#name, name, needs}
#define END_OF_CASES {NULL, NULL, 0}
// clang-format on

/* Checks */

struct place {
  const char* file;
  int line;
  const char* expression;
};

int has_failed(void);
int check_range(struct place place, long long value, long long least, long long most);
int check_equal(struct place place, long long value, long long expected);
int check_text(struct place place, const char* text, const char* expected);
int check_error(struct place place, int result, int expected, int or_expected);

#define HERE(text) ((struct place){__FILE__, __LINE__, text})
#define OR_RETURN(check)                  \
  do {                                    \
    if (has_failed() || !(check)) return; \
  } while (0)

#define EXPECT(value, expected) \
  OR_RETURN(check_equal(HERE(#value), (long long)(value), (long long)(expected)))
#define EXPECT_TRUE(value) OR_RETURN(check_equal(HERE(#value), (value) != 0, 1))
#define EXPECT_RANGE(value, least, most) OR_RETURN(check_range(HERE(#value), (long long)(value), least, most))
#define EXPECT_TEXT(text, expected) OR_RETURN(check_text(HERE(#text), text, expected))
#define OK(call) OR_RETURN(check_equal(HERE(#call), (call), 0))

/* Expects the call to return SOCKET_ERROR, INVALID_SOCKET or NULL, and to set the last error. Allow two
 * errors only where Windows versions differ, or where Windows differs from its documentation. */
#define FAILS(call, error) \
  OR_RETURN((WSASetLastError(0), check_error(HERE(#call), (int)(call), error, error)))
#define FAILS_EITHER(call, one, other) \
  OR_RETURN((WSASetLastError(0), check_error(HERE(#call), (int)(call), one, other)))
#define GIVES_NULL(call, error) \
  OR_RETURN((WSASetLastError(0), check_error(HERE(#call), (call) ? 0 : SOCKET_ERROR, error, error)))

/* Machines */

#define ANY htonl(INADDR_ANY)
#define LOOPBACK htonl(INADDR_LOOPBACK)
#define EVERYONE htonl(INADDR_BROADCAST)

void on(enum machine machine);
u_long address_of(enum machine machine);
u_long lan_broadcast(void);
u_long absent_address(void); /* an unused address on the LAN */
void find_addresses(void);   /* call again after an outage */
void unplug(enum machine machine, int ms);

/* Sockets passed to keep(), and events from new_event(), are closed when the case ends. */

SOCKET keep(SOCKET s);
int close_now(SOCKET s);
WSAEVENT new_event(void);

/* Calls on other threads */

enum {
  PATIENCE_MS = 10000, /* timeout that only a failing case reaches */
  GAVE_UP = -2,        /* result of a call that timed out */
  MINUTE_MS = 60000
};

struct call;
/* Runs `run` on a new thread, and allows it `head_start_ms` to block. Blocking itself cannot be detected. */
struct call* begin_call(int (*run)(SOCKET s), SOCKET s, int head_start_ms);
/* Waits for the call, returns its result, and copies its last error to this thread. */
int result_of(struct call* call);

/* Sockets. A function that takes a machine also calls on(machine). */

#define NAME(address) (SOCKADDR*)&(address), (int)sizeof(address)

struct pair {
  SOCKET client; /* on A */
  SOCKET server; /* on B */
};

SOCKET udp(enum machine machine);
SOCKET tcp(enum machine machine);
SOCKET udp_at(enum machine machine, u_long address); /* bound to any free port */
SOCKET tcp_at(enum machine machine, u_long address);
SOCKET listener(enum machine machine);
SOCKET accepted(SOCKET listening);
int accept_one(SOCKET s); /* accepts and closes a connection. For begin_call() */
struct pair connection(void);
SOCKET stale_socket(void); /* a closed handle, stale until the next socket is created */

SOCKADDR_IN endpoint(u_long address, int port);
int bind_to(SOCKET s, u_long address, int port);
int connect_to(SOCKET s, u_long address, int port);
int port_of(SOCKET s);
u_long local_address(SOCKET s);

int set_option(SOCKET s, int level, int name, int value);
int option(SOCKET s, int level, int name); /* returns the value, or SOCKET_ERROR */
int set_linger(SOCKET s, int enabled, int seconds);
int set_nonblocking(SOCKET s, int enabled);
int reset_now(SOCKET s); /* an abortive close */

/* Waiting. These return the select() sets that contain the socket. */

enum { READABLE = 1, WRITABLE = 2, EXCEPTION = 4, ANY_SET = 7 };

int sets_within(SOCKET s, int sets, int ms);
int sets_now(SOCKET s);
int wait_for(SOCKET s, int sets);

/* Data. The receive helpers wait with a timeout, so a lost packet fails its case instead of hanging. */

enum { MAX_DATAGRAM = 65507, SCRATCH_SIZE = 70000 };
extern char scratch[SCRATCH_SIZE]; /* for the case's own thread */

int send_text(SOCKET s, const char* text); /* this and the next return 0 if all text was sent */
int send_text_to(SOCKET s, const char* text, u_long address, int port);
int receive(SOCKET s, int capacity, int flags); /* into scratch, NUL-terminated */
int receive_from(SOCKET s, SOCKADDR_IN* from);  /* likewise */
int receive_at_once(SOCKET s);                  /* for a recv() that must not block; times out if it does */
const char* next_text(SOCKET s);                /* text of one recv(), or the failure in brackets */
const char* stream_text(SOCKET s, int size);    /* repeats recv() until `size` bytes have arrived */
int bytes_waiting(SOCKET s);                    /* FIONREAD */
int wait_for_bytes(SOCKET s, int least);        /* returns FIONREAD */

/* The pattern is an endless byte sequence that reveals any loss, duplication or reordering. */

void write_pattern(char* to, int offset, int size);
int is_pattern(const char* data, int offset, int size);
int receive_pattern(SOCKET s, int size); /* returns the count of correct bytes before EOF or an error */
/* Sends the pattern on a non-blocking socket until send() fails. Returns the bytes sent; keeps the last
 * error. */
int fill(SOCKET s);

#endif
