/* Tests the rules of DirectPlay that games depend on, between two objects in one process. */
#include "checks.h"

static IDirectPlay4A *host, *guest;
static DPSESSIONDESC2 session;
static char listed[200];

/* Each case has an application of its own, so that it finds no earlier case's session. */
static void open_session(DWORD flags, char* password) {
  static GUID application = {1};
  application.Data1++;
  IS(HOST(Close), DP_OK);
  IS(GUEST(Close), DP_OK);
  session =
      (DPSESSIONDESC2){sizeof session, flags, .guidApplication = application, .lpszPasswordA = password};
  IS(HOST(Open, &session, DPOPEN_CREATE), DP_OK);
}

static void open_and_join(DWORD flags) {
  open_session(flags, NULL);
  IS(GUEST(Open, &session, DPOPEN_JOIN), DP_OK);
}

static BOOL WINAPI list_entry(DPID id, DWORD type, const DPNAME* name, DWORD flags, void* context) {
  (void)id, (void)type, (void)context;
  sprintf(listed + strlen(listed), "%s:%lx ", name->lpszShortNameA, flags);
  return TRUE;
}

#define LISTS(call, expected) (listed[0] = 0, IS(call, DP_OK), HOLDS(strcmp(listed, expected) == 0))

static BOOL WINAPI take_session(const DPSESSIONDESC2* found, DWORD* timeout, DWORD flags, void* count) {
  (void)timeout;
  if (flags & DPESC_TIMEDOUT) return FALSE;
  session.guidInstance = found->guidInstance;
  return ++*(int*)count;
}

static int search(DWORD flags) {
  int count = 0;
  IS(GUEST(EnumSessions, &session, 1, take_session, &count, flags), DP_OK);
  return count;
}

static int find_session(void) {
  int count = 0;
  for (int i = 0; i < 100 && count == 0; i++) count = search(0);
  return count;
}

static DPID new_group(IDirectPlay4A* play, DPID parent, char* short_name, DWORD flags) {
  DPID id = 0;
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = short_name}};
  IS(parent == 0 ? CALL(play, CreateGroup, &id, &name, NULL, 0, flags)
                 : CALL(play, CreateGroupInGroup, parent, &id, &name, NULL, 0, flags),
     DP_OK);
  return id;
}

static void the_server_player_and_spectators_are_listed(void) {
  open_and_join(0);
  IS(new_player(host, "server", DPPLAYER_SERVERPLAYER), DPID_SERVERPLAYER);
  new_player(host, "eye", DPPLAYER_SPECTATOR);
  new_player(guest, "bob", 0);
  LISTS(GUEST(EnumPlayers, NULL, list_entry, NULL, 0), "bob:0 eye:200 server:100 ");
  LISTS(GUEST(EnumPlayers, NULL, list_entry, NULL, DPENUMPLAYERS_SPECTATOR), "eye:200 ");
}

static void a_message_to_oneself_succeeds_and_is_not_delivered(void) {
  open_session(0, NULL);
  const DPID ann = new_player(host, "ann", 0);
  IS(HOST(Send, ann, ann, 0, "x", 1), DP_OK);
  IS(HOST(Receive, &from, &to, 0, INTO), DPERR_NOMESSAGES);
}

static void the_create_message_counts_the_earlier_players(void) {
  open_and_join(0);
  new_player(host, "ann", 0);
  new_player(guest, "bob", 0);
  IS(next(host), DPSYS_CREATEPLAYERORGROUP);
  IS(got.created.dwCurrentPlayers, 1);
}

static void a_null_name_stays_null_and_an_empty_one_empty(void) {
  open_and_join(0);
  const DPID bob = new_player(guest, "", 0);
  IS(HOST(GetPlayerName, bob, INTO), DP_OK);
  HOLDS(size == sizeof(DPNAME) + 1 && got.name.lpszShortNameA[0] == 0 && got.name.lpszLongNameA == NULL);
  IS(GUEST(SetPlayerName, bob, NULL, 0), DP_OK);
  IS(HOST(GetPlayerName, bob, INTO), DP_OK);
  HOLDS(got.name.lpszShortNameA == NULL);
  IS(GUEST(GetSessionDesc, INTO), DP_OK);
  HOLDS(got.session.lpszSessionNameA == NULL);
}

static void an_asynchronous_search_keeps_its_results(void) {
  open_session(0, NULL);
  IS(search(DPENUMSESSIONS_STOPASYNC), 0);
  IS(search(DPENUMSESSIONS_ASYNC), 0);
  UNTIL(search(DPENUMSESSIONS_ASYNC) == 1) {}
  IS(search(0), 1);
  IS(search(DPENUMSESSIONS_ASYNC), 1);
  IS(search(DPENUMSESSIONS_STOPASYNC), 0);
}

static void only_the_right_password_lists_a_session(void) {
  open_session(DPSESSION_PRIVATE, "right");
  IS(find_session(), 1);
  session.lpszPasswordA = "wrong";
  IS(search(0), 0);
  IS(search(DPENUMSESSIONS_PASSWORDREQUIRED), 0);
}

static void a_session_is_listed_before_joining(void) {
  open_session(0, NULL);
  const DPID reds = new_group(host, 0, "reds", 0);
  new_player(host, "ann", 0);
  IS(HOST(AddPlayerToGroup, reds, new_player(host, "amy", 0)), DP_OK);
  IS(find_session(), 1);
  LISTS(GUEST(EnumPlayers, &session.guidInstance, list_entry, NULL, DPENUMPLAYERS_SESSION), "ann:80 amy:80 ");
  LISTS(GUEST(EnumGroupPlayers, reds, &session.guidInstance, list_entry, NULL, DPENUMPLAYERS_SESSION),
        "amy:80 ");
  IS(GUEST(EnumPlayers, NULL, list_entry, NULL, 0), DPERR_NOSESSIONS);
}

static void groups_nest_and_keep_their_flags(void) {
  DPID parent = 0;
  open_session(0, NULL);
  const DPID army = new_group(host, 0, "army", DPGROUP_HIDDEN);
  const DPID squad = new_group(host, army, "squad", DPGROUP_STAGINGAREA);
  IS(HOST(AddGroupToGroup, army, new_group(host, 0, "allies", 0)), DP_OK);
  IS(GUEST(Open, &session, DPOPEN_JOIN), DP_OK);
  LISTS(GUEST(EnumGroups, NULL, list_entry, NULL, 0), "army:1000 allies:0 ");
  LISTS(GUEST(EnumGroupsInGroup, army, NULL, list_entry, NULL, 0), "allies:400 squad:800 ");
  IS(GUEST(GetGroupParent, squad, &parent), DP_OK);
  IS(parent, army);
  IS(GUEST(GetGroupOwner, army, &parent), DPERR_UNSUPPORTED);
  IS(HOST(DestroyGroup, army), DP_OK);
  IS(GUEST(GetGroupParent, squad, &parent), DPERR_INVALIDGROUP);
  LISTS(GUEST(EnumGroups, NULL, list_entry, NULL, 0), "allies:0 ");
}

static void clients_see_only_the_server(void) {
  IDirectPlay4A* other = new_directplay();
  open_and_join(DPSESSION_CLIENTSERVER);
  IS(CALL(other, Open, &session, DPOPEN_JOIN), DP_OK);
  IS(HOST(CreatePlayer, &from, NULL, NULL, NULL, 0, 0), DPERR_ACCESSDENIED);
  new_player(host, "server", DPPLAYER_SERVERPLAYER);
  UNTIL(GUEST(GetPlayerName, DPID_SERVERPLAYER, INTO) == DP_OK) {}
  const DPID bob = new_player(guest, "bob", 0);
  IS(next(host), DPSYS_CREATEPLAYERORGROUP);
  const DPID cy = new_player(other, "cy", 0);
  IS(CALL(other, Send, cy, DPID_ALLPLAYERS, 0, "c", 1), DP_OK);
  IS(next(host), DPSYS_CREATEPLAYERORGROUP);
  IS(next(host), 'c');
  IS(HOST(Send, DPID_SERVERPLAYER, DPID_ALLPLAYERS, 0, "s", 1), DP_OK);
  IS(next(guest), 's');
  LISTS(GUEST(EnumPlayers, NULL, list_entry, NULL, 0), "bob:0 server:100 ");
  IS(GUEST(Send, bob, cy, 0, "b", 1), DPERR_INVALIDPARAMS);
  IS(CALL(other, Release), 0);
}

static void bad_pointers_are_refused(void) {
  void* const bad = (void*)16;
  DPNAME name = {sizeof name, 0, {bad}};
  IDirectPlayLobby3A* lobby = new_lobby();
  open_session(0, NULL);
  const DPID ann = new_player(host, "ann", 0);
  new_player(host, "amy", 0);
  session.lpszPassword = bad;
  size = 1000;
  const HRESULT results[] = {HOST(QueryInterface, &IID_IUnknown, bad),
                             HOST(InitializeConnection, bad, 0),
                             HOST(EnumConnections, NULL, bad, NULL, 0),
                             HOST(GetCaps, bad, 0),
                             GUEST(Open, bad, DPOPEN_JOIN),
                             GUEST(Open, &session, DPOPEN_CREATE),
                             GUEST(EnumSessions, bad, 0, take_session, NULL, 0),
                             HOST(SetSessionDesc, bad, 0),
                             HOST(GetSessionDesc, bad, &size),
                             HOST(GetSessionDesc, &got, bad),
                             HOST(CreatePlayer, bad, NULL, NULL, NULL, 0, 0),
                             HOST(CreatePlayer, &from, &name, NULL, NULL, 0, 0),
                             HOST(CreateGroup, &from, bad, NULL, 0, 0),
                             HOST(SetPlayerData, ann, bad, 1, 0),
                             HOST(GetPlayerName, ann, bad, &size),
                             HOST(GetPlayerFlags, ann, bad),
                             HOST(GetMessageCount, ann, bad),
                             HOST(EnumPlayers, bad, list_entry, NULL, DPENUMPLAYERS_SESSION),
                             HOST(Send, ann, 0, 0, bad, 1),
                             HOST(SendChatMessage, ann, 0, 0, bad),
                             HOST(Receive, bad, &to, 0, &got, &size),
                             HOST(Receive, &from, &to, 0, bad, &size),
                             LOBBY(CreateCompoundAddress, bad, 1, &got, &size),
                             LOBBY(SetConnectionSettings, 0, 0, bad),
                             LOBBY(RunApplication, 0, &size, bad, NULL),
                             LOBBY(RegisterApplication, 0, bad),
                             LOBBY(SendLobbyMessage, 0, 0, bad, 1),
                             LOBBY(ReceiveLobbyMessage, 0, 0, &from, bad, &size),
                             LOBBY(Connect, 0, bad, NULL)};
  for (size_t i = 0; i < sizeof results / sizeof *results; i++)
    check((int)i, results[i], DPERR_INVALIDPARAMS);
}

static BOOL WINAPI take_first_session(DPSESSIONDESC* found, void* wish, DWORD* timeout, DWORD flags) {
  (void)timeout;
  if (!(flags & DPESC_TIMEDOUT)) *(DPSESSIONDESC*)wish = *found;
  return FALSE;
}

static BOOL WINAPI list_first_entry(DPID id, char* short_name, char* long_name, DWORD flags, void* context) {
  (void)id, (void)flags, (void)context;
  sprintf(listed + strlen(listed), "%s:%s ", short_name, long_name);
  return TRUE;
}

static void the_first_interface_plays(void) {
  IDirectPlay *old_host = NULL, *old_guest = NULL;
  DPSESSIONDESC offer = {sizeof offer, GAME, .dwMaxPlayers = 4, .dwFlags = DPOPEN_CREATE,
                         .szSessionName = "Old"};
  DPSESSIONDESC wish = {sizeof wish, GAME};
  DPID ann = 0, bob = 0;
  HANDLE event = NULL;
  HOST(Close);
  IS(HOST(QueryInterface, &IID_IDirectPlay, (void**)&old_host), S_OK);
  IS(GUEST(QueryInterface, &IID_IDirectPlay, (void**)&old_guest), S_OK);
  IS(CALL(old_host, Open, &offer), DP_OK);
  IS(CALL(old_host, CreatePlayer, &ann, "ann", NULL, &event), DP_OK);
  for (int i = 0; i < 100 && wish.dwSession == 0; i++)
    IS(CALL(old_guest, EnumSessions, &wish, 1, take_first_session, &wish, 0), DP_OK);
  HOLDS(strcmp(wish.szSessionName, "Old") == 0 && wish.dwSession == offer.dwSession);
  wish.dwFlags = DPOPEN_JOIN;
  IS(CALL(old_guest, Open, &wish), DP_OK);
  IS(CALL(old_guest, CreatePlayer, &bob, "bob", "Robert", NULL), DP_OK);
  IS(WaitForSingleObject(event, 60000), WAIT_OBJECT_0);
  IS(CALL(old_host, Receive, &from, &to, DPRECEIVE_ALL, INTO), DP_OK);
  HOLDS(size == 88 && got.created.dpId == bob && strcmp(got.bytes + 12, "Robert") == 0 &&
        strcmp(got.bytes + 64, "bob") == 0);
  LISTS(CALL(old_host, EnumPlayers, 0, list_first_entry, NULL, 0), "bob:Robert ann: ");
  IS(CALL(old_guest, SetPlayerName, bob, "rob", NULL), DP_OK);
  IS(CALL(old_host, GetPlayerName, bob, got.bytes, (size = 20, &size), NULL, NULL), DP_OK);
  HOLDS(strcmp(got.bytes, "rob") == 0);
  IS(CALL(old_guest, Send, bob, ann, 0, "b", 1), DP_OK);
  IS(next(host), 'b'); /* this interface has no message about a new name */
  IS(CALL(old_host, EnableNewPlayers, FALSE), DP_OK);
  IS(CALL(old_guest, CreatePlayer, &from, "late", NULL, NULL), DPERR_CANTCREATEPLAYER);
  IS(CALL(old_guest, Close), DP_OK);
  IS(CALL(old_host, Receive, &from, &to, DPRECEIVE_ALL, INTO), DP_OK);
  HOLDS(size == 8 && got.added.dwType == DPSYS_DESTROYPLAYERORGROUP && got.added.dpIdGroup == bob);
}

/* Under --delay, the guest still lists the session when it asks to join. */
static void a_join_that_crosses_the_close_finds_no_session(void) {
  open_session(0, NULL);
  IS(find_session(), 1);
  IS(HOST(Close), DP_OK);
  IS(GUEST(Open, &session, DPOPEN_JOIN), DPERR_NOSESSIONS);
}

int main(int count, char** words) {
  host = new_directplay();
  guest = new_directplay();
  if (count == 2 && strcmp(words[1], "late") == 0) {
    a_join_that_crosses_the_close_finds_no_session();
    return report();
  }
  the_server_player_and_spectators_are_listed();
  a_message_to_oneself_succeeds_and_is_not_delivered();
  the_create_message_counts_the_earlier_players();
  a_null_name_stays_null_and_an_empty_one_empty();
  an_asynchronous_search_keeps_its_results();
  only_the_right_password_lists_a_session();
  a_session_is_listed_before_joining();
  groups_nest_and_keep_their_flags();
  clients_see_only_the_server();
  bad_pointers_are_refused();
  the_first_interface_plays();
  return report();
}
