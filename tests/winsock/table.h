/* One table of WinSock cases, with Windows' results, and what a platform gives it to run on.
 *
 * It broadcasts, and sends to an unused address of its LAN. On real sockets, run it in a network namespace
 * that has loopback, one adapter on a /24, no route out and no DNS, and that allows ping sockets.
 */
#ifndef RELAN_TESTS_WINSOCK_TABLE_H
#define RELAN_TESTS_WINSOCK_TABLE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Without NEEDS_TWO_MACHINES, A and B may be the same one. */
enum machine { A, B };

enum {
  NEEDS_TWO_MACHINES = 1,
  NEEDS_IPX = 2,
  NEEDS_FAKE_CLOCK = 4, /* it waits for minutes */
  NEEDS_OUTAGES = 8,
  NEEDS_RELAN = 16 /* its DLL */
};

struct platform {
  unsigned offers;                              /* the needs that it meets */
  void (*use)(enum machine machine);            /* for this thread, and those that it creates */
  void (*unplug)(enum machine machine, int ms); /* only for NEEDS_OUTAGES. It returns at once */
};

/* Runs the cases whose names contain `filter`, or all for NULL. Gives 1 if one failed or none matched. */
int run_cases(const struct platform* chosen, const char* filter);

/* The same on librelan. `mode` is "sim", "real", or "relay" with a room's `url`. Gives 2 if it cannot start.
 */
int run_table(const char* mode, const char* url, const char* filter);

#ifdef __cplusplus
}
#endif

#endif
