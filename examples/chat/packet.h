/* The chat's packets. Each is one datagram, or all that one connection carries:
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
  MAX_PROBES = 8,      /* a peer that answers none of them gets its lines by connection */
  SILENCE_MS = 30000,  /* a peer that says nothing for so long has gone */
  STREAM_MS = 2000     /* for a connection to carry its packet */
};

enum {
  PACKET_HELLO = 'H',  /* broadcast: I am here */
  PACKET_PROBE = 'P',  /* do my datagrams reach you? */
  PACKET_ANSWER = 'A', /* they do */
  PACKET_LINE = 'L',
  PACKET_BYE = 'B' /* broadcast */
};

/* The id is how a sender knows its own broadcasts when they come back. */
typedef struct {
  char id[ID_SIZE];
  char name[MAX_NAME + 1];
} Sender;

typedef struct {
  int type;
  Sender sender;
  char text[MAX_TEXT + 1];
} Packet;

/* The id is made of the name, the machine's name and any number that varies. */
void sender_init(Sender* sender, const char* name, const char* machine, unsigned long salt);

/* Fills `bytes`, which has room for MAX_PACKET, and gives the size. Text that is too long is cut. */
int packet_write(char* bytes, int type, const Sender* sender, const char* text);

/* Gives 0 if the bytes are no packet. The name and the text come out safe to print. */
int packet_read(Packet* packet, const char* bytes, int size);

/* Copies up to `size` bytes of text, with '?' for whatever is not printable UTF-8, and adds a zero. */
void copy_printable(char* to, const char* from, size_t size);

#endif
