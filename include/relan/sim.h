/* Tests an application's netcode against an in-memory relay, with a simulated clock and a seeded network.
 *
 * During a simulation, every link goes to the in-memory relay, which is the real relay's code without
 * sockets. The host name in a URL only names a line, meaning one simulated network path to the relay:
 * ws://alice/lan and ws://bob/lan reach the same room over two lines. The clock of <relan/thread.h> advances
 * only when every thread is waiting, and then jumps to the next deadline. Waiting therefore takes no real
 * time, and the same seed always produces the same run.
 *
 * Keyed rooms work too, and invites that are made from one seed name the same room. Their secrets and keys
 * come from the seed, so never use an invite from a simulation outside it. A simulation has no UDP paths.
 *
 * Every function returns a relan_result.
 *
 * Threads: one thread begins and ends the simulation. That thread and those from relan_thread_create() run
 * cooperatively, as in wasm. No other thread may call the library during the simulation.
 */
#ifndef RELAN_SIM_H
#define RELAN_SIM_H

#include "base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct relan_sim_options {
  uint32_t size;
  uint32_t max_peers; /* members in a room, up to 255. 0 means 32 */
  uint64_t seed;
  int32_t stock_relay; /* imitate the stock (gasm) relay: no unicast, classes, member list, resume or keyed
                          rooms */
} relan_sim_options;

/* Begin and end a simulation. Both functions close every connection, room and WinSock host. They return
 * RELAN_AGAIN while a thread or a timer is running. */
RELAN_API int relan_sim_begin(const relan_sim_options* options);
RELAN_API int relan_sim_end(void);

/* The conditions on a line. They apply to each direction. */
typedef struct relan_sim_line {
  uint32_t size;
  uint32_t delay_ms;
  uint32_t jitter_ms;        /* the largest random addition to the delay */
  uint32_t bytes_per_second; /* 0 for no limit */
  /* Loss rate of datagrams: UDP, IPX, echo and RELAN_DATAGRAM. Other messages always arrive. */
  uint32_t loss_per_mille;
  uint32_t cut_every_ms; /* mean time between connection resets. 0 means never */
} relan_sim_line;

/* Sets the conditions on the line `name`, with immediate effect. A NULL name sets them for every line that
 * has not been set by name. Initially a line has a delay of 5 ms and a jitter of 2 ms. */
RELAN_API int relan_sim_set_line(const char* name, const relan_sim_line* line);

/* Silences the line for `outage_ms`. If `outage_ms` is 0, resets the line's connections instead. */
RELAN_API int relan_sim_cut(const char* name, uint32_t outage_ms);

/* Simulates a crash and restart of the relay: resets every connection and forgets every room. */
RELAN_API int relan_sim_restart_relay(void);

#ifdef __cplusplus
}
#endif

#endif
