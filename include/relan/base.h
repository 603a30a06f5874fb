/* Result codes, error text and logging, and the conventions that all of librelan follows.
 *
 * Threads: any thread may call any function at any time, unless its header states otherwise. A native build
 * runs one background thread, which keeps the links (WebSocket connections) alive. A wasm build has no such
 * thread and does its work during the application's calls: see relan_frame() in <relan/thread.h>.
 *
 * Handles are opaque. Using a handle after it was closed returns an error.
 *
 * If a struct starts with a `size` field, set that field to sizeof the struct, also when the library fills
 * the struct in. Zero selects the default for each other field, and a NULL options pointer selects all the
 * defaults.
 */
#ifndef RELAN_BASE_H
#define RELAN_BASE_H

#include <stddef.h>
#include <stdint.h>

#if defined(__GNUC__) && !defined(__wasm__) && !defined(_WIN32)
#define RELAN_API __attribute__((visibility("default")))
#else
#define RELAN_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* Results of the library's functions. Errors are negative. Functions that imitate another API (gasm:net,
 * WinSock, DirectPlay or Activenet) return that API's results instead. */
enum relan_result {
  RELAN_OK = 0,
  RELAN_INVALID = -1,   /* a null pointer, a closed handle or a bad value */
  RELAN_AGAIN = -2,     /* not possible yet: try again later */
  RELAN_TOO_SMALL = -3, /* the buffer is too small */
  RELAN_TOO_LARGE = -4, /* the message is too large */
  RELAN_CLOSED = -5,
  RELAN_TIMEOUT = -6,
  RELAN_STUCK = -7, /* deadlock: nothing could end this wait. See <relan/thread.h> */
  RELAN_NO_MEMORY = -8
};

/* Reasons why a link to a relay failed. The relan_*_failure() functions return these. */
enum relan_failure {
  RELAN_FAILURE_NONE = 0,
  RELAN_FAILURE_UNREACHABLE = 1, /* could not connect. A browser reports no finer reason */
  RELAN_FAILURE_NOT_A_RELAY = 2,
  RELAN_FAILURE_REFUSED = 3, /* the relay refused the client */
  RELAN_FAILURE_BUSY = 4,
  RELAN_FAILURE_UNTRUSTED = 5, /* the relay's TLS certificate is not trusted */
  RELAN_FAILURE_ROOM_FULL = 6,
  RELAN_FAILURE_LOST = 7,        /* the link was open and then broke */
  RELAN_FAILURE_NOT_ALLOWED = 8, /* denied by relan_net_configure()'s allow list, or by the player */
  /* The room is keyed, and the relay is a stock relay or an older relan, which has only plain rooms. The
   * library never joins a plain room instead. */
  RELAN_FAILURE_PLAIN_ONLY = 9,
  /* Only in lockstep: the link could not carry the game's messages, and its queue filled up. */
  RELAN_FAILURE_OVERFLOW = 10,
  /* Only in lockstep: the others went on without the caller, who can join again. */
  RELAN_FAILURE_DROPPED = 11
};

/* Pass this as a timeout in milliseconds to wait indefinitely. */
#define RELAN_FOREVER 0xFFFFFFFFu

/* Returns the library's version, such as "1.2.3". The library owns the string. */
RELAN_API const char* relan_version(void);

/* Returns a description of this thread's last failed call, with advice on what to do. The library owns the
 * text, which is valid until the thread's next call. For the WinSock calls, use WSAGetLastError(). */
RELAN_API const char* relan_error(void);

/* Sets the callback that receives the library's trace and its messages for the player, one line per call and
 * without a newline. The callback may run on any thread, but never on two at once. It must not block or call
 * the library. NULL restores the default: standard error, or gasm.log in wasm. */
RELAN_API void relan_set_log(void (*log)(void* user, const char* line), void* user);

#ifdef __cplusplus
}
#endif

#endif
