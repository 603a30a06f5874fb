/* dplay_peer host|join|com NAME [PASSWORD]: a DirectPlay player that runs commands from stdin and prints what
 * it receives. "com" joins too, but through CoCreateInstance() and IPX.
 *
 *   group NAME, enter     create a group; join the first group
 *   die                   exit without closing the session
 *   all TEXT, team TEXT   send to everyone, or to that group */
#define INITGUID
#include <dplay.h>
#include <stdio.h>
#include <string.h>

DEFINE_GUID(GAME, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);

static IDirectPlay4A* play;
static DPID own;

static BOOL WINAPI take_connection(const GUID* provider, void* address, DWORD size, const DPNAME* name,
                                   DWORD flags, void* wanted) {
  (void)size, (void)name, (void)flags;
  return !IsEqualGUID(provider, wanted) || IDirectPlayX_InitializeConnection(play, address, 0) != DP_OK;
}

static BOOL WINAPI take_session(const DPSESSIONDESC2* found, DWORD* timeout, DWORD flags, void* session) {
  (void)timeout;
  if (flags & DPESC_TIMEDOUT) return TRUE;
  printf("found %s with %lu of %lu, flags %lx\n", found->lpszSessionNameA, found->dwCurrentPlayers,
         found->dwMaxPlayers, found->dwFlags);
  ((DPSESSIONDESC2*)session)->guidInstance = found->guidInstance;
  return FALSE;
}

static BOOL WINAPI take_id(DPID id, DWORD type, const DPNAME* name, DWORD flags, void* place) {
  (void)type, (void)flags;
  printf("listed %s\n", name->lpszShortNameA);
  *(DPID*)place = id;
  return TRUE;
}

static const char* name_of(DPID id) {
  static DPNAME name[10];
  DWORD size = sizeof name;
  return IDirectPlayX_GetPlayerName(play, id, name, &size) == DP_OK ? name->lpszShortNameA : "?";
}

static void show(const DPMSG_GENERIC* message) {
  const DPMSG_CREATEPLAYERORGROUP* created = (const void*)message;
  if (message->dwType == DPSYS_CREATEPLAYERORGROUP)
    printf("new %s %s\n", created->dwPlayerType == DPPLAYERTYPE_GROUP ? "group" : "player",
           created->dpnName.lpszShortNameA);
  if (message->dwType == DPSYS_DESTROYPLAYERORGROUP)
    printf("gone %s\n", ((const DPMSG_DESTROYPLAYERORGROUP*)message)->dpnName.lpszShortNameA);
  if (message->dwType == DPSYS_ADDPLAYERTOGROUP)
    printf("entered %s\n", name_of(((const DPMSG_ADDPLAYERTOGROUP*)message)->dpIdPlayer));
  if (message->dwType == DPSYS_HOST) puts("now the host");
  if (message->dwType == DPSYS_SESSIONLOST) puts("lost");
}

static DWORD WINAPI receive(void* event) {
  static void* buffer[1000];
  while (WaitForSingleObject(event, INFINITE) == WAIT_OBJECT_0) {
    DPID from = 0;
    DPID to = 0;
    for (DWORD size = sizeof buffer;
         IDirectPlayX_Receive(play, &from, &to, DPRECEIVE_ALL, buffer, &size) == DP_OK;
         size = sizeof buffer) {
      if (from == DPID_SYSMSG) show((const DPMSG_GENERIC*)buffer);
      if (from != DPID_SYSMSG) printf("%s: %.*s\n", name_of(from), (int)size, (char*)buffer);
      fflush(stdout);
    }
  }
  return 0;
}

static HRESULT obey(const char* command, char* text) {
  DPID group = 0;
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = text}};
  if (strcmp(command, "group") == 0) return IDirectPlayX_CreateGroup(play, &group, &name, NULL, 0, 0);
  if (strcmp(command, "all") != 0) IDirectPlayX_EnumGroups(play, NULL, take_id, &group, 0);
  if (strcmp(command, "enter") == 0) return IDirectPlayX_AddPlayerToGroup(play, group, own);
  return IDirectPlayX_Send(play, own, group, DPSEND_GUARANTEED, text, strlen(text));
}

static HRESULT enter(const char* how, char* password) {
  DPSESSIONDESC2 session = {sizeof session, DPSESSION_MIGRATEHOST, .guidApplication = GAME,
                            .dwMaxPlayers = 8};
  GUID provider = DPSPGUID_TCPIP;
  IDirectPlay* first = NULL;
  if (strcmp(how, "com") == 0) {
    CoInitialize(NULL);
    if (CoCreateInstance(&CLSID_DirectPlay, NULL, CLSCTX_INPROC_SERVER, &IID_IDirectPlay4A, (void**)&play) !=
        S_OK)
      return E_FAIL;
    IDirectPlayX_EnumConnections(play, &GAME, take_connection, (void*)&DPSPGUID_IPX, 0);
  } else {
    if (DirectPlayCreate(&provider, &first, NULL) != DP_OK) return E_FAIL;
    IDirectPlay_QueryInterface(first, &IID_IDirectPlay4A, (void**)&play);
  }
  if (strcmp(how, "host") != 0)
    IDirectPlayX_EnumSessions(play, &session, 100, take_session, &session, DPENUMSESSIONS_PASSWORDREQUIRED);
  session.lpszSessionNameA = "Rally";
  session.lpszPasswordA = password;
  return IDirectPlayX_Open(play, &session, strcmp(how, "host") == 0 ? DPOPEN_CREATE : DPOPEN_JOIN);
}

int main(int count, char** words) {
  char line[200];
  DPID unused = 0;
  if (count < 3) return 2;
  const HRESULT result = enter(words[1], words[3]);
  if (result != DP_OK) return printf("refused: %lx\n", result) > 0;
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = words[2]}};
  HANDLE event = CreateEventA(NULL, FALSE, FALSE, NULL);
  IDirectPlayX_CreatePlayer(play, &own, &name, event, NULL, 0, 0);
  IDirectPlayX_EnumPlayers(play, NULL, take_id, &unused, DPENUMPLAYERS_REMOTE);
  puts("playing");
  fflush(stdout);
  CreateThread(NULL, 0, receive, event, 0, NULL);
  while (fgets(line, sizeof line, stdin) != NULL) {
    const char* command = strtok(line, " \n");
    if (strcmp(command, "die") == 0) TerminateProcess(GetCurrentProcess(), 9);
    if (obey(command, strtok(NULL, "\n")) != DP_OK) return 1;
  }
  return IDirectPlayX_Close(play) != DP_OK;
}
