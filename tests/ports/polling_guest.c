/* A gasm guest without threads, which polls a link, a room and the LAN. It is also used to measure how much
 * those three add to a module's size, so it must not pull in printf or other text formatting.
 *
 * It echoes whatever arrives on the link whose URL is the param `link`, in the room that the ROOM_ switches
 * configure, and on UDP and TCP port 7 of the LAN that the RELAN_ switches configure. */
#include <relan/net.h>
#include <relan/room.h>
#include <string.h>
#include <winsock2.h>

#define IMPORT(name) __attribute__((import_module("gasm"), import_name(name)))
#define EXPORT(name) __attribute__((export_name(name)))

IMPORT("log") void gasm_log(const char* text, size_t size);
IMPORT("param") int gasm_param(const char* name, size_t name_size, char* value, size_t capacity);

static char buffer[65536];
static int32_t connection;
static relan_room* room;
static SOCKET datagrams;
static SOCKET listener;
static SOCKET stream = INVALID_SOCKET;

static void say(const char* line) { gasm_log(line, strlen(line)); }

static SOCKET open_port(int type) {
  const SOCKET s = socket(AF_INET, type, 0);
  const SOCKADDR_IN name = {.sin_family = AF_INET, .sin_port = htons(7)};
  u_long on = 1;
  ioctlsocket(s, FIONBIO, &on);
  return bind(s, (const SOCKADDR*)&name, sizeof name) == 0 ? s : INVALID_SOCKET;
}

static void poll_link(void) {
  int32_t size = 0;
  while ((size = relan_net_recv(connection, buffer, sizeof buffer)) > 0)
    relan_net_send(connection, buffer, (size_t)size);
  if (size == 0 || connection <= 0) return;
  relan_net_failure(connection, buffer, sizeof buffer);
  say(buffer);
  relan_net_close(connection);
  connection = 0;
}

static void poll_room(void) {
  static const char* const names[] = {"",     "seated", "joined",   "message", "left",
                                      "away", "back",   "unseated", "ended"};
  relan_room_event event = {.size = sizeof event};
  while (relan_room_poll(room, &event) == 1) {
    say(names[event.type]);
    if (event.type == RELAN_EVENT_MESSAGE)
      relan_room_send(room, event.member, event.message_class, event.data, event.data_size);
  }
}

static void poll_lan(void) {
  SOCKADDR from;
  int from_size = sizeof from;
  int size = 0;
  while ((size = recvfrom(datagrams, buffer, sizeof buffer, 0, &from, &from_size)) >= 0)
    sendto(datagrams, buffer, size, 0, &from, from_size);
  if (stream == INVALID_SOCKET) stream = accept(listener, NULL, NULL);
  while ((size = recv(stream, buffer, sizeof buffer, MSG_PEEK)) > 0 && send(stream, buffer, size, 0) == size)
    recv(stream, buffer, size, 0);
  if (size != 0) return;
  closesocket(stream);
  stream = INVALID_SOCKET;
}

EXPORT("gasm_abi_version") int gasm_abi_version(void) { return 0; }

EXPORT("gasm_init") int gasm_init(void) {
  const relan_room_options options = {.size = sizeof options, .hold_seconds = 2, .prefix = "ROOM_"};
  WSADATA data;
  if (gasm_param("link", 4, buffer, sizeof buffer - 1) > 0) connection = relan_net_open(buffer);
  room = relan_room_join(NULL, &options);
  if (WSAStartup(MAKEWORD(2, 2), &data) != 0) return 1;
  datagrams = open_port(SOCK_DGRAM);
  listener = open_port(SOCK_STREAM);
  return listen(listener, 5);
}

EXPORT("gasm_frame") void gasm_frame(void) {
  relan_frame();
  poll_link();
  poll_room();
  poll_lan();
}
