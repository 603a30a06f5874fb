/* A pipe of whole messages to a WebSocket server, with the states and return values of gasm:net.
 *
 * Threads: any thread, at any time. No call blocks.
 */
#ifndef RELAN_NET_H
#define RELAN_NET_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  RELAN_NET_MAX_CONNECTIONS = 16, /* a dead one counts until it is closed */
  /* In each direction. A full queue of received messages stops the reading, and loses none. */
  RELAN_NET_MAX_QUEUED = 4096,
  /* Also the most bytes that either queue takes. A longer message from the server ends the link. */
  RELAN_NET_MAX_MESSAGE = 16 * 1024 * 1024
};

enum relan_net_state {
  RELAN_NET_CONNECTING = 0,
  RELAN_NET_OPEN = 1,
  RELAN_NET_CLOSED = 2, /* by a Close frame, or by relan_net_close() */
  RELAN_NET_ERROR = 3   /* also for a handle that was never given */
};

/* Gives a handle, from 1 up and never reused. It gives -1 if the URL does not start with ws:// or wss://,
 * the host is not allowed, or 16 handles are held. */
RELAN_API int32_t relan_net_open(const char* url);

RELAN_API int32_t relan_net_state(int32_t connection);

/* Gives 0 if the message was queued, and -1 if the link is not open, `size` is 0 or the queue is full. */
RELAN_API int32_t relan_net_send(int32_t connection, const void* data, size_t size);

/* Gives the next message's size, 0 if there is none, and -1 if there will be none. A message that is longer
 * than `capacity` is not copied, and stays first. */
RELAN_API int32_t relan_net_recv(int32_t connection, void* buffer, size_t capacity);

/* Sends what is queued, then closes. Repeating it is harmless. */
RELAN_API void relan_net_close(int32_t connection);

/* Gives a relan_failure, and writes a sentence about it to `text`, cut to fit. `text` may be NULL. */
RELAN_API int relan_net_failure(int32_t connection, char* text, size_t capacity);

enum relan_consent { RELAN_DENY = 0, RELAN_ALLOW = 1, RELAN_ASKING = 2 };

typedef struct relan_net_options {
  uint32_t size;
  /* Hosts that need no consent, with commas between: "example.org, *.example.net, [::1]". They are matched
   * as text, with no port. With neither this nor `consent`, every host is allowed. */
  const char* allow;
  /* Is asked once about each other host, on the thread that opens the link, and may call the library. It
   * gives a relan_consent. After RELAN_ASKING the link stays connecting until relan_net_answer(). */
  int (*consent)(void* user, const char* host);
  void* user;
  /* A PEM file to trust for wss://, in place of the system's store or SSL_CERT_FILE. Not in wasm. */
  const char* ca_file;
} relan_net_options;

/* Holds for the links that are made from now on, those of rooms and hosts too. It forgets earlier answers.
 * Gives a relan_result. */
RELAN_API int relan_net_configure(const relan_net_options* options);

/* Gives the player's answer about a host: a late one, or one that the port has stored. */
RELAN_API int relan_net_answer(const char* host, int allowed);

#ifdef __cplusplus
}
#endif

#endif
