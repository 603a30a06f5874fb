/* Unicast UDP. A case proves that a datagram was dropped by receiving a later datagram first. */
#include "harness.h"

/* Microsoft has this in mstcpip.h, and mingw in mswsock.h. */
#ifndef SIO_UDP_CONNRESET
#define SIO_UDP_CONNRESET 0x9800000Cu
#endif

struct route {
  SOCKET from;      /* on A */
  SOCKET to;        /* on B */
  SOCKADDR_IN name; /* of `to` */
};

static struct route new_route(void) {
  struct route route;
  route.to = udp_at(B, ANY);
  route.from = udp_at(A, ANY);
  route.name = endpoint(address_of(B), port_of(route.to));
  return route;
}

static int post(struct route route, const char* text) {
  return send_text_to(route.from, text, address_of(B), port_of(route.to));
}

static void carries(int size) {
  struct route r = new_route();
  OK(set_option(r.from, SOL_SOCKET, SO_SNDBUF, 1 << 17));
  OK(set_option(r.to, SOL_SOCKET, SO_RCVBUF, 1 << 17));
  write_pattern(scratch, 0, size);
  EXPECT(sendto(r.from, scratch, size, 0, NAME(r.name)), size);
  EXPECT(receive(r.to, SCRATCH_SIZE - 1, 0), size);
  EXPECT_TRUE(is_pattern(scratch, 0, size));
  OK(post(r, "next"));
  EXPECT_TEXT(next_text(r.to), "next");
}

static void udp_carries_0_bytes(void) { carries(0); }

static void udp_carries_1400_bytes(void) { carries(1400); }

static void udp_carries_1472_bytes(void) { carries(1472); }

static void udp_carries_1473_bytes(void) { carries(1473); }

static void udp_carries_8192_bytes(void) { carries(8192); }

static void udp_carries_65507_bytes(void) { carries(MAX_DATAGRAM); }

static void udp_refuses_65508_bytes_and_more(void) {
  struct route r = new_route();
  FAILS(sendto(r.from, scratch, MAX_DATAGRAM + 1, 0, NAME(r.name)), WSAEMSGSIZE);
  FAILS(sendto(r.from, scratch, 65536, 0, NAME(r.name)), WSAEMSGSIZE);
  FAILS(sendto(r.from, scratch, SCRATCH_SIZE, 0, NAME(r.name)), WSAEMSGSIZE);
  OK(post(r, "marker"));
  EXPECT_TEXT(next_text(r.to), "marker");
}

static void udp_names_the_sender_who_can_be_answered(void) {
  const struct route r = new_route();
  SOCKADDR_IN from;
  OK(post(r, "ping"));
  EXPECT(receive_from(r.to, &from), 4);
  EXPECT(from.sin_family, AF_INET);
  EXPECT(from.sin_addr.s_addr, address_of(A));
  EXPECT(ntohs(from.sin_port), port_of(r.from));
  EXPECT(sendto(r.to, "pong", 4, 0, NAME(from)), 4);
  EXPECT_TEXT(next_text(r.from), "pong");
}

static void udp_keeps_boundaries_and_order(void) {
  struct route r = new_route();
  for (int size = 1; size <= 40; ++size) EXPECT(sendto(r.from, scratch, size, 0, NAME(r.name)), size);
  for (int size = 1; size <= 40; ++size) EXPECT(receive(r.to, 100, 0), size);
}

static void udp_truncates_with_an_error_and_drops_the_rest(void) {
  const struct route r = new_route();
  OK(post(r, "0123456789"));
  OK(post(r, "next"));
  FAILS(receive(r.to, 4, 0), WSAEMSGSIZE);
  EXPECT_TEXT(scratch, "0123");
  EXPECT_TEXT(next_text(r.to), "next");
}

static void udp_names_the_sender_of_what_it_truncates(void) {
  const struct route r = new_route();
  SOCKADDR_IN from = endpoint(ANY, 0);
  int size = sizeof from;
  OK(post(r, "0123456789"));
  EXPECT(wait_for(r.to, READABLE), READABLE);
  FAILS(recvfrom(r.to, scratch, 4, 0, (SOCKADDR*)&from, &size), WSAEMSGSIZE);
  EXPECT(ntohs(from.sin_port), port_of(r.from));
}

static void udp_fills_an_exact_buffer(void) {
  const struct route r = new_route();
  OK(post(r, "four"));
  EXPECT(receive(r.to, 4, 0), 4);
}

static void udp_peek_leaves_the_datagram(void) {
  const struct route r = new_route();
  OK(post(r, "first"));
  OK(post(r, "second"));
  EXPECT(receive(r.to, 100, MSG_PEEK), 5);
  EXPECT_TEXT(scratch, "first");
  EXPECT_TEXT(next_text(r.to), "first");
  EXPECT_TEXT(next_text(r.to), "second");
}

static void udp_short_peek_fails_and_leaves_it_whole(void) {
  const struct route r = new_route();
  OK(post(r, "0123456789"));
  FAILS(receive(r.to, 4, MSG_PEEK), WSAEMSGSIZE);
  EXPECT_TEXT(scratch, "0123");
  EXPECT_TEXT(next_text(r.to), "0123456789");
}

static void udp_sendto_binds_to_the_wildcard(void) {
  const SOCKET to = udp_at(B, ANY);
  const SOCKET s = udp(A);
  SOCKADDR_IN from;
  OK(send_text_to(s, "x", address_of(B), port_of(to)));
  EXPECT(receive_from(to, &from), 1);
  EXPECT(port_of(s), ntohs(from.sin_port));
  EXPECT(local_address(s), ANY);
  FAILS(bind_to(s, ANY, 0), WSAEINVAL);
}

static void udp_unbound_socket_cannot_receive(void) {
  const SOCKET s = udp(A);
  OK(set_nonblocking(s, 1));
  FAILS(recvfrom(s, scratch, 10, 0, NULL, NULL), WSAEINVAL);
  FAILS(recv(s, scratch, 10, 0), WSAEINVAL);
}

static void udp_nonblocking_receive_would_block(void) {
  const SOCKET s = udp_at(A, ANY);
  OK(set_nonblocking(s, 1));
  FAILS(recvfrom(s, scratch, 10, 0, NULL, NULL), WSAEWOULDBLOCK);
  FAILS(recv(s, scratch, 10, MSG_PEEK), WSAEWOULDBLOCK);
}

/* Like a game's main loop, which polls and never blocks in the library. */
static void udp_arrives_while_polled(void) {
  const struct route r = new_route();
  const DWORD start = GetTickCount();
  int result = SOCKET_ERROR;
  OK(set_nonblocking(r.to, 1));
  OK(post(r, "hello"));
  for (int i = 0; i < 100000000 && result == SOCKET_ERROR && GetTickCount() - start < PATIENCE_MS; ++i) {
    result = recv(r.to, scratch, 100, 0);
    if (i % 50 == 49) Sleep(1);
  }
  EXPECT(result, 5);
}

static void udp_receive_times_out(void) {
  const SOCKET s = udp_at(A, ANY);
  const DWORD start = GetTickCount();
  OK(set_option(s, SOL_SOCKET, SO_RCVTIMEO, 100));
  FAILS(recv(s, scratch, 10, 0), WSAETIMEDOUT);
  EXPECT_TRUE(GetTickCount() - start >= 50);
}

static void udp_socket_can_be_made_to_block_again(void) {
  const SOCKET s = udp_at(A, ANY);
  OK(set_option(s, SOL_SOCKET, SO_RCVTIMEO, 20));
  OK(set_nonblocking(s, 1));
  FAILS(recv(s, scratch, 10, 0), WSAEWOULDBLOCK);
  OK(set_nonblocking(s, 0));
  FAILS(recv(s, scratch, 10, 0), WSAETIMEDOUT);
}

static void udp_fionread_gives_a_datagrams_size(void) {
  const struct route r = new_route();
  EXPECT(bytes_waiting(r.to), 0);
  OK(post(r, "seven.."));
  EXPECT(wait_for_bytes(r.to, 1), 7);
  EXPECT(receive(r.to, 100, 0), 7);
  EXPECT(bytes_waiting(r.to), 0);
}

static void udp_fionread_counts_every_datagram(void) {
  const struct route r = new_route();
  const SOCKET witness = udp_at(B, ANY);
  OK(post(r, "one"));
  OK(post(r, "three"));
  OK(send_text_to(r.from, "marker", address_of(B), port_of(witness)));
  EXPECT_TEXT(next_text(witness), "marker");
  EXPECT(bytes_waiting(r.to), 8);
}

static void reaches_itself_at(u_long address) {
  const SOCKET to = udp_at(A, ANY);
  SOCKADDR_IN from;
  OK(send_text_to(udp(A), "me", address, port_of(to)));
  EXPECT(receive_from(to, &from), 2);
  EXPECT(from.sin_addr.s_addr, address);
}

static void udp_reaches_loopback(void) { reaches_itself_at(LOOPBACK); }

static void udp_reaches_own_address(void) { reaches_itself_at(address_of(A)); }

static void udp_loopback_socket_does_not_hear_the_lan(void) {
  const SOCKET to = udp_at(B, LOOPBACK);
  const SOCKET witness = udp_at(B, ANY);
  const SOCKET from = udp(A);
  OK(send_text_to(from, "lan", address_of(B), port_of(to)));
  OK(send_text_to(from, "sent", address_of(B), port_of(witness)));
  EXPECT_TEXT(next_text(witness), "sent");
  OK(send_text_to(udp(B), "marker", LOOPBACK, port_of(to)));
  EXPECT_TEXT(next_text(to), "marker");
}

static void udp_loopback_stays_on_its_machine(void) {
  const struct route r = new_route();
  OK(send_text_to(udp(A), "local", LOOPBACK, port_of(r.to)));
  OK(post(r, "marker"));
  EXPECT_TEXT(next_text(r.to), "marker");
}

static void udp_connect_gives_a_default_peer(void) {
  const SOCKET to = udp_at(B, ANY);
  const SOCKET s = udp(A);
  SOCKADDR_IN peer;
  int size = sizeof peer;
  FAILS(getpeername(s, (SOCKADDR*)&peer, &size), WSAENOTCONN);
  OK(connect_to(s, address_of(B), port_of(to)));
  OK(getpeername(s, (SOCKADDR*)&peer, &size));
  EXPECT(peer.sin_addr.s_addr, address_of(B));
  EXPECT(ntohs(peer.sin_port), port_of(to));
  OK(send_text(s, "hello"));
  EXPECT_TEXT(next_text(to), "hello");
}

static void udp_connect_reveals_own_address(void) {
  const int port = port_of(udp_at(B, ANY));
  const SOCKET s = udp(A);
  OK(connect_to(s, address_of(B), port));
  EXPECT(local_address(s), address_of(A));
  EXPECT_RANGE(port_of(s), 1025, 65535);
}

static void udp_connect_shuts_out_other_senders(void) {
  const struct route r = new_route();
  OK(connect_to(r.to, address_of(A), port_of(r.from)));
  OK(send_text_to(udp(A), "stranger", address_of(B), port_of(r.to)));
  OK(post(r, "peer"));
  EXPECT_TEXT(next_text(r.to), "peer");
}

static void udp_connect_again_changes_the_peer(void) {
  struct route r = new_route();
  const SOCKET other = udp_at(B, ANY);
  OK(connect(r.from, NAME(r.name)));
  OK(connect_to(r.from, address_of(B), port_of(other)));
  OK(send_text(r.from, "hello"));
  EXPECT_TEXT(next_text(other), "hello");
}

static void udp_connect_to_zeros_dissolves_it(void) {
  struct route r = new_route();
  SOCKADDR_IN zeros;
  memset(&zeros, 0, sizeof zeros);
  OK(connect_to(r.to, address_of(A), port_of(r.from)));
  OK(connect(r.to, NAME(zeros)));
  FAILS(send_text(r.to, "x"), WSAENOTCONN);
  EXPECT(port_of(r.to), ntohs(r.name.sin_port));
  EXPECT(sendto(udp(A), "stranger", 8, 0, NAME(r.name)), 8);
  EXPECT_TEXT(next_text(r.to), "stranger");
}

static void udp_connect_to_the_wildcard_dissolves_it(void) {
  struct route r = new_route();
  OK(connect(r.from, NAME(r.name)));
  OK(connect_to(r.from, ANY, 0));
  FAILS(send_text(r.from, "x"), WSAENOTCONN);
}

static void udp_sendto_overrides_the_peer_once(void) {
  struct route r = new_route();
  const SOCKET other = udp_at(B, ANY);
  OK(connect(r.from, NAME(r.name)));
  OK(send_text_to(r.from, "aside", address_of(B), port_of(other)));
  OK(send_text(r.from, "usual"));
  EXPECT_TEXT(next_text(other), "aside");
  EXPECT_TEXT(next_text(r.to), "usual");
}

static void udp_send_needs_a_peer(void) { FAILS(send_text(udp_at(A, ANY), "x"), WSAENOTCONN); }

static void udp_shutdown_of_sending(void) {
  const struct route r = new_route();
  OK(connect_to(r.to, address_of(A), port_of(r.from)));
  OK(shutdown(r.to, SD_SEND));
  FAILS(send_text(r.to, "x"), WSAESHUTDOWN);
  OK(post(r, "still heard"));
  EXPECT_TEXT(next_text(r.to), "still heard");
}

static void udp_shutdown_of_receiving_needs_no_peer(void) {
  const struct route r = new_route();
  OK(set_nonblocking(r.from, 1));
  OK(shutdown(r.from, SD_RECEIVE));
  FAILS(recv(r.from, scratch, 10, 0), WSAESHUTDOWN);
  OK(post(r, "still sent"));
  EXPECT_TEXT(next_text(r.to), "still sent");
}

static void udp_sendto_refuses_a_short_name(void) {
  struct route r = new_route();
  FAILS(sendto(r.from, "x", 1, 0, (SOCKADDR*)&r.name, sizeof r.name - 1), WSAEFAULT);
}

static void udp_sendto_refuses_null_data(void) {
  struct route r = new_route();
  FAILS(sendto(r.from, NULL, 10, 0, NAME(r.name)), WSAEFAULT);
}

static void udp_sendto_refuses_another_family(void) {
  struct route r = new_route();
  r.name.sin_family = 99;
  FAILS(sendto(r.from, "x", 1, 0, NAME(r.name)), WSAEAFNOSUPPORT);
}

static void udp_sendto_refuses_the_wildcard(void) {
  const SOCKET s = udp_at(A, ANY);
  FAILS(send_text_to(s, "x", ANY, port_of(s)), WSAEADDRNOTAVAIL);
}

static void udp_has_no_out_of_band_data(void) {
  struct route r = new_route();
  FAILS(sendto(r.from, "x", 1, MSG_OOB, NAME(r.name)), WSAEOPNOTSUPP);
}

static void udp_recvfrom_refuses_a_short_name(void) {
  const struct route r = new_route();
  SOCKADDR from;
  int size = sizeof from - 1;
  OK(post(r, "x"));
  EXPECT(wait_for(r.to, READABLE), READABLE);
  FAILS(recvfrom(r.to, scratch, 10, 0, &from, &size), WSAEFAULT);
}

static void udp_recv_refuses_null(void) {
  const struct route r = new_route();
  OK(post(r, "x"));
  EXPECT(wait_for(r.to, READABLE), READABLE);
  FAILS(recv(r.to, NULL, 10, 0), WSAEFAULT);
}

static void udp_to_an_absent_machine_vanishes(void) {
  const struct route r = new_route();
  OK(send_text_to(r.from, "lost", absent_address(), port_of(r.to)));
  OK(post(r, "marker"));
  EXPECT_TEXT(next_text(r.to), "marker");
}

/* A player who has left must not end the hosting game's receive loop. */
static void udp_closed_port_gives_no_reset_once_that_is_off(void) {
  const struct route r = new_route();
  const SOCKET leaver = udp_at(B, ANY);
  const int port = port_of(leaver);
  BOOL report = FALSE;
  DWORD size = 0;
  OK(WSAIoctl(r.from, SIO_UDP_CONNRESET, &report, sizeof report, NULL, 0, &size, NULL, NULL));
  OK(close_now(leaver));
  for (int i = 0; i < 3; ++i) OK(send_text_to(r.from, "gone", address_of(B), port));
  OK(post(r, "ping"));
  EXPECT_TEXT(next_text(r.to), "ping");
  OK(send_text_to(r.to, "pong", address_of(A), port_of(r.from)));
  EXPECT_TEXT(next_text(r.from), "pong");
}

/* Any datagram may be dropped, but a full queue must not be reported as a network error. */
static void udp_flood_fails_only_by_blocking(void) {
  struct route r = new_route();
  const SOCKET witness = udp_at(B, ANY);
  OK(set_nonblocking(r.from, 1));
  for (int i = 0; i < 1000; ++i) {
    if (sendto(r.from, scratch, 1000, 0, NAME(r.name)) != 1000) EXPECT(WSAGetLastError(), WSAEWOULDBLOCK);
  }
  EXPECT(receive(r.to, 2000, 0), 1000);
  for (int ms = 0; ms < PATIENCE_MS && sets_within(witness, READABLE, 20) == 0; ms += 20) {
    send_text_to(r.from, "after", address_of(B), port_of(witness));
  }
  EXPECT_TEXT(next_text(witness), "after");
}

const struct test_case udp_cases[] = {
    CASE(udp_carries_0_bytes),
    CASE(udp_carries_1400_bytes),
    CASE(udp_carries_1472_bytes),
    CASE(udp_carries_1473_bytes),
    CASE(udp_carries_8192_bytes),
    CASE(udp_carries_65507_bytes),
    CASE(udp_refuses_65508_bytes_and_more),
    CASE(udp_names_the_sender_who_can_be_answered),
    CASE(udp_keeps_boundaries_and_order),
    CASE(udp_truncates_with_an_error_and_drops_the_rest),
    CASE(udp_names_the_sender_of_what_it_truncates),
    CASE(udp_fills_an_exact_buffer),
    CASE(udp_peek_leaves_the_datagram),
    CASE(udp_short_peek_fails_and_leaves_it_whole),
    CASE(udp_sendto_binds_to_the_wildcard),
    CASE(udp_unbound_socket_cannot_receive),
    CASE(udp_nonblocking_receive_would_block),
    CASE(udp_arrives_while_polled),
    CASE(udp_receive_times_out),
    CASE(udp_socket_can_be_made_to_block_again),
    CASE(udp_fionread_gives_a_datagrams_size),
    CASE(udp_fionread_counts_every_datagram),
    CASE(udp_reaches_loopback),
    CASE(udp_reaches_own_address),
    CASE(udp_loopback_socket_does_not_hear_the_lan),
    CASE_THAT(NEEDS_TWO_MACHINES, udp_loopback_stays_on_its_machine),
    CASE(udp_connect_gives_a_default_peer),
    CASE(udp_connect_reveals_own_address),
    CASE(udp_connect_shuts_out_other_senders),
    CASE(udp_connect_again_changes_the_peer),
    CASE(udp_connect_to_zeros_dissolves_it),
    CASE(udp_connect_to_the_wildcard_dissolves_it),
    CASE(udp_sendto_overrides_the_peer_once),
    CASE(udp_send_needs_a_peer),
    CASE(udp_shutdown_of_sending),
    CASE(udp_shutdown_of_receiving_needs_no_peer),
    CASE(udp_sendto_refuses_a_short_name),
    CASE(udp_sendto_refuses_null_data),
    CASE(udp_sendto_refuses_another_family),
    CASE(udp_sendto_refuses_the_wildcard),
    CASE(udp_has_no_out_of_band_data),
    CASE(udp_recvfrom_refuses_a_short_name),
    CASE(udp_recv_refuses_null),
    CASE(udp_to_an_absent_machine_vanishes),
    CASE(udp_closed_port_gives_no_reset_once_that_is_off),
    CASE(udp_flood_fails_only_by_blocking),
    END_OF_CASES,
};
