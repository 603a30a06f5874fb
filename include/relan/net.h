/* A non-blocking WebSocket client that sends and receives whole messages. Its states and return values are
 * those of gasm:net, the network interface of the gasm wasm runtime.
 *
 * Threads: any thread may call at any time. No call blocks.
 */
#ifndef RELAN_NET_H
#define RELAN_NET_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
  RELAN_NET_MAX_CONNECTIONS = 16, /* a finished connection counts until relan_net_close() */
  /* Messages queued in each direction. When the receive queue is full, the library stops reading, so no
   * message is lost. */
  RELAN_NET_MAX_QUEUED = 4096,
  /* The largest message, and also the capacity of each queue in bytes. A longer message from the server ends
   * the connection. */
  RELAN_NET_MAX_MESSAGE = 16 * 1024 * 1024
};

enum relan_net_state {
  RELAN_NET_CONNECTING = 0,
  RELAN_NET_OPEN = 1,
  RELAN_NET_CLOSED = 2, /* closed by a Close frame, or by relan_net_close() */
  RELAN_NET_ERROR = 3   /* failed, or the handle is one that relan_net_open() never returned */
};

/* Starts connecting, and returns a handle that the caller releases with relan_net_close(). Handles count up
 * from 1 and are never reused. Returns -1 if the URL does not start with ws:// or wss://, its host name is
 * not allowed, or 16 handles are in use. */
RELAN_API int32_t relan_net_open(const char* url);

/* Returns the connection's state, an enum relan_net_state. */
RELAN_API int32_t relan_net_state(int32_t connection);

/* Queues a copy of the message and returns 0. Returns -1 if the connection is not open, `size` is 0 or the
 * queue is full. */
RELAN_API int32_t relan_net_send(int32_t connection, const void* data, size_t size);

/* Copies the next message to `buffer` and returns its size. Returns 0 if no message is waiting, and -1 if no
 * more will arrive. A message longer than `capacity` is not copied and stays first in the queue, but its size
 * is still returned. */
RELAN_API int32_t relan_net_recv(int32_t connection, void* buffer, size_t capacity);

/* Sends the queued messages, then closes the connection. Closing twice is harmless. */
RELAN_API void relan_net_close(int32_t connection);

/* Returns the relan_failure of the connection. Unless `text` is NULL, also writes an explanation there,
 * truncated to `capacity`. */
RELAN_API int relan_net_failure(int32_t connection, char* text, size_t capacity);

enum relan_consent { RELAN_DENY = 0, RELAN_ALLOW = 1, RELAN_ASKING = 2 };

typedef struct relan_net_options {
  uint32_t size;
  /* Comma-separated host names that need no consent: "example.org, *.example.net, [::1]". They are matched as
   * text, without the port. If neither `allow` nor `consent` is set, every host name is allowed. */
  const char* allow;
  /* Called once for each host name that is not in `allow`, and returns a relan_consent. The callback runs on
   * the thread that opens the connection and may call the library. After RELAN_ASKING, the connection stays
   * in the connecting state until relan_net_answer() is called. */
  int (*consent)(void* user, const char* host);
  void* user;
  /* A PEM file of certificates to trust for wss://, instead of the system's store or SSL_CERT_FILE. Not
   * available in wasm. */
  const char* ca_file;
  /* If nonzero, all traffic passes the relay, so that the other members do not learn this machine's
   * addresses. The relay still does. Set it before joining a room: it does not close a room's direct paths. A
   * player's RELAN_NO_DIRECT=1 has the same effect, and the application cannot override that. */
  int32_t no_direct;
} relan_net_options;

/* Applies the options to all later connections, including those of rooms and WinSock hosts, and forgets
 * earlier consent answers. Returns a relan_result. */
RELAN_API int relan_net_configure(const relan_net_options* options);

/* Records whether the player allows connections to `host`. Call it after the consent callback returned
 * RELAN_ASKING, or to restore an answer that the application has stored. Returns a relan_result. */
RELAN_API int relan_net_answer(const char* host, int allowed);

#ifdef __cplusplus
}
#endif

#endif
