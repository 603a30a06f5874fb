/* Encodes and parses the chat's packets. A packet is one datagram, or the whole contents of one connection.
 * Sizes are in bytes:
 *
 *   "CHAT", the type (1), the sender's id (4), its name (32, padded with zeros), a line's text (up to 400)
 */
#ifndef PACKET_H
#define PACKET_H

#include <stddef.h>

enum {
  CHAT_PORT = 7345, /* for UDP and for TCP */

  ID_SIZE = 4,
  MAX_NAME = 32,
  MAX_TEXT = 400,
  MAX_PACKET = 4 + 1 + ID_SIZE + MAX_NAME + MAX_TEXT,

  MAX_PEERS = 32,
  TICK_MS = 250,       /* between probes */
  TICKS_PER_HELLO = 4, /* so once a second */
  MAX_PROBES = 8,      /* a peer that answers no probe gets its lines over TCP or SPX */
  SILENCE_MS = 30000,  /* a peer that is silent for this long has left */
  STREAM_MS = 2000     /* timeout for sending a packet over a connection */
};

enum {
  PACKET_HELLO = 'H',  /* broadcast: announces the sender */
  PACKET_PROBE = 'P',  /* tests whether unicast datagrams reach a peer */
  PACKET_ANSWER = 'A', /* the reply to a probe */
  PACKET_LINE = 'L',
  PACKET_BYE = 'B' /* broadcast */
};

/* A sender uses the id to recognize its own broadcasts. */
typedef struct {
  char id[ID_SIZE];
  char name[MAX_NAME + 1];
} Sender;

typedef struct {
  int type;
  Sender sender;
  char text[MAX_TEXT + 1];
} Packet;

/* Initializes `sender`. The id is derived from the name, the machine's name and `salt`, which is any number
 * that varies. */
void sender_init(Sender* sender, const char* name, const char* machine, unsigned long salt);

/* Writes a packet to `bytes`, which must hold MAX_PACKET, and returns its size. Long text is truncated. */
int packet_write(char* bytes, int type, const Sender* sender, const char* text);

/* Parses a packet, and returns 0 if it is malformed. The resulting name and text are safe to print. */
int packet_read(Packet* packet, const char* bytes, int size);

/* Copies up to `size` bytes, replaces anything that is not printable UTF-8 with '?', and appends a NUL. */
void copy_printable(char* to, const char* from, size_t size);

#endif
