/* dplay_remote host|join: tests what crosses the room between two relan.exe. The joiner prints the host's
 * address, a round-trip time, and how many messages without a guarantee arrived in each direction. */
#include "checks.h"

enum { LARGEST = 1048547, DATA = 60000, NAME = 500, BURST = 200 };

static char pattern[LARGEST];
static char long_name[NAME + 1];
static IDirectPlay4A* play;
static DPID own, other;

static void send_burst(void) {
  for (int i = 0; i < BURST; i++) IS(CALL(play, Send, own, other, 0, "u", 1), DP_OK);
  for (int i = 0; i < BURST; i++) IS(CALL(play, Send, own, other, DPSEND_GUARANTEED, "g", 1), DP_OK);
}

/* Returns the number of messages without a guarantee. */
static int receive_burst(void) {
  int count = 0;
  long message = 0;
  while (count <= BURST && (message = next(play)) == 'u') count++;
  for (int i = 0; i < BURST && failures == 0; i++) IS(i == 0 ? message : next(play), 'g');
  return count;
}

static void host(DPSESSIONDESC2* session) {
  DPCHAT chat = {sizeof chat, 0, {.lpszMessageA = "good luck"}};
  session->lpszSessionNameA = long_name;
  IS(CALL(play, Open, session, DPOPEN_CREATE), DP_OK);
  own = new_player(play, long_name, DPPLAYER_SERVERPLAYER | DPPLAYER_SPECTATOR);
  IS(CALL(play, SetPlayerData, own, pattern, DATA, 0), DP_OK);
  IS(next(play), DPSYS_SETPLAYERORGROUPDATA);
  puts("hosting");
  fflush(stdout);
  IS(next(play), DPSYS_CREATEPLAYERORGROUP);
  other = got.created.dpId;
  IS(next(play), 'p');
  IS(CALL(play, Send, own, other, DPSEND_GUARANTEED, "p", 1), DP_OK);
  const int arrived = receive_burst();
  send_burst();
  IS(CALL(play, Send, own, other, DPSEND_GUARANTEED, (void*)&arrived, sizeof arrived), DP_OK);
  IS(CALL(play, Send, own, DPID_ALLPLAYERS, DPSEND_GUARANTEED, pattern, LARGEST), DP_OK);
  IS(CALL(play, SendChatMessage, own, other, DPSEND_GUARANTEED, &chat), DP_OK);
  IS(CALL(play, DestroyPlayer, other), DP_OK);
  IS(next(play), DPSYS_DESTROYPLAYERORGROUP);
}

static BOOL WINAPI print_address(REFGUID type, DWORD length, const void* data, void* context) {
  (void)length, (void)context;
  if (IsEqualGUID(type, &DPAID_INet)) printf("the host is at %s\n", (const char*)data);
  return TRUE;
}

static void join(DPSESSIONDESC2* session) {
  IDirectPlayLobby3A* lobby = new_lobby();
  DWORD flags = 0;
  other = DPID_SERVERPLAYER;
  IS(CALL(play, Open, session, DPOPEN_JOIN), DP_OK);
  IS(CALL(play, GetSessionDesc, INTO), DP_OK);
  HOLDS(strcmp(got.session.lpszSessionNameA, long_name) == 0);
  IS(CALL(play, GetPlayerName, other, INTO), DP_OK);
  HOLDS(strcmp(got.name.lpszShortNameA, long_name) == 0);
  IS(CALL(play, GetPlayerData, other, INTO, 0), DP_OK);
  HOLDS(size == DATA && memcmp(&got, pattern, DATA) == 0);
  IS(CALL(play, GetPlayerFlags, other, &flags), DP_OK);
  IS(flags, DPPLAYER_SERVERPLAYER | DPPLAYER_SPECTATOR);
  IS(CALL(play, GetPlayerAddress, other, INTO), DP_OK);
  IS(LOBBY(EnumAddress, print_address, &got, size, NULL), DP_OK);

  own = new_player(play, "bob", 0);
  const DWORD start = GetTickCount();
  IS(CALL(play, Send, own, other, DPSEND_GUARANTEED, "p", 1), DP_OK);
  IS(next(play), 'p');
  printf("round trip %lu ms\n", GetTickCount() - start);
  send_burst();
  const int received = receive_burst();
  next(play);
  printf("of %d, %lu arrived there and %d here\n", BURST, got.created.dwType, received);
  next(play);
  HOLDS(size == LARGEST && memcmp(&got, pattern, LARGEST) == 0);
  IS(next(play), DPSYS_CHAT);
  HOLDS(got.chat.idFromPlayer == other && got.chat.idToPlayer == own &&
        strcmp(got.chat.lpChat->lpszMessageA, "good luck") == 0);
  IS(next(play), DPSYS_DESTROYPLAYERORGROUP);
  IS(got.destroyed.dpId, own);
}

int main(int count, char** words) {
  DPSESSIONDESC2 session = {sizeof session, .guidApplication = GAME};
  if (count != 2) return 2;
  for (int i = 0; i < LARGEST; i++) pattern[i] = (char)(i % 251);
  memset(long_name, 'n', NAME);
  play = new_directplay();
  (strcmp(words[1], "host") == 0 ? host : join)(&session);
  CALL(play, Release);
  return report();
}
