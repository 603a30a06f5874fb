/* Interface between the table of WinSock cases, which expect Windows' results, and a platform that runs it.
 *
 * The cases broadcast, and send to an unused LAN address. On real sockets, run them in a network namespace
 * that has loopback, one adapter on a /24, no route out and no DNS, and that allows ping sockets. */
#ifndef RELAN_TESTS_WINSOCK_TABLE_H
#define RELAN_TESTS_WINSOCK_TABLE_H

#ifdef __cplusplus
extern "C" {
#endif

/* Without NEEDS_TWO_MACHINES, A and B may be the same machine. */
enum machine { A, B };

enum {
  NEEDS_TWO_MACHINES = 1,
  NEEDS_IPX = 2,
  NEEDS_FAKE_CLOCK = 4, /* the case waits for minutes */
  NEEDS_OUTAGES = 8,
  NEEDS_RELAN = 16, /* relan's Windows DLL */
  NEEDS_IPV6 = 32,  /* on loopback */
  NEEDS_ROOM = 64   /* the LAN is a room, with its link-local IPv6 addresses */
};

struct platform {
  unsigned offers;                              /* the NEEDS_ flags that the platform meets */
  void (*use)(enum machine machine);            /* applies to this thread and threads that it creates */
  void (*unplug)(enum machine machine, int ms); /* only for NEEDS_OUTAGES. Returns at once */
};

/* Runs the cases whose names contain `filter`, or all for NULL. Returns 1 if a case failed or none
 * matched. */
int run_cases(const struct platform* chosen, const char* filter);

/* Like run_cases(), on librelan. `mode` is "sim", "real", or "relay" with a room's `url`. Returns 2 if it
 * cannot start. */
int run_table(const char* mode, const char* url, const char* filter);

#ifdef __cplusplus
}
#endif

#endif
