/* A relay in memory, on a fake clock and a seeded network, for testing a port's netcode.
 *
 * During a simulation every link leads to that relay, which is the real one without its sockets. The URL's
 * host only names a line to it: ws://alice/lan and ws://bob/lan are two lines to one room. The clock of
 * <relan/thread.h> stands still until every thread waits, and then jumps to the next deadline. So a minute
 * takes no time, and a seed always gives the same run.
 *
 * Threads: one thread begins and ends the simulation. It and those made by relan_thread_create() then take
 * turns, as in wasm. No other thread may call the library meanwhile.
 */
#ifndef RELAN_SIM_H
#define RELAN_SIM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_sim_options {
  uint32_t size;
  uint32_t max_peers; /* in a room, up to 255. 0 is 32 */
  uint64_t seed;
  int32_t stock_relay; /* behave as gasm-relay, with no unicast, classes, member list or resume */
} relan_sim_options;

/* Both close every connection, room and host. They fail with RELAN_AGAIN while a thread or a timer runs. */
RELAN_API int relan_sim_begin(const relan_sim_options* options);
RELAN_API int relan_sim_end(void);

/* What a line is like, in each direction. */
typedef struct relan_sim_line {
  uint32_t size;
  uint32_t delay_ms;
  uint32_t jitter_ms;        /* the most that is added to the delay */
  uint32_t bytes_per_second; /* 0 for no limit */
  uint32_t loss_per_mille;   /* of datagrams: UDP, IPX, echo and RELAN_DATAGRAM. The rest always arrives */
  uint32_t cut_every_ms;     /* the mean time between resets of its connections. 0 for never */
} relan_sim_line;

/* Takes effect at once. A NULL name stands for every line that has not been set by name. Until then they have
 * a delay of 5 ms and a jitter of 2 ms. */
RELAN_API int relan_sim_set_line(const char* name, const relan_sim_line* line);

/* With an outage of 0, resets the line's connections. Otherwise the line falls silent for that long. */
RELAN_API int relan_sim_cut(const char* name, uint32_t outage_ms);

/* As after a crash: every connection is reset, and the relay knows no room. */
RELAN_API int relan_sim_restart_relay(void);

#ifdef __cplusplus
}
#endif

#endif
