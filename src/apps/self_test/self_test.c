/* The stand-in for a game that "relan doctor" runs in a room of its own. It makes each kind of call that
 * games make, and prints "self-test: passed STEP" or "self-test: failed STEP: DETAIL" for each. */
#define INITGUID
#include <stdio.h>
#include <string.h>
#include <winsock2.h>
#include <ws2tcpip.h>
/* These need the WinSock headers above. */
#include <dplay.h>
#include <iphlpapi.h>
#include <wsipx.h>

enum { PATIENCE_MS = 5000, DIRECTPLAY_POLL_MS = 50 };

DEFINE_GUID(SELF_TEST_GAME, 0x72656C61, 0x6E2D, 0x7465, 0x73, 0x74, 0, 0, 0, 0, 0, 1);

static const char message[] = "relan";
static char failure[200];
static struct sockaddr_in own;

static int holds(int condition, const char* text) {
  if (!condition) (void)snprintf(failure, sizeof failure, "%.150s, error %d", text, WSAGetLastError());
  return condition;
}

static int succeeds(HRESULT result, const char* text) {
  if (result != DP_OK) (void)snprintf(failure, sizeof failure, "%.150s, error 0x%lX", text, (DWORD)result);
  return result == DP_OK;
}

#define REQUIRE(condition) \
  if (!holds(condition, #condition)) return
#define REQUIRE_DP(call) \
  if (!succeeds(call, #call)) return

static int is_readable(SOCKET s) {
  fd_set set = {1, {s}};
  struct timeval patience = {PATIENCE_MS / 1000, 0};
  return select(0, &set, NULL, NULL, &patience) == 1;
}

static int receives_message(SOCKET s) {
  char text[sizeof message];
  return is_readable(s) && recv(s, text, sizeof text, 0) == sizeof text &&
         memcmp(text, message, sizeof text) == 0;
}

static void check_names(void) {
  char name[256];
  struct addrinfo* list = NULL;
  IP_ADAPTER_INFO adapter;
  ULONG size = sizeof adapter;
  REQUIRE(gethostname(name, sizeof name) == 0);
  REQUIRE(getaddrinfo(name, NULL, NULL, &list) == 0);
  memcpy(&own, list->ai_addr, sizeof own);
  freeaddrinfo(list);
  const struct hostent* host = gethostbyname(name);
  REQUIRE(host != NULL && memcmp(host->h_addr_list[0], &own.sin_addr, sizeof own.sin_addr) == 0);
  REQUIRE(GetAdaptersInfo(&adapter, &size) == NO_ERROR);
  REQUIRE(inet_addr(adapter.IpAddressList.IpAddress.String) == own.sin_addr.s_addr);
}

/* Binds `s` to `name`, and stores the port that it got. */
static int binds(SOCKET s, void* name, int size) {
  const BOOL on = TRUE;
  setsockopt(s, SOL_SOCKET, SO_BROADCAST, (const char*)&on, sizeof on);
  return bind(s, name, size) == 0 && getsockname(s, name, &size) == 0;
}

static void check_udp(void) {
  struct sockaddr_in name = {AF_INET};
  const SOCKET s = socket(AF_INET, SOCK_DGRAM, 0);
  REQUIRE(binds(s, &name, sizeof name));
  name.sin_addr.s_addr = INADDR_BROADCAST;
  REQUIRE(sendto(s, message, sizeof message, 0, (SOCKADDR*)&name, sizeof name) == sizeof message);
  REQUIRE(receives_message(s));
}

static void check_tcp(void) {
  struct sockaddr_in name = own;
  const SOCKET listener = socket(AF_INET, SOCK_STREAM, 0);
  const SOCKET client = socket(AF_INET, SOCK_STREAM, 0);
  REQUIRE(binds(listener, &name, sizeof name) && listen(listener, 1) == 0);
  REQUIRE(connect(client, (SOCKADDR*)&name, sizeof name) == 0);
  REQUIRE(send(client, message, sizeof message, 0) == sizeof message);
  REQUIRE(is_readable(listener) && receives_message(accept(listener, NULL, NULL)));
}

static void check_ipx(void) {
  SOCKADDR_IPX name = {AF_IPX};
  const SOCKET s = socket(AF_IPX, SOCK_DGRAM, NSPROTO_IPX);
  REQUIRE(binds(s, &name, sizeof name));
  memset(name.sa_nodenum, 0xFF, sizeof name.sa_nodenum);
  REQUIRE(sendto(s, message, sizeof message, 0, (SOCKADDR*)&name, sizeof name) == sizeof message);
  REQUIRE(receives_message(s));
}

static BOOL WINAPI take_tcp_ip(const GUID* provider, void* address, DWORD size, const DPNAME* name,
                               DWORD flags, void* play) {
  (void)size, (void)name, (void)flags;
  return !IsEqualGUID(provider, &DPSPGUID_TCPIP) ||
         IDirectPlayX_InitializeConnection((IDirectPlay4A*)play, address, 0) != DP_OK;
}

static HRESULT create_directplay(IDirectPlay4A** play) {
  const HRESULT result =
      CoCreateInstance(&CLSID_DirectPlay, NULL, CLSCTX_INPROC_SERVER, &IID_IDirectPlay4A, (void**)play);
  return result != S_OK ? result
                        : IDirectPlayX_EnumConnections(*play, &SELF_TEST_GAME, take_tcp_ip, *play, 0);
}

static BOOL WINAPI take_session(const DPSESSIONDESC2* found, DWORD* timeout, DWORD flags, void* instance) {
  (void)timeout;
  if ((flags & DPESC_TIMEDOUT) == 0) *(GUID*)instance = found->guidInstance;
  return FALSE;
}

static HRESULT find_session(IDirectPlay4A* play, DPSESSIONDESC2* session) {
  static const GUID none;
  HRESULT result = DP_OK;
  for (int ms = 0; ms < PATIENCE_MS && result == DP_OK && IsEqualGUID(&session->guidInstance, &none);
       ms += DIRECTPLAY_POLL_MS)
    result =
        IDirectPlayX_EnumSessions(play, session, DIRECTPLAY_POLL_MS, take_session, &session->guidInstance, 0);
  return result;
}

static HRESULT receive_from_player(IDirectPlay4A* play, DPID player) {
  HRESULT result = DPERR_NOMESSAGES;
  for (int ms = 0; ms < PATIENCE_MS && result == DPERR_NOMESSAGES; ms += DIRECTPLAY_POLL_MS) {
    char text[sizeof message];
    DWORD size = sizeof text;
    DPID to = 0;
    Sleep(DIRECTPLAY_POLL_MS);
    result = IDirectPlayX_Receive(play, &player, &to, DPRECEIVE_FROMPLAYER, text, &size);
  }
  return result;
}

/* Each DirectPlay object is a member of the room, so this message passes through the relay. */
static void check_directplay(void) {
  DPSESSIONDESC2 hosted = {sizeof hosted, .guidApplication = SELF_TEST_GAME, .lpszSessionNameA = "self-test"};
  DPSESSIONDESC2 wanted = {sizeof wanted, .guidApplication = SELF_TEST_GAME};
  IDirectPlay4A* host = NULL;
  IDirectPlay4A* guest = NULL;
  DPID receiver = 0;
  DPID sender = 0;
  CoInitialize(NULL);
  REQUIRE_DP(create_directplay(&host));
  REQUIRE_DP(create_directplay(&guest));
  REQUIRE_DP(IDirectPlayX_Open(host, &hosted, DPOPEN_CREATE));
  REQUIRE_DP(IDirectPlayX_CreatePlayer(host, &receiver, NULL, NULL, NULL, 0, 0));
  REQUIRE_DP(find_session(guest, &wanted));
  REQUIRE_DP(IDirectPlayX_Open(guest, &wanted, DPOPEN_JOIN));
  REQUIRE_DP(IDirectPlayX_CreatePlayer(guest, &sender, NULL, NULL, NULL, 0, 0));
  REQUIRE_DP(IDirectPlayX_Send(guest, sender, receiver, DPSEND_GUARANTEED, (void*)message, sizeof message));
  REQUIRE_DP(receive_from_player(host, sender));
  REQUIRE_DP(IDirectPlayX_Close(guest));
  REQUIRE_DP(IDirectPlayX_Close(host));
}

/* Proves that calls reach relan.exe, so that no later step can use the real network. */
static void check_hooks(void) {
  WSADATA data;
  const HMODULE dll = GetModuleHandleA(sizeof(void*) == 4 ? "relan32.dll" : "relan64.dll");
  unsigned (*const count_answers)(void) =
      (unsigned (*)(void))(void (*)(void))GetProcAddress(dll, "relan_answers");
  REQUIRE(dll != NULL && count_answers != NULL);
  const unsigned before = count_answers();
  REQUIRE(WSAStartup(MAKEWORD(2, 2), &data) == 0);
  REQUIRE(count_answers() > before);
}

static int passes(const char* step, void (*check)(void)) {
  failure[0] = 0;
  check();
  if (failure[0] == 0) printf("self-test: passed %s\n", step);
  if (failure[0] != 0) printf("self-test: failed %s: %s\n", step, failure);
  (void)fflush(stdout);
  return failure[0] == 0;
}

int main(void) {
  if (!passes("hooks", check_hooks)) {
    puts("This program is a part of relan. To use it, run: relan doctor");
    return 1;
  }
  int failed = !passes("names", check_names);
  failed += !passes("UDP", check_udp);
  failed += !passes("TCP", check_tcp);
  failed += !passes("IPX", check_ipx);
  failed += !passes("DirectPlay", check_directplay);
  return failed > 0;
}
