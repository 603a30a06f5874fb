/* What the DirectPlay test programs share. Each prints its failed checks, and then a count. */
#pragma once

#define INITGUID
#include <dplobby.h>
#include <stdio.h>
#include <string.h>

DEFINE_GUID(GAME, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11);

static int checks, failures;

static inline void check(int line, long value, long expected) {
  checks++;
  if (value != expected && ++failures > 0) printf("line %d gave %lx, not %lx\n", line, value, expected);
}
#define IS(value, expected) check(__LINE__, (long)(value), (long)(expected))
#define HOLDS(condition) IS((condition) != 0, 1)
#define CALL(object, method, ...) (object)->lpVtbl->method(object, ##__VA_ARGS__)
#define HOST(...) CALL(host, __VA_ARGS__)
#define GUEST(...) CALL(guest, __VA_ARGS__)
#define LOBBY(...) CALL(lobby, __VA_ARGS__)

static inline int report(void) {
  printf("%d checks, %d failed\n", checks, failures);
  return failures > 0;
}

/* The last message, or the last result of a method that was given INTO. */
static DPID from, to;
static DWORD size;
static union {
  char bytes[1100000];
  DPNAME name;
  DPSESSIONDESC2 session;
  DPLCONNECTION connection;
  DPLMSG_SYSTEMMESSAGE lobby;
  DPMSG_CREATEPLAYERORGROUP created;
  DPMSG_DESTROYPLAYERORGROUP destroyed;
  DPMSG_SETPLAYERORGROUPDATA data;
  DPMSG_SETPLAYERORGROUPNAME renamed;
  DPMSG_SETSESSIONDESC described;
  DPMSG_ADDPLAYERTOGROUP added;
  DPMSG_SENDCOMPLETE sent;
  DPMSG_CHAT chat;
} got;

#define INTO &got, (size = sizeof got, &size)

/* Repeats the statement that follows every 5 ms while the condition is false, for at most a minute. */
#define UNTIL(condition) for (int tries = 0; tries < 12000 && !(condition); tries++, Sleep(5))

/* Waits for a message. Returns a system message's type, or the first byte of any other message. */
static inline long next(IDirectPlay4* play) {
  HRESULT result = DPERR_NOMESSAGES;
  UNTIL((result = CALL(play, Receive, &from, &to, 0, INTO)) != DPERR_NOMESSAGES) {}
  if (result != DP_OK) return result;
  return from == DPID_SYSMSG ? (long)got.created.dwType : got.bytes[0];
}

static inline IDirectPlayLobby3A* new_lobby(void) {
  IDirectPlayLobby3A* lobby = NULL;
  CoInitialize(NULL);
  IS(CoCreateInstance(&CLSID_DirectPlayLobby, NULL, CLSCTX_ALL, &IID_IDirectPlayLobby3A, (void**)&lobby),
     S_OK);
  return lobby;
}

/* Returns an ANSI object with the TCP/IP provider. */
static inline IDirectPlay4A* new_directplay(void) {
  IDirectPlayLobby3A* lobby = new_lobby();
  IDirectPlay4A* play = NULL;
  IS(CoCreateInstance(&CLSID_DirectPlay, NULL, CLSCTX_ALL, &IID_IDirectPlay4A, (void**)&play), S_OK);
  IS(LOBBY(CreateAddress, &DPSPGUID_TCPIP, &DPAID_INet, "", 1, INTO), DP_OK);
  IS(CALL(play, InitializeConnection, &got, 0), DP_OK);
  LOBBY(Release);
  return play;
}

static inline DPID new_player(IDirectPlay4A* play, char* short_name, DWORD flags) {
  DPID id = 0;
  DPNAME name = {sizeof name, 0, {.lpszShortNameA = short_name}};
  IS(CALL(play, CreatePlayer, &id, &name, NULL, NULL, 0, flags), DP_OK);
  return id;
}
