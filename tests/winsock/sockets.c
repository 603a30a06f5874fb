/* Socket helpers that many cases share. */
#include "harness.h"

char scratch[SCRATCH_SIZE];

/* A check for helpers that return a value, and so cannot return early as EXPECT does. */
#define MUST(call) (void)(has_failed() || check_equal(HERE(#call), (call), 0))

static SOCKET made(SOCKET s) {
  MUST(s == INVALID_SOCKET ? SOCKET_ERROR : 0);
  return keep(s);
}

SOCKET udp(enum machine machine) {
  on(machine);
  return made(socket(AF_INET, SOCK_DGRAM, IPPROTO_UDP));
}

SOCKET tcp(enum machine machine) {
  on(machine);
  return made(socket(AF_INET, SOCK_STREAM, IPPROTO_TCP));
}

SOCKET udp_at(enum machine machine, u_long address) {
  const SOCKET s = udp(machine);
  MUST(bind_to(s, address, 0));
  return s;
}

SOCKET tcp_at(enum machine machine, u_long address) {
  const SOCKET s = tcp(machine);
  MUST(bind_to(s, address, 0));
  return s;
}

SOCKET listener(enum machine machine) {
  const SOCKET s = tcp_at(machine, ANY);
  MUST(listen(s, SOMAXCONN));
  return s;
}

SOCKET accepted(SOCKET listening) {
  MUST(wait_for(listening, READABLE) != READABLE);
  return has_failed() ? INVALID_SOCKET : made(accept(listening, NULL, NULL));
}

int accept_one(SOCKET s) {
  const SOCKET client = accept(s, NULL, NULL);
  return client == INVALID_SOCKET ? SOCKET_ERROR : closesocket(client);
}

struct pair connection(void) {
  const SOCKET listening = listener(B);
  struct pair pair;
  pair.client = tcp(A);
  MUST(connect_to(pair.client, address_of(B), port_of(listening)));
  pair.server = accepted(listening);
  return pair;
}

SOCKET stale_socket(void) {
  const SOCKET s = udp(A);
  MUST(close_now(s));
  return s;
}

SOCKADDR_IN endpoint(u_long address, int port) {
  SOCKADDR_IN name;
  memset(&name, 0, sizeof name);
  name.sin_family = AF_INET;
  name.sin_addr.s_addr = address;
  name.sin_port = htons((u_short)port);
  return name;
}

int bind_to(SOCKET s, u_long address, int port) {
  SOCKADDR_IN name = endpoint(address, port);
  return bind(s, NAME(name));
}

int connect_to(SOCKET s, u_long address, int port) {
  SOCKADDR_IN name = endpoint(address, port);
  return connect(s, NAME(name));
}

static SOCKADDR_IN name_of(SOCKET s) {
  SOCKADDR_IN name = endpoint(ANY, 0);
  int size = sizeof name;
  MUST(getsockname(s, (SOCKADDR*)&name, &size));
  return name;
}

int port_of(SOCKET s) { return ntohs(name_of(s).sin_port); }
u_long local_address(SOCKET s) { return name_of(s).sin_addr.s_addr; }

int set_option(SOCKET s, int level, int name, int value) {
  return setsockopt(s, level, name, (const char*)&value, sizeof value);
}

int option(SOCKET s, int level, int name) {
  int value = 0; /* for some options, Windows writes a single byte */
  int size = sizeof value;
  return getsockopt(s, level, name, (char*)&value, &size) == 0 ? value : SOCKET_ERROR;
}

int set_linger(SOCKET s, int enabled, int seconds) {
  const LINGER value = {(u_short)enabled, (u_short)seconds};
  return setsockopt(s, SOL_SOCKET, SO_LINGER, (const char*)&value, sizeof value);
}

int set_nonblocking(SOCKET s, int enabled) {
  u_long value = (u_long)enabled;
  return ioctlsocket(s, FIONBIO, &value);
}

int reset_now(SOCKET s) { return set_linger(s, 1, 0) == 0 ? close_now(s) : SOCKET_ERROR; }

int sets_within(SOCKET s, int sets, int ms) {
  struct timeval limit = {ms / 1000, ms % 1000 * 1000};
  fd_set lists[3];
  fd_set* asked[3];
  int found = 0;
  for (int i = 0; i < 3; ++i) {
    FD_ZERO(&lists[i]);
    FD_SET(s, &lists[i]);
    asked[i] = sets & (1 << i) ? &lists[i] : NULL;
  }
  if (select(0, asked[0], asked[1], asked[2], &limit) == SOCKET_ERROR) return SOCKET_ERROR;
  for (int i = 0; i < 3; ++i) {
    if (asked[i] && FD_ISSET(s, asked[i])) found |= 1 << i;
  }
  return found;
}

int sets_now(SOCKET s) { return sets_within(s, ANY_SET, 0); }
int wait_for(SOCKET s, int sets) { return sets_within(s, sets, PATIENCE_MS); }

/* Returns 0 for a complete send, and the count plus 1 for a short send. */
static int taken(int sent, const char* text) {
  if (sent == SOCKET_ERROR) return SOCKET_ERROR;
  return sent == (int)strlen(text) ? 0 : sent + 1;
}

int send_text(SOCKET s, const char* text) { return taken(send(s, text, (int)strlen(text), 0), text); }

int send_text_to(SOCKET s, const char* text, u_long address, int port) {
  SOCKADDR_IN to = endpoint(address, port);
  return taken(sendto(s, text, (int)strlen(text), 0, NAME(to)), text);
}

int receive(SOCKET s, int capacity, int flags) {
  memset(scratch, 0, (size_t)capacity + 1);
  return wait_for(s, READABLE) == 0 ? GAVE_UP : recv(s, scratch, capacity, flags);
}

int receive_from(SOCKET s, SOCKADDR_IN* from) {
  int size = sizeof *from;
  memset(scratch, 0, sizeof scratch);
  memset(from, 0, sizeof *from);
  if (wait_for(s, READABLE) == 0) return GAVE_UP;
  return recvfrom(s, scratch, SCRATCH_SIZE - 1, 0, (SOCKADDR*)from, &size);
}

int receive_at_once(SOCKET s) {
  MUST(set_option(s, SOL_SOCKET, SO_RCVTIMEO, 500));
  return recv(s, scratch, 10, 0);
}

static const char* text_for(int result) {
  if (result == SOCKET_ERROR) snprintf(scratch, sizeof scratch, "(error %d)", WSAGetLastError());
  if (result == GAVE_UP) return "(nothing in time)";
  return result == 0 ? "(no bytes)" : scratch;
}

const char* next_text(SOCKET s) { return text_for(receive(s, 1000, 0)); }

const char* stream_text(SOCKET s, int size) {
  memset(scratch, 0, (size_t)size + 1);
  for (int have = 0; have < size;) {
    const int result = wait_for(s, READABLE) == 0 ? GAVE_UP : recv(s, scratch + have, size - have, 0);
    if (result <= 0) return text_for(result);
    have += result;
  }
  return scratch;
}

int bytes_waiting(SOCKET s) {
  u_long count = 0xBAD;
  return ioctlsocket(s, FIONREAD, &count) == 0 ? (int)count : SOCKET_ERROR;
}

int wait_for_bytes(SOCKET s, int least) {
  for (int ms = 0; ms < PATIENCE_MS && bytes_waiting(s) < least; ms += 5) Sleep(5);
  return bytes_waiting(s);
}

static char pattern_at(int offset) {
  const unsigned mixed = (unsigned)offset * 2654435761u;
  return (char)((mixed >> 24) ^ (mixed >> 11));
}

void write_pattern(char* to, int offset, int size) {
  for (int i = 0; i < size; ++i) to[i] = pattern_at(offset + i);
}

int is_pattern(const char* data, int offset, int size) {
  for (int i = 0; i < size; ++i) {
    if (data[i] != pattern_at(offset + i)) return 0;
  }
  return 1;
}

int receive_pattern(SOCKET s, int size) {
  int have = 0;
  while (have < size) {
    const int count = receive(s, size - have < 65536 ? size - have : 65536, 0);
    if (count <= 0 || !is_pattern(scratch, have, count)) break;
    have += count;
  }
  return have;
}

int fill(SOCKET s) {
  enum { PIECE = 16384, MORE_THAN_ANY_BUFFER = 64 << 20 };
  int total = 0;
  WSASetLastError(0);
  while (total < MORE_THAN_ANY_BUFFER) {
    write_pattern(scratch, total, PIECE);
    const int count = send(s, scratch, PIECE, 0);
    if (count <= 0) break;
    total += count;
  }
  return total;
}
