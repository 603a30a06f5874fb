/* schedules COUNT: randomized test of both session APIs (DirectPlay and Activenet) on the simulated relay,
 * with seeds 1 to COUNT. Runs natively, or as a gasm guest with the param `count`.
 *
 * Up to 16 peers connect, host, join, leave and crash, over simulated lines with delay, jitter and resets.
 * After the network has settled, each session must have exactly one host, and each member's roster must list
 * exactly the players of the session's remaining members. */
#include <relan/activenet.h>
#include <relan/directplay.h>
#include <relan/sim.h>
#include <relan/thread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PEERS = 16, HOLD_SECONDS = 1 };

typedef struct Peer {
  relan_dp* dp;
  relan_anet* anet;
  char line[16];
  int joining;
  relan_session_desc session;
  uint32_t player;
} Peer;

static const relan_session_desc wish = {.size = sizeof wish, .flags = RELAN_DPSESSION_MIGRATEHOST};
static Peer peers[MAX_PEERS];
static uint64_t state;
static unsigned long members, deaths_of_hosts;

static uint32_t below(uint32_t bound) {
  state = state * 6364136223846793005U + 1442695040888963407U;
  return (uint32_t)(state >> 33) % bound;
}

static int exists(const Peer* peer) { return peer->dp != NULL || peer->anet != NULL; }

/* Returns whether the peer is in a session. As a side effect, the peer processes its pending room events. */
static int is_member(Peer* peer) {
  relan_session_desc session = {.size = sizeof session};
  if (!exists(peer) || (peer->dp ? relan_dp_get_session_desc(peer->dp, &session) != 0
                                 : relan_anet_get_session_desc(peer->anet, &session) != 0))
    return 0;
  peer->session = session;
  return 1;
}

static int is_host(const Peer* peer) {
  return peer->dp ? relan_dp_set_session_desc(peer->dp, &wish) == 0
                  : relan_anet_set_session_desc(peer->anet, &wish) == 0;
}

static void arrive(Peer* peer, int directplay, unsigned number) {
  char url[40];
  snprintf(peer->line, sizeof peer->line, "line%u", number);
  snprintf(url, sizeof url, "ws://%s/room", peer->line);
  relan_sim_line line = {.size = sizeof line, .delay_ms = below(60)};
  line.jitter_ms = below(80);
  line.cut_every_ms = below(4) == 0 ? 4000 : 0;
  relan_sim_set_line(peer->line, &line);
  const relan_session_options options = {.size = sizeof options, .hold_seconds = HOLD_SECONDS, .url = url};
  peer->anet = directplay ? NULL : relan_anet_create(&options);
  peer->dp = directplay ? relan_dp_create(&options) : NULL;
  if (directplay) relan_dp_initialize_connection(peer->dp);
}

static void depart(Peer* peer, int killed) {
  if (is_member(peer) && is_host(peer)) deaths_of_hosts++;
  if (killed) relan_sim_cut(peer->line, 1000000);
  if (peer->dp) relan_dp_release(peer->dp);
  if (peer->anet) relan_anet_destroy(peer->anet);
  *peer = (Peer){0};
}

static int choose(void* peer, const relan_session_desc* session) {
  if (session == NULL) return 0;
  ((Peer*)peer)->session = *session;
  ((Peer*)peer)->joining = 1;
  return below(2) == 0;
}

static void go_on_joining(Peer* peer) {
  const relan_guid* instance = &peer->session.instance;
  if (!peer->joining) return;
  peer->joining = peer->dp ? relan_dp_join(peer->dp, instance, NULL) == RELAN_DPERR_CONNECTING
                           : relan_anet_join(peer->anet, instance, NULL) == RELAN_ANET_BUSY;
}

static void look_around(Peer* peer) {
  peer->player = 0;
  if (peer->dp) relan_dp_enum_sessions(peer->dp, NULL, choose, peer);
  if (peer->anet) relan_anet_enum_sessions(peer->anet, NULL, choose, peer);
  if (peer->joining || below(8) != 0) return;
  if (peer->dp) relan_dp_host(peer->dp, &wish);
  if (peer->anet) relan_anet_host(peer->anet, &wish);
}

static void act(Peer* peer) {
  relan_anet_id id = 0;
  if (peer->joining) return;
  if (!is_member(peer)) {
    look_around(peer);
  } else if (peer->player == 0) {
    if (peer->dp) relan_dp_create_player(peer->dp, &peer->player, "x", NULL, NULL, 0);
    if (peer->anet && relan_anet_create_player(peer->anet, &id, "x") == 0) peer->player = id;
  } else if (below(10) == 0) {
    if (peer->dp) relan_dp_close(peer->dp);
    if (peer->anet) relan_anet_close(peer->anet);
  }
}

static void pass(uint32_t ms) {
  relan_sleep(ms);
  for (Peer* peer = peers; peer < peers + MAX_PEERS; peer++) {
    go_on_joining(peer);
    is_member(peer);
  }
}

/* Rosters are compared by the sum of these values, so that the order of players does not matter. */
static uint64_t mark_of(uint32_t id) { return (uint64_t)id * id * id; }

static int add_entry(void* sum, const relan_dp_entry* entry) {
  *(uint64_t*)sum += mark_of(entry->id);
  return 1;
}

static void add_id(void* sum, relan_anet_id id, const char* name) {
  *(uint64_t*)sum += name ? mark_of(id) : 0;
}

static const char* judge(const Peer* peer) {
  uint64_t seen = 0;
  uint64_t really = 0;
  int hosts = 0;
  if (peer->dp) relan_dp_enum_players(peer->dp, 0, add_entry, &seen);
  if (peer->anet) relan_anet_enum_players(peer->anet, 0, add_id, &seen);
  for (Peer* other = peers; other < peers + MAX_PEERS; other++) {
    if (!is_member(other) ||
        memcmp(&other->session.instance, &peer->session.instance, sizeof(relan_guid)) != 0)
      continue;
    really += mark_of(other->player);
    hosts += is_host(other);
  }
  members++;
  if (hosts != 1) return "not one host";
  return seen == really ? NULL : "a wrong roster";
}

static const char* run(unsigned seed, int directplay) {
  const relan_sim_options options = {.size = sizeof options, .seed = seed, .stock_relay = seed % 5 == 0};
  relan_sim_begin(&options);
  memset(peers, 0, sizeof peers);
  state = seed;
  const uint32_t most = 2 + below(MAX_PEERS - 1);
  for (unsigned step = 0; step < 20 * most; step++) {
    pass(below(200 / most));
    Peer* peer = &peers[below(most)];
    if (!exists(peer)) {
      arrive(peer, directplay, step);
    } else if (below(15) == 0) {
      depart(peer, below(2) == 0);
    } else {
      act(peer);
    }
  }
  for (const Peer* peer = peers; peer < peers + most; peer++) relan_sim_set_line(peer->line, NULL);
  /* Let the sessions settle. A stock (gasm) relay needs the longer wait, 90 s, to drop a silent member. */
  for (int i = 0; i < (options.stock_relay ? 180 : 30); i++) pass(500);
  const char* problem = NULL;
  for (Peer* peer = peers; peer < peers + most && problem == NULL; peer++) {
    if (is_member(peer)) problem = judge(peer);
  }
  relan_sim_end();
  return problem;
}

static void be_quiet(void* user, const char* line) { (void)user, (void)line; }

static int run_all(const char* count) {
  const unsigned last = (unsigned)strtoul(count, NULL, 10);
  relan_set_log(be_quiet, NULL);
  for (unsigned seed = 1; seed <= last; seed++) {
    for (int directplay = 0; directplay < 2; directplay++) {
      const char* problem = run(seed, directplay);
      if (problem == NULL) continue;
      printf("seed %u, %s: %s\n", seed, directplay ? "DirectPlay" : "Activenet", problem);
      return 1;
    }
  }
  printf("%lu members agreed, and %lu hosts went\n", members, deaths_of_hosts);
  return 0;
}

#ifdef __wasm__
__attribute__((import_module("gasm"), import_name("param"))) int gasm_param(const char* name,
                                                                            size_t name_size, char* value,
                                                                            size_t capacity);
__attribute__((export_name("gasm_abi_version"))) int gasm_abi_version(void) { return 0; }
__attribute__((export_name("gasm_frame"))) void gasm_frame(void) {}
__attribute__((export_name("gasm_init"))) int gasm_init(void) {
  char count[16] = "";
  gasm_param("count", 5, count, sizeof count - 1);
  exit(run_all(count));
}
#else
int main(int count, char** words) { return count == 2 ? run_all(words[1]) : 2; }
#endif
