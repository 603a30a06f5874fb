/* A DirectPlay lobby that registers this program as a game and starts it twice, as a host and as a guest.
 * With the argument "game", it is that game. */
#include "checks.h"

DEFINE_GUID(MATCH, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22);

static IDirectPlayLobby3A* lobby;

/* Returns a system message's type, or the first byte of any other message. */
static long next_lobby_message(DWORD application, HANDLE event) {
  DWORD flags = 0;
  while (LOBBY(ReceiveLobbyMessage, 0, application, &flags, INTO) != DP_OK) {
    if (WaitForSingleObject(event, 60000) != WAIT_OBJECT_0) return -1;
  }
  return flags == DPLMSG_SYSTEM ? (long)got.lobby.dwType : got.bytes[0];
}

/* The game tells the lobby whether its checks have passed. The guest then waits for another match. */
static int play_game(void) {
  IDirectPlay4A* play = NULL;
  HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
  char name[20];
  IS(LOBBY(SetLobbyMessageEvent, 0, 0, event), DP_OK);
  IS(LOBBY(GetConnectionSettings, 0, INTO), DP_OK);
  const BOOL hosts = got.connection.dwFlags == DPLCONNECTION_CREATESESSION;
  snprintf(name, sizeof name, "%s", got.connection.lpPlayerName->lpszShortNameA);
  IS(LOBBY(ConnectEx, 0, &IID_IDirectPlay4A, (void**)&play, NULL), DP_OK);
  if (play == NULL) return report();
  IS(CALL(play, GetSessionDesc, INTO), DP_OK);
  HOLDS(IsEqualGUID(&got.session.guidInstance, &MATCH));
  const DPID own = new_player(play, name, 0);
  IS(LOBBY(SendLobbyMessage, 0, 0, "ready", 6), DP_OK);
  IS(next_lobby_message(0, event), 'g');
  IS(CALL(play, Send, own, DPID_ALLPLAYERS, DPSEND_GUARANTEED, name, 4), DP_OK);
  long heard = next(play);
  if (heard == DPSYS_CREATEPLAYERORGROUP) heard = next(play);
  IS(heard, hosts ? 'b' : 'a');
  if (!hosts) {
    IS(LOBBY(WaitForConnectionSettings, 0), DP_OK);
    IS(LOBBY(GetConnectionSettings, 0, INTO), DPERR_UNAVAILABLE);
    IS(LOBBY(SendLobbyMessage, 0, 0, "waiting", 8), DP_OK);
    IS(next_lobby_message(0, event), DPLSYS_NEWCONNECTIONSETTINGS);
    IS(LOBBY(GetConnectionSettings, 0, INTO), DP_OK);
    HOLDS(strcmp(got.connection.lpPlayerName->lpszShortNameA, "cy") == 0);
  }
  LOBBY(SendLobbyMessage, 0, 0, failures == 0 ? "passed" : "failed", 7);
  return failures > 0;
}

static BOOL WINAPI count_game(const DPLAPPINFO* info, void* count, DWORD flags) {
  (void)flags;
  *(int*)count += IsEqualGUID(&info->guidApplication, &GAME) && strcmp(info->lpszAppNameA, "Rally") == 0;
  return TRUE;
}

static HRESULT run_game(DWORD role, char* player, DWORD* application, HANDLE event) {
  DPSESSIONDESC2 session = {sizeof session, 0, MATCH, GAME};
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = player}};
  DPLCONNECTION connection = {sizeof connection, role, &session, &name, DPSPGUID_TCPIP};
  return LOBBY(RunApplication, 0, application, &connection, event);
}

static void register_game(void) {
  char path[MAX_PATH];
  int count = 0;
  GetModuleFileNameA(NULL, path, sizeof path);
  char* const separator = strrchr(path, '\\');
  *separator = 0;
  DPAPPLICATIONDESC game = {sizeof game, 0, {"Rally"}, GAME, {separator + 1}, {"game"}, {path}};
  IS(LOBBY(RegisterApplication, 0, &game), DP_OK);
  IS(LOBBY(EnumLocalApplications, count_game, &count, 0), DP_OK);
  IS(count, 1);
}

/* The guest starts first, and has to wait for the session. */
static int run_lobby(void) {
  HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
  DWORD games[2] = {0};
  DWORD again = 0;
  register_game();
  IS(run_game(DPLCONNECTION_JOINSESSION, "bob", &games[0], event), DP_OK);
  IS(next_lobby_message(games[0], event), DPLSYS_CONNECTIONSETTINGSREAD);
  HOLDS(IsEqualGUID(&got.lobby.guidInstance, &MATCH));
  IS(run_game(DPLCONNECTION_CREATESESSION, "ann", &games[1], event), DP_OK);
  IS(next_lobby_message(games[1], event), DPLSYS_CONNECTIONSETTINGSREAD);
  for (int i = 0; i < 2; i++) {
    IS(next_lobby_message(games[i], event), DPLSYS_DPLAYCONNECTSUCCEEDED);
    IS(next_lobby_message(games[i], event), 'r');
  }
  for (int i = 0; i < 2; i++) IS(LOBBY(SendLobbyMessage, 0, games[i], "go", 3), DP_OK);
  IS(next_lobby_message(games[0], event), 'w');
  IS(run_game(DPLCONNECTION_JOINSESSION, "cy", &again, event), DP_OK);
  IS(again, games[0]);
  IS(next_lobby_message(again, event), DPLSYS_CONNECTIONSETTINGSREAD);
  for (int i = 0; i < 2; i++) {
    IS(next_lobby_message(games[i], event), 'p');
    IS(next_lobby_message(games[i], event), DPLSYS_APPTERMINATED);
  }
  IS(LOBBY(SendLobbyMessage, 0, again, "late", 5), DPERR_APPNOTSTARTED);
  IS(LOBBY(UnregisterApplication, 0, &GAME), DP_OK);
  IS(run_game(DPLCONNECTION_JOINSESSION, "dan", &again, event), DPERR_UNKNOWNAPPLICATION);
  return report();
}

int main(int count, char** words) {
  lobby = new_lobby();
  return count > 1 && strcmp(words[1], "game") == 0 ? play_game() : run_lobby();
}
