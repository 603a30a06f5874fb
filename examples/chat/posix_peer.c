/* The chat's UDP and TCP protocol on plain POSIX sockets, in one thread. This program represents an
 * unmodified Linux game: `relan join INVITE -- posix_peer NAME` runs it in a room. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */

#include <netinet/in.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

#include "packet.h"

typedef struct {
  in_addr_t host;
  char name[MAX_NAME + 1];
  int answered;
  int probes;
  long long heard;
} Peer;

static Sender self;
static int udp;
static int listener;
static Peer peers[MAX_PEERS];
static int peer_count;

static long long now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* Peers */

static Peer* find(in_addr_t host) {
  for (int i = 0; i < peer_count; i++) {
    if (peers[i].host == host) return &peers[i];
  }
  return NULL;
}

static void forget(Peer* peer) {
  printf("* %s left\n", peer->name);
  *peer = peers[--peer_count];
}

static void heard(in_addr_t host, const Sender* sender) {
  Peer* peer = find(host);
  if (peer != NULL && strcmp(peer->name, sender->name) != 0) {
    forget(peer); /* another peer now has this address */
    peer = NULL;
  }
  if (peer == NULL) {
    if (peer_count == MAX_PEERS) return;
    peer = &peers[peer_count++];
    *peer = (Peer){.host = host};
    memcpy(peer->name, sender->name, sizeof peer->name);
    printf("* %s joined\n", peer->name);
  }
  peer->heard = now_ms();
}

static int is_being_probed(const Peer* peer) { return !peer->answered && peer->probes <= MAX_PROBES; }

static int anyone_is_being_probed(void) {
  for (int i = 0; i < peer_count; i++) {
    if (is_being_probed(&peers[i])) return 1;
  }
  return 0;
}

/* Sockets */

static struct sockaddr_in chat_address(in_addr_t host) {
  return (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(CHAT_PORT), .sin_addr = {host}};
}

static int open_socket(int type, int option) {
  const struct sockaddr_in address = chat_address(htonl(INADDR_ANY));
  const int yes = 1;
  const int s = socket(AF_INET, type, 0);
  if (s < 0 || setsockopt(s, SOL_SOCKET, option, &yes, sizeof yes) != 0 ||
      bind(s, (const struct sockaddr*)&address, sizeof address) != 0 ||
      (type == SOCK_STREAM && listen(s, SOMAXCONN) != 0)) {
    perror("! cannot open the chat's port");
    exit(1);
  }
  return s;
}

static int becomes_readable(int s, long long ms) {
  struct pollfd wait = {.fd = s, .events = POLLIN};
  return ms > 0 && poll(&wait, 1, (int)ms) > 0;
}

static int send_udp(in_addr_t host, int type, const char* text) {
  const struct sockaddr_in to = chat_address(host);
  char bytes[MAX_PACKET];
  const int size = packet_write(bytes, type, &self, text);
  return sendto(udp, bytes, (size_t)size, 0, (const struct sockaddr*)&to, sizeof to) == size;
}

static int send_tcp(in_addr_t host, const char* text) {
  const struct sockaddr_in to = chat_address(host);
  const struct timeval patience = {.tv_sec = STREAM_MS / 1000};
  char bytes[MAX_PACKET];
  const int size = packet_write(bytes, PACKET_LINE, &self, text);
  const int s = socket(AF_INET, SOCK_STREAM, 0);
  if (s < 0) return 0;

  setsockopt(s, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience); /* also limits connect() */
  const int sent = connect(s, (const struct sockaddr*)&to, sizeof to) == 0 &&
                   send(s, bytes, (size_t)size, MSG_NOSIGNAL) == size;
  if (sent) {
    /* The peer closes the connection after printing the line. Wait for that, or a goodbye could overtake the
     * line. */
    shutdown(s, SHUT_WR);
    becomes_readable(s, STREAM_MS);
  }
  close(s);
  return sent;
}

/* Events */

static void receive(const char* bytes, ssize_t size, in_addr_t host, const char* transport) {
  Packet packet;
  if (!packet_read(&packet, bytes, (int)size) || memcmp(packet.sender.id, self.id, ID_SIZE) == 0) return;

  Peer* known = find(host);
  if (packet.type == PACKET_ANSWER && known != NULL) known->answered = 1;
  if (packet.type == PACKET_BYE && known != NULL) forget(known);
  if (packet.type == PACKET_HELLO || packet.type == PACKET_PROBE || packet.type == PACKET_LINE) {
    heard(host, &packet.sender);
  }
  if (packet.type == PACKET_PROBE) send_udp(host, PACKET_ANSWER, "");
  if (packet.type == PACKET_LINE) printf("[%s] %s: %s\n", transport, packet.sender.name, packet.text);
}

static void on_datagram(void) {
  char bytes[MAX_PACKET + 1];
  struct sockaddr_in from = {0};
  socklen_t from_size = sizeof from;
  const ssize_t size = recvfrom(udp, bytes, sizeof bytes, 0, (struct sockaddr*)&from, &from_size);
  receive(bytes, size, from.sin_addr.s_addr, "udp");
}

static void on_connection(void) {
  char bytes[MAX_PACKET + 1];
  struct sockaddr_in from;
  socklen_t from_size = sizeof from;
  const int s = accept(listener, (struct sockaddr*)&from, &from_size);
  if (s < 0) return;

  const long long deadline = now_ms() + STREAM_MS;
  for (size_t size = 0; size < sizeof bytes && becomes_readable(s, deadline - now_ms());) {
    const ssize_t got = recv(s, bytes + size, sizeof bytes - size, 0);
    if (got == 0) receive(bytes, (ssize_t)size, from.sin_addr.s_addr, "tcp");
    if (got <= 0) break;
    size += (size_t)got;
  }
  close(s);
}

static void on_tick(void) {
  static unsigned tick;
  if (tick++ % TICKS_PER_HELLO == 0) send_udp(htonl(INADDR_BROADCAST), PACKET_HELLO, "");
  for (int i = peer_count - 1; i >= 0; i--) {
    Peer* peer = &peers[i];
    if (is_being_probed(peer) && peer->probes++ < MAX_PROBES) send_udp(peer->host, PACKET_PROBE, "");
    if (now_ms() - peer->heard > SILENCE_MS) forget(peer);
  }
}

static void say(const char* text) {
  for (int i = 0; i < peer_count; i++) {
    const Peer* peer = &peers[i];
    const int sent = peer->answered ? send_udp(peer->host, PACKET_LINE, text) : send_tcp(peer->host, text);
    if (!sent) printf("! %s did not get that\n", peer->name);
  }
}

/* Returns 0 at the end of input. Reads one byte at a time, because poll() does not see data in stdio's
 * buffer. */
static int on_input(void) {
  static char line[MAX_TEXT + 1];
  static size_t length;
  char c = '\n';
  const int more = read(STDIN_FILENO, &c, 1) == 1;
  if (c != '\n' && c != '\r') line[length++] = c;
  if (length > 0 && (c == '\n' || length == MAX_TEXT)) {
    line[length] = '\0';
    length = 0;
    say(line);
  }
  return more;
}

int main(int argc, char** argv) {
  if (argc != 2 || argv[1][0] == '-') {
    fputs("Usage: posix_peer NAME\n", stderr);
    return 2;
  }
  char machine[256] = "";
  gethostname(machine, sizeof machine - 1);
  sender_init(&self, argv[1], machine, (unsigned long)now_ms());
  udp = open_socket(SOCK_DGRAM, SO_BROADCAST);
  listener = open_socket(SOCK_STREAM, SO_REUSEADDR);
  setvbuf(stdout, NULL, _IOLBF, 0);
  printf("* you are %s, on udp\n", self.name);

  for (long long next_tick = 0;;) {
    const long long now = now_ms();
    if (now >= next_tick) {
      on_tick();
      next_tick = now + TICK_MS;
    }
    /* Do not read input until the route to every peer is known. */
    struct pollfd waits[] = {{.fd = udp, .events = POLLIN},
                             {.fd = listener, .events = POLLIN},
                             {.fd = anyone_is_being_probed() ? -1 : STDIN_FILENO, .events = POLLIN}};
    if (poll(waits, 3, (int)(next_tick - now)) <= 0) continue;
    if (waits[2].revents != 0 && !on_input()) break;
    if (waits[0].revents != 0) on_datagram();
    if (waits[1].revents != 0) on_connection();
  }
  send_udp(htonl(INADDR_BROADCAST), PACKET_BYE, "");
  return 0;
}
