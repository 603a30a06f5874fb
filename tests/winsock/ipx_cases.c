/* IPX and SPX. Wine has neither, so these cases rely only on Microsoft's "Winsock IPX/SPX Annex",
 * "NSPROTO_IPX Socket Options" and function reference. */
#include "harness.h"

// clang-format off
#include <wsipx.h>
#include <wsnwlink.h>
// clang-format on

static SOCKADDR_IPX any_node(u_short network_order_socket) {
  SOCKADDR_IPX name;
  memset(&name, 0, sizeof name);
  name.sa_family = AF_IPX;
  name.sa_socket = network_order_socket;
  return name;
}

static SOCKADDR_IPX name_of(SOCKET s) {
  SOCKADDR_IPX name = any_node(0);
  int size = sizeof name;
  check_equal(HERE("getsockname"), getsockname(s, (SOCKADDR*)&name, &size), 0);
  return name;
}

static int same_name(SOCKADDR_IPX one, SOCKADDR_IPX other) { return memcmp(&one, &other, sizeof one) == 0; }
static SOCKET unbound(enum machine machine, int type, int protocol) {
  on(machine);
  const SOCKET s = keep(socket(AF_IPX, type, protocol));
  check_equal(HERE("socket(AF_IPX)"), s == INVALID_SOCKET ? SOCKET_ERROR : 0, 0);
  return s;
}

static SOCKET bound(enum machine machine, int type, int protocol) {
  const SOCKET s = unbound(machine, type, protocol);
  SOCKADDR_IPX name = any_node(0);
  check_equal(HERE("bind"), bind(s, NAME(name)), 0);
  return s;
}

static SOCKET ipx(enum machine machine) { return bound(machine, SOCK_DGRAM, NSPROTO_IPX); }
static int post_to(SOCKET from, const char* text, SOCKADDR_IPX name) {
  const int sent = sendto(from, text, (int)strlen(text), 0, NAME(name));
  return sent == SOCKET_ERROR ? SOCKET_ERROR : sent != (int)strlen(text);
}

static int post(SOCKET from, const char* text, SOCKET to) { return post_to(from, text, name_of(to)); }
static int broadcast(SOCKET from, const char* text, SOCKET to) {
  SOCKADDR_IPX name = any_node(name_of(to).sa_socket);
  memset(name.sa_nodenum, 0xFF, sizeof name.sa_nodenum);
  return post_to(from, text, name);
}

static SOCKET announcer(void) {
  const SOCKET s = ipx(A);
  check_equal(HERE("SO_BROADCAST"), set_option(s, SOL_SOCKET, SO_BROADCAST, 1), 0);
  return s;
}

static void ipx_bind_fills_in_the_node_and_a_socket_number(void) {
  SOCKADDR_IPX names[2];
  int size = sizeof names;
  OK(getsockname(ipx(A), (SOCKADDR*)names, &size));
  EXPECT(size, 14);
  EXPECT(names[0].sa_family, AF_IPX);
  EXPECT_TRUE(names[0].sa_socket);
  EXPECT_TRUE(memcmp(names[0].sa_nodenum, "\0\0\0\0\0\0", 6));
}

static void ipx_machines_share_a_network_but_not_a_node(void) {
  const SOCKADDR_IPX a = name_of(ipx(A));
  const SOCKADDR_IPX b = name_of(ipx(B));
  OK(memcmp(a.sa_netnum, b.sa_netnum, 4));
  EXPECT_TRUE(memcmp(a.sa_nodenum, b.sa_nodenum, 6));
}

static void ipx_socket_number_is_taken_until_it_is_closed(void) {
  const SOCKET first = ipx(A);
  const SOCKET second = unbound(A, SOCK_DGRAM, NSPROTO_IPX);
  SOCKADDR_IPX name = any_node(name_of(first).sa_socket);
  FAILS(bind(second, NAME(name)), WSAEADDRINUSE);
  OK(close_now(first));
  OK(bind(second, NAME(name)));
  EXPECT(name_of(second).sa_socket, name.sa_socket);
}

static void ipx_socket_numbers_are_not_udp_ports(void) {
  const SOCKET ip = udp_at(B, ANY);
  const SOCKET s = unbound(B, SOCK_DGRAM, NSPROTO_IPX);
  SOCKADDR_IPX name = any_node(htons((u_short)port_of(ip)));
  OK(bind(s, NAME(name)));
  OK(send_text_to(udp(A), "udp", address_of(B), port_of(ip)));
  OK(post(ipx(A), "ipx", s));
  EXPECT_TEXT(next_text(s), "ipx");
  EXPECT_TEXT(next_text(ip), "udp");
}

static void ipx_bind_refuses_a_short_name_and_an_ip_one(void) {
  const SOCKET s = unbound(A, SOCK_DGRAM, NSPROTO_IPX);
  SOCKADDR_IPX name = any_node(0);
  FAILS(bind(s, (SOCKADDR*)&name, sizeof name - 1), WSAEFAULT);
  FAILS_EITHER(bind_to(s, ANY, 0), WSAEAFNOSUPPORT, WSAEFAULT);
}

static void ipx_refuses_the_other_types_protocol(void) {
  FAILS_EITHER(keep(socket(AF_IPX, SOCK_STREAM, NSPROTO_IPX)), WSAEPROTONOSUPPORT, WSAEPROTOTYPE);
  FAILS_EITHER(keep(socket(AF_IPX, SOCK_DGRAM, NSPROTO_SPX)), WSAEPROTONOSUPPORT, WSAEPROTOTYPE);
}

static void ipx_names_the_sender_who_can_be_answered(void) {
  const SOCKET a = ipx(A);
  const SOCKET b = ipx(B);
  SOCKADDR_IPX from[2];
  int size = sizeof from;
  OK(post(a, "ping", b));
  EXPECT(wait_for(b, READABLE), READABLE);
  EXPECT(recvfrom(b, scratch, 100, 0, (SOCKADDR*)from, &size), 4);
  EXPECT(size, 14);
  EXPECT_TRUE(same_name(from[0], name_of(a)));
  OK(post_to(b, "pong", from[0]));
  EXPECT_TEXT(next_text(a), "pong");
}

static void ipx_reaches_its_own_node(void) {
  const SOCKET to = ipx(A);
  OK(post(ipx(A), "me", to));
  EXPECT_TEXT(next_text(to), "me");
}

static void ipx_network_0_is_the_local_one(void) {
  const SOCKET to = ipx(B);
  SOCKADDR_IPX name = name_of(to);
  memset(name.sa_netnum, 0, sizeof name.sa_netnum);
  OK(post_to(ipx(A), "local", name));
  EXPECT_TEXT(next_text(to), "local");
}

static void ipx_sendto_binds(void) {
  const SOCKET to = ipx(B);
  const SOCKET s = unbound(A, SOCK_DGRAM, NSPROTO_IPX);
  OK(post(s, "x", to));
  EXPECT_TEXT(next_text(to), "x");
  EXPECT_TRUE(name_of(s).sa_socket);
}

static void ipx_truncates_with_an_error(void) {
  const SOCKET from = ipx(A);
  const SOCKET to = ipx(B);
  OK(post(from, "0123456789", to));
  OK(post(from, "next", to));
  FAILS(receive(to, 4, 0), WSAEMSGSIZE);
  EXPECT_TEXT(scratch, "0123");
  EXPECT_TEXT(next_text(to), "next");
}

static void ipx_connect_gives_a_default_peer_and_shuts_out_others(void) {
  const SOCKET peer = ipx(A);
  const SOCKET s = ipx(B);
  SOCKADDR_IPX name = name_of(peer);
  OK(connect(s, NAME(name)));
  OK(send_text(s, "hello"));
  EXPECT_TEXT(next_text(peer), "hello");
  OK(post(ipx(A), "stranger", s));
  OK(post(peer, "peer", s));
  EXPECT_TEXT(next_text(s), "peer");
}

/* Games rely on this case and the next three. */
static void ipx_broadcast_needs_no_option(void) {
  const SOCKET from = ipx(A);
  const SOCKET to = ipx(B);
  OK(broadcast(from, "hello", to));
  EXPECT_TEXT(next_text(to), "hello");
}

static void ipx_takes_options_that_mean_nothing_to_it(void) {
  const SOCKET s = ipx(A);
  OK(set_linger(s, 1, 0));
  OK(set_option(s, SOL_SOCKET, 16399, 1));
}

static void ipx_recvfrom_takes_an_address_without_a_size(void) {
  const SOCKET to = ipx(B);
  SOCKADDR_IPX from;
  OK(post(ipx(A), "x", to));
  EXPECT(wait_for(to, READABLE), READABLE);
  EXPECT(recvfrom(to, scratch, 10, 0, (SOCKADDR*)&from, NULL), 1);
}

static void ipx_socket_number_is_shared_if_the_second_socket_asks(void) {
  SOCKADDR_IPX name;
  int size = sizeof name;
  OK(getsockname(ipx(A), (SOCKADDR*)&name, &size));
  const SOCKET second = keep(socket(AF_IPX, SOCK_DGRAM, NSPROTO_IPX));
  OK(set_option(second, SOL_SOCKET, SO_REUSEADDR, 1));
  OK(bind(second, NAME(name)));
}

static void ipx_broadcast_is_heard_once(void) {
  const SOCKET from = announcer();
  const SOCKET to = ipx(B);
  OK(broadcast(from, "hello", to));
  OK(broadcast(from, "marker", to));
  EXPECT_TEXT(next_text(to), "hello");
  EXPECT_TEXT(next_text(to), "marker");
}

static void ipx_broadcast_can_be_declined(void) {
  const SOCKET from = announcer();
  const SOCKET to = ipx(B);
  OK(set_option(to, NSPROTO_IPX, IPX_RECEIVE_BROADCAST, FALSE));
  OK(broadcast(from, "hello", to));
  OK(post(from, "marker", to));
  EXPECT_TEXT(next_text(to), "marker");
}

static void ipx_packet_type_comes_from_the_protocol(void) {
  EXPECT(option(ipx(A), NSPROTO_IPX, IPX_PTYPE), 0);
  EXPECT(option(bound(A, SOCK_DGRAM, NSPROTO_IPX + 4), NSPROTO_IPX, IPX_PTYPE), 4);
  EXPECT(option(bound(A, SOCK_DGRAM, NSPROTO_IPX + 255), NSPROTO_IPX, IPX_PTYPE), 255);
}

static void ipx_hears_every_packet_type_by_default(void) {
  const SOCKET to = ipx(B);
  OK(post(bound(A, SOCK_DGRAM, NSPROTO_IPX + 4), "four", to));
  EXPECT_TEXT(next_text(to), "four");
}

static void ipx_filter_passes_only_its_packet_type(void) {
  const SOCKET to = ipx(B);
  OK(set_option(to, NSPROTO_IPX, IPX_FILTERPTYPE, 4));
  EXPECT(option(to, NSPROTO_IPX, IPX_FILTERPTYPE), 4);
  OK(post(ipx(A), "zero", to));
  OK(post(bound(A, SOCK_DGRAM, NSPROTO_IPX + 4), "four", to));
  EXPECT_TEXT(next_text(to), "four");
}

static void ipx_packet_type_can_be_changed(void) {
  const SOCKET from = ipx(A);
  const SOCKET to = ipx(B);
  OK(set_option(to, NSPROTO_IPX, IPX_FILTERPTYPE, 17));
  OK(post(from, "before", to));
  OK(set_option(from, NSPROTO_IPX, IPX_PTYPE, 17));
  EXPECT(option(from, NSPROTO_IPX, IPX_PTYPE), 17);
  OK(post(from, "after", to));
  EXPECT_TEXT(next_text(to), "after");
}

static void ipx_filter_can_be_stopped(void) {
  const SOCKET to = ipx(B);
  OK(set_option(to, NSPROTO_IPX, IPX_FILTERPTYPE, 4));
  OK(set_option(to, NSPROTO_IPX, IPX_STOPFILTERPTYPE, 4));
  OK(post(ipx(A), "zero", to));
  EXPECT_TEXT(next_text(to), "zero");
}

static void ipx_extended_address_carries_the_packet_type(void) {
  const SOCKET from = ipx(A);
  const SOCKET to = ipx(B);
  struct {
    SOCKADDR_IPX name;
    unsigned char type;
    unsigned char flags;
  } sent = {name_of(to), 20, 0}, heard = {any_node(0), 0, 9};
  int size = sizeof heard;
  char letter = 0;
  OK(set_option(from, NSPROTO_IPX, IPX_EXTENDED_ADDRESS, TRUE));
  OK(set_option(to, NSPROTO_IPX, IPX_EXTENDED_ADDRESS, TRUE));
  EXPECT(sendto(from, "x", 1, 0, NAME(sent)), 1);
  EXPECT(recvfrom(to, &letter, 1, 0, (SOCKADDR*)&heard, &size), 1);
  EXPECT(size, 16);
  EXPECT(heard.type, 20);
  EXPECT(heard.flags & 1, 0); /* not a broadcast */
}

static void ipx_address_describes_the_one_adapter(void) {
  const SOCKET s = ipx(A);
  const SOCKADDR_IPX name = name_of(s);
  IPX_ADDRESS_DATA adapter;
  int size = sizeof adapter;
  memset(&adapter, 0, sizeof adapter);
  EXPECT(option(s, NSPROTO_IPX, IPX_MAX_ADAPTER_NUM), 1);
  OK(getsockopt(s, NSPROTO_IPX, IPX_ADDRESS, (char*)&adapter, &size));
  OK(memcmp(adapter.netnum, name.sa_netnum, 4));
  OK(memcmp(adapter.nodenum, name.sa_nodenum, 6));
  EXPECT(adapter.wan, FALSE);
  EXPECT_RANGE(adapter.maxpkt, 546, 65535);
  adapter.adapternum = 1;
  EXPECT(getsockopt(s, NSPROTO_IPX, IPX_ADDRESS, (char*)&adapter, &size), SOCKET_ERROR);
}

/* Every IPX network carries 576 bytes, of which 30 are the header. */
static void ipx_carries_a_datagram_of_its_maxsize(void) {
  const SOCKET from = ipx(A);
  const SOCKET to = ipx(B);
  SOCKADDR_IPX name = name_of(to);
  const int most = option(from, NSPROTO_IPX, IPX_MAXSIZE);
  EXPECT_RANGE(most, 546, 65535);
  write_pattern(scratch, 0, most + 1);
  EXPECT(sendto(from, scratch, most, 0, NAME(name)), most);
  EXPECT(receive(to, most + 1, 0), most);
  EXPECT_TRUE(is_pattern(scratch, 0, most));
}

static struct pair spx_connection(int type, int protocol) {
  const SOCKET listening = bound(B, type, protocol);
  SOCKADDR_IPX name = name_of(listening);
  struct pair pair;
  pair.client = unbound(A, type, protocol);
  check_equal(HERE("listen"), listen(listening, 5), 0);
  check_equal(HERE("connect"), connect(pair.client, NAME(name)), 0);
  pair.server = accepted(listening);
  return pair;
}

static void spx_ends_agree_on_their_names(void) {
  const struct pair p = spx_connection(SOCK_SEQPACKET, NSPROTO_SPX);
  SOCKADDR_IPX peer;
  int size = sizeof peer;
  EXPECT(option(p.server, SOL_SOCKET, SO_TYPE), SOCK_SEQPACKET);
  OK(getpeername(p.server, (SOCKADDR*)&peer, &size));
  EXPECT_TRUE(same_name(peer, name_of(p.client)));
  OK(getpeername(p.client, (SOCKADDR*)&peer, &size));
  EXPECT_TRUE(same_name(peer, name_of(p.server)));
}

static void spx_seqpacket_keeps_boundaries(void) {
  const struct pair p = spx_connection(SOCK_SEQPACKET, NSPROTO_SPX);
  OK(send_text(p.client, "one"));
  OK(send_text(p.client, "two"));
  OK(send_text(p.client, "three"));
  Sleep(100); /* so that the messages could be coalesced */
  EXPECT_TEXT(next_text(p.server), "one");
  EXPECT_TEXT(next_text(p.server), "two");
  EXPECT_TEXT(next_text(p.server), "three");
}

static void spx_seqpacket_joins_a_message_of_many_packets(void) {
  const struct pair p = spx_connection(SOCK_SEQPACKET, NSPROTO_SPXII);
  write_pattern(scratch, 0, 8000);
  EXPECT(send(p.server, scratch, 8000, 0), 8000);
  OK(send_text(p.server, "next"));
  EXPECT(receive(p.client, 20000, 0), 8000);
  EXPECT_TRUE(is_pattern(scratch, 0, 8000));
  EXPECT_TEXT(next_text(p.client), "next");
}

/* Microsoft documents that a reliable protocol keeps the data, but not whether that includes the part already
 * returned. */
static void spx_seqpacket_loses_nothing_to_a_short_buffer(void) {
  const struct pair p = spx_connection(SOCK_SEQPACKET, NSPROTO_SPX);
  OK(send_text(p.client, "0123456789"));
  if (receive(p.server, 4, 0) != 4) EXPECT(WSAGetLastError(), WSAEMSGSIZE);
  EXPECT_TEXT(scratch, "0123");
  EXPECT_TRUE(strstr(next_text(p.server), "456789"));
}

static void spx_stream_ignores_boundaries(void) {
  const struct pair p = spx_connection(SOCK_STREAM, NSPROTO_SPX);
  OK(send_text(p.client, "abc"));
  OK(send_text(p.client, "defg"));
  EXPECT_TEXT(stream_text(p.server, 2), "ab");
  EXPECT_TEXT(stream_text(p.server, 5), "cdefg");
}

static void spx_stream_pushes_back_and_loses_nothing(void) {
  const struct pair p = spx_connection(SOCK_STREAM, NSPROTO_SPX);
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  EXPECT(WSAGetLastError(), WSAEWOULDBLOCK);
  EXPECT(receive_pattern(p.server, sent), sent);
}

static void spx_connect_is_refused_by_a_closed_socket(void) {
  SOCKADDR_IPX name = name_of(bound(B, SOCK_SEQPACKET, NSPROTO_SPX));
  FAILS(connect(unbound(A, SOCK_SEQPACKET, NSPROTO_SPX), NAME(name)), WSAECONNREFUSED);
}

static void spx_close_is_read_as_0_after_the_data(void) {
  const struct pair p = spx_connection(SOCK_STREAM, NSPROTO_SPX);
  OK(send_text(p.client, "bye"));
  OK(close_now(p.client));
  EXPECT_TEXT(stream_text(p.server, 3), "bye");
  EXPECT(receive(p.server, 10, 0), 0);
}

/* WSARecv() uses an error to distinguish a close from an empty message. recv() is documented to return 0 for
 * every socket type. */
static void spx_seqpacket_close_ends_the_messages(void) {
  const struct pair p = spx_connection(SOCK_SEQPACKET, NSPROTO_SPX);
  OK(send_text(p.client, "bye"));
  OK(close_now(p.client));
  EXPECT_TEXT(next_text(p.server), "bye");
  const int result = receive(p.server, 10, 0);
  if (result != SOCKET_ERROR || WSAGetLastError() != WSAEDISCON) EXPECT(result, 0);
}

const struct test_case ipx_cases[] = {
    CASE_THAT(NEEDS_IPX, ipx_bind_fills_in_the_node_and_a_socket_number),
    CASE_THAT(NEEDS_IPX | NEEDS_TWO_MACHINES, ipx_machines_share_a_network_but_not_a_node),
    CASE_THAT(NEEDS_IPX, ipx_socket_number_is_taken_until_it_is_closed),
    CASE_THAT(NEEDS_IPX, ipx_socket_numbers_are_not_udp_ports),
    CASE_THAT(NEEDS_IPX, ipx_bind_refuses_a_short_name_and_an_ip_one),
    CASE_THAT(NEEDS_IPX, ipx_refuses_the_other_types_protocol),
    CASE_THAT(NEEDS_IPX, ipx_names_the_sender_who_can_be_answered),
    CASE_THAT(NEEDS_IPX, ipx_reaches_its_own_node),
    CASE_THAT(NEEDS_IPX, ipx_network_0_is_the_local_one),
    CASE_THAT(NEEDS_IPX, ipx_sendto_binds),
    CASE_THAT(NEEDS_IPX, ipx_truncates_with_an_error),
    CASE_THAT(NEEDS_IPX, ipx_connect_gives_a_default_peer_and_shuts_out_others),
    CASE_THAT(NEEDS_IPX, ipx_broadcast_needs_no_option),
    CASE_THAT(NEEDS_IPX, ipx_takes_options_that_mean_nothing_to_it),
    CASE_THAT(NEEDS_IPX, ipx_recvfrom_takes_an_address_without_a_size),
    CASE_THAT(NEEDS_IPX, ipx_socket_number_is_shared_if_the_second_socket_asks),
    CASE_THAT(NEEDS_IPX, ipx_broadcast_is_heard_once),
    CASE_THAT(NEEDS_IPX, ipx_broadcast_can_be_declined),
    CASE_THAT(NEEDS_IPX, ipx_packet_type_comes_from_the_protocol),
    CASE_THAT(NEEDS_IPX, ipx_hears_every_packet_type_by_default),
    CASE_THAT(NEEDS_IPX, ipx_filter_passes_only_its_packet_type),
    CASE_THAT(NEEDS_IPX, ipx_packet_type_can_be_changed),
    CASE_THAT(NEEDS_IPX, ipx_filter_can_be_stopped),
    CASE_THAT(NEEDS_IPX, ipx_extended_address_carries_the_packet_type),
    CASE_THAT(NEEDS_IPX, ipx_address_describes_the_one_adapter),
    CASE_THAT(NEEDS_IPX, ipx_carries_a_datagram_of_its_maxsize),
    CASE_THAT(NEEDS_IPX, spx_ends_agree_on_their_names),
    CASE_THAT(NEEDS_IPX, spx_seqpacket_keeps_boundaries),
    CASE_THAT(NEEDS_IPX, spx_seqpacket_joins_a_message_of_many_packets),
    CASE_THAT(NEEDS_IPX, spx_seqpacket_loses_nothing_to_a_short_buffer),
    CASE_THAT(NEEDS_IPX, spx_stream_ignores_boundaries),
    CASE_THAT(NEEDS_IPX, spx_stream_pushes_back_and_loses_nothing),
    CASE_THAT(NEEDS_IPX, spx_connect_is_refused_by_a_closed_socket),
    CASE_THAT(NEEDS_IPX, spx_close_is_read_as_0_after_the_data),
    CASE_THAT(NEEDS_IPX, spx_seqpacket_close_ends_the_messages),
    END_OF_CASES,
};
