/* The chat runs three threads: one reads datagrams, one accepts connections, and one sends the periodic
 * hellos and probes. Lines are sent on the console's thread. */
#include "chat.h"

#include <string.h>
#include <winsock2.h>

/* windows.h must follow winsock2.h, or it includes WinSock 1. */
#include <windows.h>

#include "lan.h"
#include "packet.h"
#include "peers.h"
#include "sap.h"

enum { THREADS = 3 };

/* These variables are set before the threads start, and do not change until the threads have ended. */
static const Lan* lan;
static Sender self;
static SOCKET datagrams = INVALID_SOCKET;
static SOCKET listener = INVALID_SOCKET;
static SOCKET sap = INVALID_SOCKET; /* only on IPX */
static HANDLE stop;

static HANDLE threads[THREADS];

/* Waits for `ms` or until the chat stops. Returns nonzero if the chat is still running. */
static int running_after(DWORD ms) { return WaitForSingleObject(stop, ms) == WAIT_TIMEOUT; }

/* Sending */

static int send_datagram(const Address* to, int type, const char* text) {
  char bytes[MAX_PACKET];
  const int size = packet_write(bytes, type, &self, text);
  return sendto(datagrams, bytes, size, 0, &to->any, lan->address_size) == size;
}

static int send_line(const Peer* peer, const char* text) {
  char bytes[MAX_PACKET];
  if (peer->route == ROUTE_DATAGRAM) return send_datagram(&peer->address, PACKET_LINE, text);
  return lan_deliver(lan, &peer->address, bytes, packet_write(bytes, PACKET_LINE, &self, text));
}

static void broadcast(int type) {
  const Address everyone = lan_everyone(lan, lan->datagram.port);
  send_datagram(&everyone, type, "");
}

static void say_hello(int alone) {
  if (lan == &LAN_IPX) {
    sap_announce();
    if (alone) sap_query();
  } else {
    broadcast(PACKET_HELLO);
  }
}

static void say_goodbye(void) {
  if (lan == &LAN_IPX) {
    sap_going_down();
  } else {
    broadcast(PACKET_BYE);
  }
}

/* Receiving */

static void receive(const char* bytes, int size, const Address* source, const char* transport) {
  Packet packet;
  if (!packet_read(&packet, bytes, size) || memcmp(packet.sender.id, self.id, ID_SIZE) == 0) return;

  const Address from = lan_with_port(source, lan->datagram.port);
  switch (packet.type) {
    case PACKET_HELLO: peers_heard(&from, packet.sender.name); break;
    case PACKET_ANSWER: peers_answered(&from); break;
    case PACKET_BYE: peers_left(&from); break;
    case PACKET_PROBE:
      peers_heard(&from, packet.sender.name);
      send_datagram(&from, PACKET_ANSWER, "");
      break;
    case PACKET_LINE:
      peers_heard(&from, packet.sender.name);
      console_printf("[%s] %s: %s", transport, packet.sender.name, packet.text);
      break;
    default: break;
  }
}

/* The threads */

static DWORD WINAPI read_datagrams(LPVOID unused) {
  (void)unused;
  while (running_after(0)) {
    /* Prefer the chat socket to the SAP socket, so that a peer's last line is handled before its SAP shutdown
     * notice. */
    const SOCKET ready = lan_wait(datagrams, sap, TICK_MS);
    if (ready == datagrams) {
      char bytes[MAX_PACKET];
      Address from;
      int from_size = sizeof from;
      const int size = recvfrom(datagrams, bytes, sizeof bytes, 0, &from.any, &from_size);
      receive(bytes, size, &from, lan->datagram.name);
    } else if (ready != INVALID_SOCKET) {
      sap_receive();
    }
  }
  return 0;
}

static DWORD WINAPI take_connections(LPVOID unused) {
  (void)unused;
  while (running_after(0)) {
    if (lan_wait(listener, INVALID_SOCKET, TICK_MS) == INVALID_SOCKET) continue;
    Address from;
    int from_size = sizeof from;
    const SOCKET connection = accept(listener, &from.any, &from_size);
    if (connection == INVALID_SOCKET) continue;

    char bytes[MAX_PACKET + 1]; /* the extra byte detects an oversized packet */
    receive(bytes, lan_read_all(connection, bytes, sizeof bytes), &from, lan->stream.name);
    closesocket(connection);
  }
  return 0;
}

static DWORD WINAPI keep_in_touch(LPVOID unused) {
  unsigned tick = 0;
  (void)unused;
  do {
    Peer peers[MAX_PEERS];
    peers_tick();
    const int count = peers_copy(peers);
    if (tick++ % TICKS_PER_HELLO == 0) say_hello(count == 0);
    for (int i = 0; i < count; i++) {
      if (peers[i].route == ROUTE_UNKNOWN) send_datagram(&peers[i].address, PACKET_PROBE, "");
    }
  } while (running_after(TICK_MS));
  return 0;
}

/* Starting and stopping */

static int open_sockets(void) {
  datagrams = lan_open_datagrams(lan, lan->datagram.port);
  if (datagrams == INVALID_SOCKET) return 0;
  listener = lan_open_listener(lan);
  if (listener == INVALID_SOCKET) return 0;
  if (lan != &LAN_IPX) return 1;
  sap = sap_open(datagrams, self.name);
  return sap != INVALID_SOCKET;
}

static int start_threads(void) {
  static const LPTHREAD_START_ROUTINE jobs[THREADS] = {read_datagrams, take_connections, keep_in_touch};
  stop = CreateEvent(NULL, TRUE, FALSE, NULL);
  for (int i = 0; i < THREADS; i++) {
    threads[i] = stop != NULL ? CreateThread(NULL, 0, jobs[i], NULL, 0, NULL) : NULL;
    if (threads[i] == NULL) {
      console_printf("! cannot start a thread");
      return 0;
    }
  }
  return 1;
}

static void end_threads(void) {
  if (stop == NULL) return;
  SetEvent(stop);
  for (int i = 0; i < THREADS && threads[i] != NULL; i++) {
    WaitForSingleObject(threads[i], INFINITE);
    CloseHandle(threads[i]);
  }
  CloseHandle(stop);
}

static void clean_up(void) {
  if (datagrams != INVALID_SOCKET) closesocket(datagrams);
  if (listener != INVALID_SOCKET) closesocket(listener);
  if (sap != INVALID_SOCKET) closesocket(sap);
  peers_free();
  WSACleanup();
}

int chat_start(const char* name, int use_ipx) {
  WSADATA winsock;
  const int error = WSAStartup(MAKEWORD(2, 2), &winsock);
  if (error != 0) {
    console_printf("! cannot start WinSock: error %d", error);
    return 0;
  }

  char machine[256] = "";
  gethostname(machine, sizeof machine);
  sender_init(&self, name, machine, GetTickCount());
  lan = use_ipx ? &LAN_IPX : &LAN_IP;
  peers_init();

  if (open_sockets()) {
    console_printf("* you are %s, on %s", self.name, lan->datagram.name);
    if (start_threads()) return 1;
    end_threads();
  }
  clean_up();
  return 0;
}

static int any_route_unknown(const Peer* peers, int count) {
  for (int i = 0; i < count; i++) {
    if (peers[i].route == ROUTE_UNKNOWN) return 1;
  }
  return 0;
}

void chat_say(const char* text) {
  Peer peers[MAX_PEERS];
  int count = peers_copy(peers);

  /* Wait for the probes of peers that have just joined. */
  for (int ticks = 0; ticks <= MAX_PROBES && any_route_unknown(peers, count); ticks++) {
    Sleep(TICK_MS);
    count = peers_copy(peers);
  }
  for (int i = 0; i < count; i++) {
    if (!send_line(&peers[i], text)) console_printf("! %s did not get that", peers[i].name);
  }
}

void chat_stop(void) {
  end_threads(); /* stop the threads first, so that no hello follows the goodbye */
  say_goodbye();
  clean_up();
}
