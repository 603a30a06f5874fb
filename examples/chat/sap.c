#include "sap.h"

#include <string.h>
#include <windows.h>

#include "peers.h"

/* A query is an operation (2) and a service type (2). A response is an operation and up to 7 entries.
 * Numbers are big-endian. */
enum { SAP_SOCKET = 0x0452, QUERY = 1, RESPONSE = 2, QUERY_SIZE = 4, MAX_ENTRIES = 7 };
enum { TYPE_AT = 0, NAME_AT = 2, NETWORK_AT = 50, NODE_AT = 54, SOCKET_AT = 60, HOPS_AT = 62, ENTRY = 64 };
enum { CHAT_SERVICE = 0x7345, ANY_SERVICE = 0xFFFF };
enum { HOPS_HERE = 1, HOPS_GOING_DOWN = 16 };

static SOCKET sap;
static Address own_address;
static char own_name[MAX_NAME + 1];

static int get16(const char* bytes) { return (BYTE)bytes[0] << 8 | (BYTE)bytes[1]; }

static void put16(char* bytes, int value) {
  bytes[0] = (char)HIBYTE(value);
  bytes[1] = (char)LOBYTE(value);
}

SOCKET sap_open(SOCKET service, const char* name) {
  int size = sizeof own_address;
  getsockname(service, &own_address.any, &size);
  copy_printable(own_name, name, MAX_NAME);
  sap = lan_open_datagrams(&LAN_IPX, SAP_SOCKET);
  return sap;
}

void sap_query(void) {
  const Address everyone = lan_everyone(&LAN_IPX, SAP_SOCKET);
  char query[QUERY_SIZE];
  put16(query, QUERY);
  put16(query + 2, CHAT_SERVICE);
  sendto(sap, query, sizeof query, 0, &everyone.any, sizeof everyone.ipx);
}

static void respond(Address to, int hops) {
  char response[2 + ENTRY] = {0};
  char* entry = response + 2;
  put16(response, RESPONSE);
  put16(entry + TYPE_AT, CHAT_SERVICE);
  memcpy(entry + NAME_AT, own_name, strlen(own_name));
  memcpy(entry + NETWORK_AT, own_address.ipx.sa_netnum, 4);
  memcpy(entry + NODE_AT, own_address.ipx.sa_nodenum, 6);
  put16(entry + SOCKET_AT, ntohs(own_address.ipx.sa_socket));
  put16(entry + HOPS_AT, hops);
  sendto(sap, response, sizeof response, 0, &to.any, sizeof to.ipx);
}

void sap_announce(void) { respond(lan_everyone(&LAN_IPX, SAP_SOCKET), HOPS_HERE); }
void sap_going_down(void) { respond(lan_everyone(&LAN_IPX, SAP_SOCKET), HOPS_GOING_DOWN); }

static void read_entry(const char* entry) {
  char name[MAX_NAME + 1];
  Address address = lan_with_port(&own_address, (u_short)get16(entry + SOCKET_AT));
  memcpy(address.ipx.sa_netnum, entry + NETWORK_AT, 4);
  memcpy(address.ipx.sa_nodenum, entry + NODE_AT, 6);
  copy_printable(name, entry + NAME_AT, MAX_NAME);

  if (get16(entry + TYPE_AT) != CHAT_SERVICE || lan_same_machine(&address, &own_address)) return;
  if (get16(entry + HOPS_AT) >= HOPS_GOING_DOWN) {
    peers_left(&address);
  } else if (name[0] != '\0') {
    peers_heard(&address, name);
  }
}

void sap_receive(void) {
  char bytes[2 + MAX_ENTRIES * ENTRY];
  Address from;
  int from_size = sizeof from;
  const int size = recvfrom(sap, bytes, sizeof bytes, 0, &from.any, &from_size);
  if (size < QUERY_SIZE) return;

  if (get16(bytes) == QUERY && size == QUERY_SIZE) {
    const int wanted = get16(bytes + 2);
    if (wanted == CHAT_SERVICE || wanted == ANY_SERVICE) respond(from, HOPS_HERE);
  } else if (get16(bytes) == RESPONSE && ntohs(from.ipx.sa_socket) == SAP_SOCKET) {
    for (int at = 2; at + ENTRY <= size; at += ENTRY) read_entry(bytes + at);
  }
}
