/* IPv6: loopback, dual-stack sockets, and a room's link-local addresses and multicast. */
#include "harness.h"

static SOCKADDR_IN6 name6(int port) {
  SOCKADDR_IN6 name;
  memset(&name, 0, sizeof name);
  name.sin6_family = AF_INET6;
  name.sin6_port = htons((u_short)port);
  return name;
}

/* An address of the form FIRST::LAST. */
static SOCKADDR_IN6 short_name(int first, int last, int port) {
  SOCKADDR_IN6 name = name6(port);
  name.sin6_addr.s6_addr[0] = (u_char)(first >> 8);
  name.sin6_addr.s6_addr[1] = (u_char)first;
  name.sin6_addr.s6_addr[15] = (u_char)last;
  return name;
}

static SOCKADDR_IN6 mapped(u_long address, int port) {
  SOCKADDR_IN6 name = name6(port);
  memset(&name.sin6_addr.s6_addr[10], 0xFF, 2);
  memcpy(&name.sin6_addr.s6_addr[12], &address, 4);
  return name;
}

static SOCKADDR_IN6 link_local(enum machine machine, int port) {
  SOCKADDR_IN6 name = short_name(0xFE80, (int)(ntohl(address_of(machine)) & 0xFF), port);
  memcpy(&name.sin6_addr.s6_addr[10], "\x0A\xFF\xFE", 3);
  name.sin6_scope_id = 2;
  return name;
}

static int is_same(SOCKADDR_IN6 one, SOCKADDR_IN6 other) { return memcmp(&one, &other, sizeof one) == 0; }

/* Returns a socket that is bound to the wildcard. */
static SOCKET socket6(enum machine machine, int type, int is_dual) {
  const SOCKADDR_IN6 any = name6(0);
  on(machine);
  const SOCKET s = keep(socket(AF_INET6, type, 0));
  if (is_dual) set_option(s, IPPROTO_IPV6, IPV6_V6ONLY, 0);
  check_equal(HERE("bind"), bind(s, NAME(any)), 0);
  return s;
}

static SOCKADDR_IN6 name_from(int(WSAAPI* getter)(SOCKET, SOCKADDR*, int*), SOCKET s) {
  SOCKADDR_IN6 name = name6(0);
  int size = sizeof name;
  getter(s, (SOCKADDR*)&name, &size);
  return name;
}

static int port6(SOCKET s) { return ntohs(name_from(getsockname, s).sin6_port); }

static int post(SOCKET s, const char* text, SOCKADDR_IN6 to) {
  return sendto(s, text, (int)strlen(text), 0, NAME(to)) > 0 ? 0 : SOCKET_ERROR;
}

static SOCKADDR_IN6 next_sender(SOCKET s) {
  SOCKADDR_IN6 from = name6(0);
  int size = sizeof from;
  if (wait_for(s, READABLE) == READABLE) recvfrom(s, scratch, 100, 0, (SOCKADDR*)&from, &size);
  return from;
}

static void ipv6_datagram_on_loopback(void) {
  const SOCKET from = socket6(A, SOCK_DGRAM, 0);
  const SOCKET to = socket6(A, SOCK_DGRAM, 0);
  OK(post(from, "x", short_name(0, 1, port6(to))));
  EXPECT_TRUE(is_same(next_sender(to), short_name(0, 1, port6(from))));
}

static void ipv6_only_socket_leaves_the_ipv4_port_free(void) {
  const SOCKET six = socket6(A, SOCK_DGRAM, 0);
  const SOCKET four = udp(A);
  OK(bind_to(four, ANY, port6(six)));
  OK(send_text_to(four, "four", LOOPBACK, port6(six)));
  OK(post(six, "six", short_name(0, 1, port6(six))));
  EXPECT_TEXT(next_text(six), "six");
  EXPECT_TEXT(next_text(four), "four");
}

static void dual_stack_datagrams_have_mapped_addresses(void) {
  const SOCKET dual = socket6(B, SOCK_DGRAM, 1);
  const SOCKET four = udp_at(A, ANY);
  OK(send_text_to(four, "question", address_of(B), port6(dual)));
  const SOCKADDR_IN6 sender = next_sender(dual);
  EXPECT_TRUE(is_same(sender, mapped(address_of(A), port_of(four))));
  OK(post(dual, "answer", sender));
  EXPECT_TEXT(next_text(four), "answer");
}

static void dual_stack_listener_accepts_both_families(void) {
  const SOCKET listening = socket6(A, SOCK_STREAM, 1);
  const SOCKADDR_IN6 name = short_name(0, 1, port6(listening));
  OK(listen(listening, 5));
  const SOCKET four = tcp(A);
  OK(connect_to(four, LOOPBACK, port6(listening)));
  EXPECT_TRUE(is_same(name_from(getpeername, accepted(listening)), mapped(LOOPBACK, port_of(four))));
  const SOCKET six = socket6(A, SOCK_STREAM, 0);
  OK(connect(six, NAME(name)));
  EXPECT_TRUE(is_same(name_from(getpeername, accepted(listening)), short_name(0, 1, port6(six))));
}

static void link_local_addresses_carry_datagrams_and_streams(void) {
  const SOCKET to = socket6(B, SOCK_DGRAM, 0);
  const SOCKET listening = socket6(B, SOCK_STREAM, 0);
  const SOCKET from = socket6(A, SOCK_DGRAM, 0);
  const SOCKET client = socket6(A, SOCK_STREAM, 0);
  const SOCKADDR_IN6 server_name = link_local(B, port6(listening));
  OK(post(from, "x", link_local(B, port6(to))));
  EXPECT_TRUE(is_same(next_sender(to), link_local(A, port6(from))));
  OK(listen(listening, 5));
  OK(connect(client, NAME(server_name)));
  const SOCKET server = accepted(listening);
  EXPECT_TRUE(is_same(name_from(getpeername, server), link_local(A, port6(client))));
  OK(send_text(client, "hello"));
  EXPECT_TEXT(next_text(server), "hello");
}

static void ipv6_multicast_reaches_only_the_groups_members(void) {
  const SOCKET to = socket6(B, SOCK_DGRAM, 0);
  const SOCKET from = socket6(A, SOCK_DGRAM, 0);
  const IPV6_MREQ request = {short_name(0xFF02, 0x77, 0).sin6_addr, 0};
  OK(setsockopt(to, IPPROTO_IPV6, IPV6_JOIN_GROUP, (const char*)&request, sizeof request));
  OK(post(from, "another group", short_name(0xFF02, 0x78, port6(to))));
  OK(post(from, "the group", short_name(0xFF02, 0x77, port6(to))));
  OK(post(from, "all nodes", short_name(0xFF02, 1, port6(to))));
  EXPECT_TEXT(next_text(to), "the group");
  EXPECT_TEXT(next_text(to), "all nodes");
}

static void global_ipv6_addresses_are_unreachable(void) {
  const SOCKADDR_IN6 global = short_name(0x2001, 1, 9);
  FAILS(post(socket6(A, SOCK_DGRAM, 0), "x", global), WSAENETUNREACH);
  FAILS(connect(socket6(A, SOCK_STREAM, 0), NAME(global)), WSAENETUNREACH);
}

const struct test_case ipv6_cases[] = {
    CASE_THAT(NEEDS_IPV6, ipv6_datagram_on_loopback),
    CASE_THAT(NEEDS_IPV6, ipv6_only_socket_leaves_the_ipv4_port_free),
    CASE_THAT(NEEDS_IPV6, dual_stack_datagrams_have_mapped_addresses),
    CASE_THAT(NEEDS_IPV6, dual_stack_listener_accepts_both_families),
    CASE_THAT(NEEDS_ROOM, link_local_addresses_carry_datagrams_and_streams),
    CASE_THAT(NEEDS_ROOM, ipv6_multicast_reaches_only_the_groups_members),
    CASE_THAT(NEEDS_ROOM, global_ipv6_addresses_are_unreachable),
    END_OF_CASES,
};
