/* What cases are written with. Addresses are in network order, and ports in host order.
 *
 * A case starts on A, after WSAStartup() on both machines. Its first failure is the one reported: a check
 * that fails returns from its function, and so does every later check. Only the case's own thread may check.
 */
#ifndef RELAN_TESTS_WINSOCK_HARNESS_H
#define RELAN_TESTS_WINSOCK_HARNESS_H

#include <stdio.h>
#include <string.h>
#include <winsock2.h>
#include <ws2tcpip.h>

#include "table.h"

/* Cases */

enum { NO_STARTUP = 0x100 }; /* among a case's needs: WSAStartup() is left to it */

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

/* The call gives SOCKET_ERROR, INVALID_SOCKET or NULL, and sets the last error. Two errors are allowed only
 * where Windows' versions, or its manual and its practice, differ. */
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
u_long absent_address(void); /* on the LAN, and nobody's */
void find_addresses(void);   /* again, after an outage */
void unplug(enum machine machine, int ms);

/* What is kept is closed when the case ends. */

SOCKET keep(SOCKET s);
int close_now(SOCKET s);
WSAEVENT new_event(void);

/* Calls on other threads */

enum {
  PATIENCE_MS = 10000, /* only a fault waits this long */
  GAVE_UP = -2,        /* the result of what did */
  MINUTE_MS = 60000
};

struct call;
/* Returns when `run` has had `head_start_ms` in which to block. Nothing tells us that it has. */
struct call* begin_call(int (*run)(SOCKET s), SOCKET s, int head_start_ms);
/* Waits for it, and makes its last error ours. */
int result_of(struct call* call);

/* Sockets. What takes a machine also does on() it. */

#define NAME(address) (SOCKADDR*)&(address), (int)sizeof(address)

struct pair {
  SOCKET client; /* on A */
  SOCKET server; /* on B */
};

SOCKET udp(enum machine machine);
SOCKET tcp(enum machine machine);
SOCKET udp_at(enum machine machine, u_long address); /* bound, to any free port */
SOCKET tcp_at(enum machine machine, u_long address);
SOCKET listener(enum machine machine);
SOCKET accepted(SOCKET listening);
int accept_one(SOCKET s); /* and closes it. For begin_call() */
struct pair connection(void);
SOCKET stale_socket(void); /* one that was closed, good until the next is made */

SOCKADDR_IN endpoint(u_long address, int port);
int bind_to(SOCKET s, u_long address, int port);
int connect_to(SOCKET s, u_long address, int port);
int port_of(SOCKET s);
u_long local_address(SOCKET s);

int set_option(SOCKET s, int level, int name, int value);
int option(SOCKET s, int level, int name); /* its value, or SOCKET_ERROR */
int set_linger(SOCKET s, int enabled, int seconds);
int set_nonblocking(SOCKET s, int enabled);
int reset_now(SOCKET s); /* an abortive close */

/* Waiting. These give the select() sets that the socket is in. */

enum { READABLE = 1, WRITABLE = 2, EXCEPTION = 4, ANY_SET = 7 };

int sets_within(SOCKET s, int sets, int ms);
int sets_now(SOCKET s);
int wait_for(SOCKET s, int sets);

/* Data. Those that receive wait first, so a lost packet fails its case and does not hang the table. */

enum { MAX_DATAGRAM = 65507, SCRATCH_SIZE = 70000 };
extern char scratch[SCRATCH_SIZE]; /* for the case's own thread */

int send_text(SOCKET s, const char* text); /* these two give 0 if all of it was taken */
int send_text_to(SOCKET s, const char* text, u_long address, int port);
int receive(SOCKET s, int capacity, int flags); /* into scratch, with a NUL after it */
int receive_from(SOCKET s, SOCKADDR_IN* from);  /* likewise */
int receive_at_once(SOCKET s);                  /* for one that must not block: it times out if it does */
const char* next_text(SOCKET s);                /* of one recv(), or what happened, in brackets */
const char* stream_text(SOCKET s, int size);    /* of as many as that size takes */
int bytes_waiting(SOCKET s);                    /* FIONREAD */
int wait_for_bytes(SOCKET s, int least);        /* gives FIONREAD */

/* The pattern is an endless run of bytes in which any loss, repeat or swap shows. */

void write_pattern(char* to, int offset, int size);
int is_pattern(const char* data, int offset, int size);
int receive_pattern(SOCKET s, int size); /* gives how much came right, before the end or an error */
/* Sends it on a non-blocking socket until that fails, with the last error kept. Gives the bytes taken. */
int fill(SOCKET s);

#endif
