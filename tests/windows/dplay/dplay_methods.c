/* Tests each DirectPlay method between an ANSI session host and a Unicode guest in one process. Prints each
 * failed check. */
#include "checks.h"

static IDirectPlay4A* host;
static IDirectPlay4* guest;
static IDirectPlayLobby3A* lobby;
static DPID ann, bob;
static int count;

static BOOL WINAPI count_provider(GUID* id, char* name, DWORD major, DWORD minor, void* context) {
  (void)major, (void)minor, (void)context;
  count += strstr(name, IsEqualGUID(id, &DPSPGUID_IPX) ? "IPX" : "TCP/IP") != NULL;
  return TRUE;
}

static BOOL WINAPI count_chunk(REFGUID type, DWORD length, const void* data, void* context) {
  (void)context;
  count += IsEqualGUID(type, &DPAID_INet) && length == 8 && strcmp(data, "1.2.3.4") == 0 ? 10 : 1;
  return TRUE;
}

static BOOL WINAPI count_session(const DPSESSIONDESC2* found, DWORD* timeout, DWORD flags, void* context) {
  (void)timeout, (void)context;
  if (flags & DPESC_TIMEDOUT) return FALSE;
  count +=
      wcscmp(found->lpszSessionName, L"Caf\xE9") == 0 && found->lpszPassword == NULL && found->dwUser2 == 22;
  return TRUE;
}

static BOOL WINAPI count_entry(DPID id, DWORD type, const DPNAME* name, DWORD flags, void* context) {
  (void)id, (void)name, (void)flags, (void)context;
  count += type == DPPLAYERTYPE_GROUP ? 10 : 1;
  return TRUE;
}

#define COUNTS(call, expected) (count = 0, IS(call, DP_OK), IS(count, expected))

static void connect_both(void) {
  DPSESSIONDESC2 session = {sizeof session};
  IDirectPlayLobbyA* first = NULL;
  COUNTS(DirectPlayEnumerateA(count_provider, NULL), 2);
  IS(DirectPlayLobbyCreateA(NULL, &first, NULL, NULL, 0), DP_OK);
  IS(IDirectPlayLobby_QueryInterface(first, &IID_IDirectPlayLobby3A, (void**)&lobby), S_OK);
  IS(LOBBY(GetConnectionSettings, 0, INTO), DPERR_NOTLOBBIED);
  IS(LOBBY(CreateAddress, &DPSPGUID_TCPIP, &DPAID_INet, "1.2.3.4", 8, NULL, &size), DPERR_BUFFERTOOSMALL);
  IS(size, 88);
  IS(LOBBY(CreateAddress, &DPSPGUID_TCPIP, &DPAID_INet, "1.2.3.4", 8, INTO), DP_OK);
  COUNTS(LOBBY(EnumAddress, count_chunk, &got, size, NULL), 12);
  IS(LOBBY(EnumAddress, count_chunk, &got, size - 1, NULL), DPERR_INVALIDPARAMS);

  CoInitialize(NULL);
  IS(CoCreateInstance(&CLSID_DirectPlay, NULL, CLSCTX_ALL, &IID_IDirectPlay3, (void**)&guest), S_OK);
  IS(GUEST(Open, &session, DPOPEN_CREATE), DPERR_UNINITIALIZED);
  IS(GUEST(InitializeConnection, &got, 0), DP_OK);
  IS(GUEST(InitializeConnection, &got, 0), DPERR_ALREADYINITIALIZED);

  session = (DPSESSIONDESC2){sizeof session, .guidApplication = GAME, .lpszSessionNameA = "Caf\xE9",
                             .lpszPasswordA = "pw", .dwUser2 = 22};
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = "Ann"}};
  DPLCONNECTION settings = {
      sizeof settings, DPLCONNECTION_CREATESESSION, &session, &name, DPSPGUID_TCPIP, &got, size};
  IS(LOBBY(SetConnectionSettings, 0, 0, &settings), DP_OK);
  IS(LOBBY(GetConnectionSettings, 0, INTO), DP_OK);
  HOLDS(strcmp(got.connection.lpPlayerName->lpszShortNameA, "Ann") == 0 &&
        got.connection.dwAddressSize == 88);
  HOLDS(strcmp(got.connection.lpSessionDesc->lpszSessionNameA, "Caf\xE9") == 0);
  IS(LOBBY(ConnectEx, 0, &IID_IDirectPlay4A, (void**)&host, NULL), DP_OK);
  IS(HOST(CreatePlayer, &ann, &name, NULL, "car", 4, 0), DP_OK);
}

static void find_and_join(void) {
  DPSESSIONDESC2 wish = {sizeof wish, .guidApplication = GAME};
  DPCAPS caps = {sizeof caps};
  COUNTS(GUEST(EnumSessions, &wish, 0, count_session, NULL, DPENUMSESSIONS_PASSWORDREQUIRED), 1);
  COUNTS(GUEST(EnumSessions, &wish, 1, count_session, NULL, 0), 0);
  wish.guidApplication.Data1++;
  COUNTS(GUEST(EnumSessions, &wish, 0, count_session, NULL,
               DPENUMSESSIONS_ASYNC | DPENUMSESSIONS_PASSWORDREQUIRED),
         0);
  IS(HOST(GetSessionDesc, INTO), DP_OK);
  HOLDS(got.session.dwMaxPlayers == 0 && got.session.dwCurrentPlayers == 1 &&
        strcmp(got.session.lpszPasswordA, "pw") == 0);
  wish.guidInstance = got.session.guidInstance;
  IS(GUEST(Open, &wish, DPOPEN_JOIN), DPERR_INVALIDPASSWORD);
  wish.lpszPassword = L"pw";
  wish.lpszSessionName = (wchar_t*)2; /* a join must not read the name */
  HRESULT result = GUEST(Open, &wish, DPOPEN_JOIN | DPOPEN_RETURNSTATUS);
  IS(result, DPERR_CONNECTING);
  for (; result == DPERR_CONNECTING; Sleep(5)) result = GUEST(Open, &wish, DPOPEN_JOIN | DPOPEN_RETURNSTATUS);
  IS(result, DP_OK);
  IS(GUEST(Open, &wish, DPOPEN_JOIN), DPERR_ALREADYINITIALIZED);
  wish.lpszSessionName = NULL;
  IS(GUEST(SetSessionDesc, &wish, 0), DPERR_ACCESSDENIED);
  IS(GUEST(GetPlayerCaps, ann, &caps, 0), DP_OK);
  IS(caps.dwFlags & (DPCAPS_ISHOST | DPPLAYERCAPS_LOCAL), DPCAPS_ISHOST);
}

static void players(void) {
  DPNAME name = {sizeof name, 0, {L"B\xF6\x62"}, {L"Robert"}};
  IS(GUEST(CreatePlayer, &bob, &name, NULL, "van", 4, 0), DP_OK);
  IS(next(host), DPSYS_CREATEPLAYERORGROUP);
  HOLDS(to == ann && got.created.dpId == bob && got.created.dwCurrentPlayers == 1 &&
        got.created.dwFlags == 0);
  HOLDS(strcmp(got.created.dpnName.lpszShortNameA, "B\xF6\x62") == 0 &&
        strcmp(got.created.lpData, "van") == 0);
  IS(GUEST(GetPlayerName, ann, NULL, &size), DPERR_BUFFERTOOSMALL);
  IS(size, sizeof(DPNAME) + 8);
  IS(GUEST(GetPlayerName, ann, INTO), DP_OK);
  HOLDS(wcscmp(got.name.lpszShortName, L"Ann") == 0 && got.name.lpszLongName == NULL);
  IS(GUEST(GetPlayerName, 12345, INTO), DPERR_INVALIDPLAYER);
  IS(GUEST(SetPlayerData, ann, "x", 1, 0), DPERR_ACCESSDENIED);
  IS(GUEST(DestroyPlayer, ann), DPERR_ACCESSDENIED);
  IS(HOST(SetPlayerData, bob, "note", 5, DPSET_LOCAL), DP_OK);
  IS(GUEST(SetPlayerData, bob, "bus", 4, DPSET_GUARANTEED), DP_OK);
  IS(next(guest), DPSYS_SETPLAYERORGROUPDATA);
  IS(next(host), DPSYS_SETPLAYERORGROUPDATA);
  HOLDS(got.data.dwDataSize == 4 && strcmp(got.data.lpData, "bus") == 0);
  IS(HOST(GetPlayerData, bob, INTO, DPGET_LOCAL), DP_OK);
  HOLDS(size == 5 && strcmp(got.bytes, "note") == 0);
  COUNTS(GUEST(EnumPlayers, NULL, count_entry, NULL, DPENUMPLAYERS_LOCAL), 1);
}

static void groups(void) {
  DPID reds = 0;
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = "Reds"}};
  IS(HOST(CreateGroup, &reds, NULL, NULL, 0, 0), DP_OK);
  IS(HOST(SetGroupName, reds, &name, 0), DP_OK);
  IS(HOST(AddPlayerToGroup, reds, bob), DP_OK);
  IS(HOST(AddPlayerToGroup, bob, bob), DPERR_INVALIDGROUP);
  IS(HOST(Send, ann, reds, 0, "g", 1), DP_OK);
  for (int i = 0; i < 2; i++) {
    IS(next(i ? guest : host), DPSYS_CREATEPLAYERORGROUP);
    IS(got.created.dwPlayerType, DPPLAYERTYPE_GROUP);
    IS(next(i ? guest : host), DPSYS_SETPLAYERORGROUPNAME);
    IS(got.renamed.dpnName.lpszShortNameA[1], i ? 0 : 'e');
    IS(next(i ? guest : host), DPSYS_ADDPLAYERTOGROUP);
    HOLDS(got.added.dpIdGroup == reds && got.added.dpIdPlayer == bob);
  }
  IS(next(guest), 'g');
  COUNTS(GUEST(EnumGroupPlayers, reds, NULL, count_entry, NULL, 0), 1);
  COUNTS(GUEST(EnumPlayers, NULL, count_entry, NULL, DPENUMPLAYERS_GROUP), 12);
  IS(GUEST(SetGroupData, reds, "x", 1, 0), DPERR_ACCESSDENIED);
  IS(HOST(DestroyGroup, reds), DP_OK);
  for (int i = 0; i < 2; i++) {
    IS(next(i ? guest : host), DPSYS_DELETEPLAYERFROMGROUP);
    HOLDS(got.added.dpIdGroup == reds && got.added.dpIdPlayer == bob);
    IS(next(i ? guest : host), DPSYS_DESTROYPLAYERORGROUP);
  }
}

static void messages(void) {
  static char large[1048548];
  DPID server = 0;
  DWORD number = 0;
  IS(HOST(CreatePlayer, &server, NULL, NULL, NULL, 0, DPPLAYER_SERVERPLAYER), DP_OK);
  IS(server, DPID_SERVERPLAYER);
  IS(next(host), DPSYS_CREATEPLAYERORGROUP);
  IS(next(guest), DPSYS_CREATEPLAYERORGROUP);
  IS(HOST(SetSessionDesc, &(DPSESSIONDESC2){sizeof(DPSESSIONDESC2), .lpszPasswordA = "pw"}, 0), DP_OK);
  for (int i = 0; i < 3; i++) IS(next(i == 0 ? guest : host), DPSYS_SETSESSIONDESC);
  IS(got.described.dpDesc.dwFlags, DPSESSION_PASSWORDREQUIRED);
  IS(GUEST(Send, bob, ann, 0, large, sizeof large), DPERR_SENDTOOBIG);
  IS(GUEST(Send, ann, bob, 0, "x", 1), DPERR_ACCESSDENIED);
  IS(GUEST(Send, bob, DPID_SERVERPLAYER, 0, "s", 1), DP_OK);
  IS(GUEST(SendEx, bob, ann, DPSEND_ASYNC, "ab", 2, 0, 0, &got, &number), DPERR_PENDING);
  IS(next(guest), DPSYS_SENDCOMPLETE);
  HOLDS(got.sent.dwMsgID == number && got.sent.lpvContext == &got && got.sent.hr == DP_OK);
  number = 0;
  for (int i = 0; i < 2000 && HOST(GetMessageCount, ann, &number) == DP_OK && number == 0; i++) Sleep(5);
  to = ann;
  IS(HOST(Receive, &from, &to, DPRECEIVE_TOPLAYER | DPRECEIVE_PEEK, NULL, &size), DPERR_BUFFERTOOSMALL);
  IS(size, 2);
  IS(HOST(Receive, &from, &to, DPRECEIVE_TOPLAYER, INTO), DP_OK);
  IS(next(host), 's');
  HOLDS(from == bob && to == DPID_SERVERPLAYER);
  IS(HOST(Receive, &from, &to, 0, INTO), DPERR_NOMESSAGES);
}

/* Without host migration, the other players continue after the session host leaves. */
static void part(void) {
  DPID cy = 0;
  DPID dan = 0;
  IDirectPlay* first = NULL;
  IDirectPlay4A* third = NULL;
  DPSESSIONDESC2 wish = {sizeof wish, .guidApplication = GAME, .lpszPasswordA = "pw"};
  IS(GUEST(DestroyPlayer, bob), DP_OK);
  IS(next(host), DPSYS_DESTROYPLAYERORGROUP);
  HOLDS(strcmp(got.destroyed.lpLocalData, "note") == 0 && strcmp(got.destroyed.lpRemoteData, "bus") == 0);
  IS(GUEST(CreatePlayer, &cy, NULL, NULL, "cab", 4, 0), DP_OK);
  IS(DirectPlayCreate((GUID*)&DPSPGUID_IPX, &first, NULL), DP_OK);
  IS(first->lpVtbl->QueryInterface(first, &IID_IDirectPlay4A, (void**)&third), S_OK);
  IS(IDirectPlayX_Open(third, &wish, DPOPEN_JOIN), DP_OK);
  IS(IDirectPlayX_CreatePlayer(third, &dan, NULL, NULL, NULL, 0, 0), DP_OK);
  IS(next(guest), DPSYS_CREATEPLAYERORGROUP);
  IS(HOST(Release), 0);
  host = third;
  for (int i = 0; i < 2; i++) IS(next(guest), DPSYS_DESTROYPLAYERORGROUP);
  IS(HOST(Send, dan, cy, 0, "d", 1), DP_OK);
  IS(next(guest), 'd');
  IS(GUEST(Close), DP_OK);
  IS(HOST(Close), DP_OK);
}

/* A lost session's last state stays readable. */
static void lose(void) {
  DPSESSIONDESC2 session = {sizeof session, .guidApplication = DPSPGUID_IPX, .dwUser1 = 11};
  IS(HOST(Open, &session, DPOPEN_CREATE), DP_OK);
  IS(GUEST(Open, &session, DPOPEN_JOIN), DP_OK);
  IS(GUEST(CreatePlayer, &bob, NULL, NULL, "van", 4, 0), DP_OK);
  IS(HOST(Close), DP_OK);
  IS(next(guest), DPSYS_SESSIONLOST);
  IS(GUEST(Send, bob, 0, 0, "x", 1), DPERR_SESSIONLOST);
  IS(GUEST(GetSessionDesc, INTO), DP_OK);
  HOLDS(got.session.dwUser1 == 11 && (got.session.dwFlags & DPSESSION_MIGRATEHOST) == 0);
  IS(GUEST(GetPlayerData, bob, INTO, 0), DP_OK);
  HOLDS(strcmp(got.bytes, "van") == 0);
  COUNTS(GUEST(EnumPlayers, NULL, count_entry, NULL, 0), 1);
  IS(GUEST(DestroyPlayer, bob), DP_OK);
  IS(GUEST(StartSession, 0, 0), DPERR_INVALIDGROUP);
  IS(GUEST(Close), DP_OK);
}

int main(void) {
  void (*const steps[])(void) = {connect_both, find_and_join, players, groups, messages, part, lose};
  for (size_t i = 0; i < sizeof steps / sizeof *steps && failures == 0; i++) steps[i]();
  return report();
}
