/* What every part of librelan shares.
 *
 * Threads: any thread may call any function of the library at any time, unless a header says otherwise.
 * Natively the library runs one thread of its own, which keeps its links alive. In wasm it has none, and
 * works during the port's calls: see relan_frame() in <relan/thread.h>.
 *
 * Handles are opaque, and one that was closed gives an error. A struct that starts with `size` takes
 * sizeof the struct there. Zero is the default for each of its other fields, and NULL stands for a struct
 * of defaults.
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

/* What a function gives when it fails, unless it follows gasm:net or WinSock. */
enum relan_result {
  RELAN_OK = 0,
  RELAN_INVALID = -1,   /* a null pointer, a stale handle or a bad value */
  RELAN_AGAIN = -2,     /* not now */
  RELAN_TOO_SMALL = -3, /* the buffer is */
  RELAN_TOO_LARGE = -4, /* the message is */
  RELAN_CLOSED = -5,
  RELAN_TIMEOUT = -6,
  RELAN_STUCK = -7, /* nothing could ever end this wait: see <relan/thread.h> */
  RELAN_NO_MEMORY = -8
};

/* Why a link to a relay failed. */
enum relan_failure {
  RELAN_FAILURE_NONE = 0,
  RELAN_FAILURE_UNREACHABLE = 1, /* no connection was made. A browser never says more than this */
  RELAN_FAILURE_NOT_A_RELAY = 2,
  RELAN_FAILURE_REFUSED = 3, /* by the relay */
  RELAN_FAILURE_BUSY = 4,
  RELAN_FAILURE_UNTRUSTED = 5, /* its certificate */
  RELAN_FAILURE_ROOM_FULL = 6,
  RELAN_FAILURE_LOST = 7,       /* after it was open */
  RELAN_FAILURE_NOT_ALLOWED = 8 /* by relan_net_configure()'s list, or by the player */
};

/* A timeout, in milliseconds, that never comes. */
#define RELAN_FOREVER 0xFFFFFFFFu

/* Such as "1.2.3". */
RELAN_API const char* relan_version(void);

/* What went wrong in this thread's last failed call, and what to do about it. The text is valid until the
 * thread's next call. The WinSock calls have WSAGetLastError() instead. */
RELAN_API const char* relan_error(void);

/* Takes the library's messages for the player and its trace, a line at a time and with no line end. It is
 * called on any thread, one at a time, and must neither block nor call the library. NULL restores the
 * default, which is standard error, or gasm.log in wasm. */
RELAN_API void relan_set_log(void (*log)(void* user, const char* line), void* user);

#ifdef __cplusplus
}
#endif

#endif
