/* Runs the WinSock cases on librelan. */
#include <relan/host.h>
#include <relan/sim.h>
#include <stdio.h>
#include <string.h>

#include "table.h"

static relan_host* hosts[2];

static void use(enum machine machine) { relan_host_use(hosts[machine]); }
static void unplug(enum machine machine, int ms) { relan_sim_cut(machine == A ? "a" : "b", (uint32_t)ms); }

static int cannot_start(const char* why) {
  printf("The table cannot start: %s\n", why);
  return 2;
}

static relan_host* make_host(const char* url, const char* name) {
  relan_host_options options;
  memset(&options, 0, sizeof options);
  options.size = sizeof options;
  options.url = url;
  options.name = name;
  return relan_host_create(&options);
}

/* With no URLs, A and B are one WinSock host on the machine's own network. */
static int run_on(const char* url_a, const char* url_b, unsigned offers, const char* filter) {
  const struct platform platform = {offers, use, unplug};
  hosts[A] = make_host(url_a, url_a ? "alice" : NULL);
  hosts[B] = url_b ? make_host(url_b, "bob") : hosts[A];
  const int status = hosts[A] && hosts[B] ? run_cases(&platform, filter) : cannot_start(relan_error());
  relan_host_use(NULL);
  if (hosts[B] && hosts[B] != hosts[A]) relan_host_destroy(hosts[B]);
  if (hosts[A]) relan_host_destroy(hosts[A]);
  return status;
}

int run_table(const char* mode, const char* url, const char* filter) {
  const unsigned room = NEEDS_TWO_MACHINES | NEEDS_IPX | NEEDS_IPV6 | NEEDS_ROOM;
  if (strcmp(mode, "real") == 0) return run_on(NULL, NULL, 0, filter);
  if (strcmp(mode, "relay") == 0 && url) return run_on(url, url, room, filter);
  if (strcmp(mode, "sim") != 0) return cannot_start("give the mode as sim, real, or relay with a URL");
  if (relan_sim_begin(NULL) != RELAN_OK) return cannot_start(relan_error());
  const int status = run_on("ws://a/lan", "ws://b/lan", room | NEEDS_FAKE_CLOCK | NEEDS_OUTAGES, filter);
  if (relan_sim_end() == RELAN_OK) return status;
  printf("The simulation did not end: %s\n", relan_error());
  return 1;
}
