/* TCP connection setup. A port that is bound but not listening serves as a closed port, since no other
 * process can then take it. */
#include "harness.h"

static SOCKET connecting_to(SOCKET target) {
  const SOCKET s = tcp(A);
  check_equal(HERE("FIONBIO"), set_nonblocking(s, 1), 0);
  check_error(HERE("a non-blocking connect"), connect_to(s, address_of(B), port_of(target)), WSAEWOULDBLOCK,
              WSAEWOULDBLOCK);
  return s;
}

static void talk(SOCKET client, SOCKET server) {
  OK(send_text(client, "ping"));
  EXPECT_TEXT(stream_text(server, 4), "ping");
  OK(send_text(server, "pong"));
  EXPECT_TEXT(stream_text(client, 4), "pong");
}

static void has_peer(SOCKET s, u_long address, int port) {
  SOCKADDR_IN names[2];
  int size = sizeof names;
  OK(getpeername(s, (SOCKADDR*)names, &size));
  EXPECT(size, 16);
  EXPECT(names[0].sin_family, AF_INET);
  EXPECT(names[0].sin_addr.s_addr, address);
  EXPECT(ntohs(names[0].sin_port), port);
}

static void tcp_connects_and_talks_both_ways(void) {
  const struct pair p = connection();
  talk(p.client, p.server);
}

static void tcp_ends_agree_on_their_names(void) {
  const struct pair p = connection();
  EXPECT(local_address(p.client), address_of(A));
  EXPECT(local_address(p.server), address_of(B));
  has_peer(p.client, address_of(B), port_of(p.server));
  has_peer(p.server, address_of(A), port_of(p.client));
}

static void connects_to_itself_at(u_long address) {
  const SOCKET listening = listener(A);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address, port_of(listening)));
  const SOCKET server = accepted(listening);
  EXPECT(local_address(server), address);
  has_peer(client, address, port_of(listening));
  has_peer(server, address, port_of(client));
  talk(client, server);
}

static void tcp_connects_to_loopback(void) { connects_to_itself_at(LOOPBACK); }

static void tcp_connects_to_own_address(void) { connects_to_itself_at(address_of(A)); }

static void tcp_connects_from_its_bound_port(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = tcp_at(A, ANY);
  const int port = port_of(client);
  OK(connect_to(client, address_of(B), port_of(listening)));
  has_peer(accepted(listening), address_of(A), port);
}

static void tcp_loopback_listener_refuses_the_lan(void) {
  const SOCKET listening = tcp_at(B, LOOPBACK);
  OK(listen(listening, 5));
  FAILS(connect_to(tcp(A), address_of(B), port_of(listening)), WSAECONNREFUSED);
}

static void listen_needs_a_bound_socket(void) { FAILS(listen(tcp(A), 5), WSAEINVAL); }

static void listen_refuses_udp(void) { FAILS(listen(udp_at(A, ANY), 5), WSAEOPNOTSUPP); }

static void listen_refuses_a_connected_socket(void) { FAILS(listen(connection().client, 5), WSAEISCONN); }

static void listen_may_be_repeated(void) { OK(listen(listener(A), 1)); }

static void listen_raises_a_backlog_below_1(void) {
  for (int backlog = -1; backlog <= 0; ++backlog) {
    const SOCKET listening = tcp_at(B, ANY);
    const SOCKET client = tcp(A);
    OK(listen(listening, backlog));
    OK(connect_to(client, address_of(B), port_of(listening)));
    talk(client, accepted(listening));
  }
}

/* A WinSock provider may choose its own backlog. Linux leaves an excess connection waiting. */
static void listen_refuses_beyond_its_backlog(void) {
  const SOCKET listening = tcp_at(B, ANY);
  int waiting = 0;
  OK(listen(listening, 2));
  while (waiting <= 200 && connect_to(tcp(A), address_of(B), port_of(listening)) == 0) ++waiting;
  EXPECT_RANGE(waiting, 2, 200);
  EXPECT(WSAGetLastError(), WSAECONNREFUSED);
}

static int accept_at_once(SOCKET s) { return result_of(begin_call(accept_one, s, 0)); }

static void accept_needs_a_listener(void) { FAILS(accept_at_once(tcp_at(A, ANY)), WSAEINVAL); }

static void accept_refuses_udp(void) { FAILS(accept_at_once(udp_at(A, ANY)), WSAEOPNOTSUPP); }

static void accept_would_block(void) {
  const SOCKET listening = listener(A);
  OK(set_nonblocking(listening, 1));
  FAILS(accept_at_once(listening), WSAEWOULDBLOCK);
}

static void accept_names_the_client(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = connecting_to(listening);
  SOCKADDR_IN names[2];
  int size = sizeof names;
  EXPECT(wait_for(listening, READABLE), READABLE);
  EXPECT_TRUE(keep(accept(listening, (SOCKADDR*)names, &size)) != INVALID_SOCKET);
  EXPECT(size, 16);
  EXPECT(names[0].sin_addr.s_addr, address_of(A));
  EXPECT(ntohs(names[0].sin_port), port_of(client));
}

static void accept_refuses_a_short_name(void) {
  const SOCKET listening = listener(B);
  SOCKADDR name;
  int size = sizeof name - 1;
  connecting_to(listening);
  EXPECT(wait_for(listening, READABLE), READABLE);
  FAILS(keep(accept(listening, &name, &size)), WSAEFAULT);
}

static void accept_takes_ten_waiting_clients_in_order(void) {
  const SOCKET listening = listener(B);
  SOCKET clients[10];
  for (int i = 0; i < 10; ++i) {
    clients[i] = tcp(A);
    OK(connect_to(clients[i], address_of(B), port_of(listening)));
  }
  for (int i = 0; i < 10; ++i) has_peer(accepted(listening), address_of(A), port_of(clients[i]));
}

static void accept_finds_what_was_sent_and_closed_before_it(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address_of(B), port_of(listening)));
  OK(send_text(client, "early"));
  OK(close_now(client));
  const SOCKET server = accepted(listening);
  EXPECT_TEXT(stream_text(server, 5), "early");
  EXPECT(receive(server, 10, 0), 0);
}

static void accept_passes_on_nonblocking_mode(void) {
  const SOCKET listening = listener(B);
  OK(set_nonblocking(listening, 1));
  connecting_to(listening);
  const SOCKET server = accepted(listening);
  FAILS(receive_at_once(server), WSAEWOULDBLOCK);
}

static void accept_passes_on_options(void) {
  const SOCKET listening = listener(B);
  OK(set_option(listening, SOL_SOCKET, SO_KEEPALIVE, 1));
  OK(set_option(listening, SOL_SOCKET, SO_RCVBUF, 32768));
  OK(set_option(listening, SOL_SOCKET, SO_RCVTIMEO, 5000));
  OK(set_option(listening, IPPROTO_TCP, TCP_NODELAY, 1));
  connecting_to(listening);
  const SOCKET server = accepted(listening);
  EXPECT(option(server, SOL_SOCKET, SO_KEEPALIVE), 1);
  EXPECT(option(server, SOL_SOCKET, SO_RCVBUF), 32768);
  EXPECT(option(server, SOL_SOCKET, SO_RCVTIMEO), 5000);
  EXPECT(option(server, IPPROTO_TCP, TCP_NODELAY), 1);
  EXPECT(option(server, SOL_SOCKET, SO_ACCEPTCONN), 0);
}

static void connection_outlives_its_listener(void) {
  const SOCKET listening = listener(B);
  const int port = port_of(listening);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address_of(B), port));
  const SOCKET server = accepted(listening);
  OK(close_now(listening));
  talk(client, server);
  FAILS(connect_to(tcp(A), address_of(B), port), WSAECONNREFUSED);
}

/* Accepts a reset or an end of stream, since we found no Microsoft documentation on which is correct. */
static void closing_a_listener_dismisses_who_waits(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address_of(B), port_of(listening)));
  EXPECT(wait_for(listening, READABLE), READABLE);
  OK(close_now(listening));
  const int result = receive(client, 10, 0);
  EXPECT_RANGE(result, SOCKET_ERROR, 0);
  if (result == SOCKET_ERROR) EXPECT(WSAGetLastError(), WSAECONNRESET);
}

/* As when a game hosts a second match. Linux would hold the port for a minute (TIME_WAIT). */
static void listeners_port_is_free_right_after_a_match(void) {
  const SOCKET listening = listener(B);
  const int port = port_of(listening);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address_of(B), port));
  OK(close_now(accepted(listening)));
  EXPECT(receive(client, 10, 0), 0);
  OK(close_now(client));
  OK(close_now(listening));
  const SOCKET again = tcp(B);
  OK(bind_to(again, ANY, port));
  OK(listen(again, 5));
}

static void connect_is_refused_by_a_closed_port(void) {
  const int port = port_of(tcp_at(B, ANY));
  FAILS(connect_to(tcp(A), address_of(B), port), WSAECONNREFUSED);
  FAILS(connect_to(tcp(B), LOOPBACK, port), WSAECONNREFUSED);
}

static void connect_can_be_tried_again_after_a_refusal(void) {
  const SOCKET target = tcp_at(B, ANY);
  const SOCKET client = tcp(A);
  FAILS(connect_to(client, address_of(B), port_of(target)), WSAECONNREFUSED);
  OK(listen(target, 5));
  OK(connect_to(client, address_of(B), port_of(target)));
  talk(client, accepted(target));
}

static void connect_refuses_a_connected_socket(void) {
  const struct pair p = connection();
  FAILS(connect_to(p.client, address_of(B), port_of(p.server)), WSAEISCONN);
}

static void connect_refuses_a_listener(void) {
  const int port = port_of(listener(B));
  FAILS(connect_to(listener(A), address_of(B), port), WSAEINVAL);
}

static void connect_refuses_the_wildcard(void) {
  const int port = port_of(listener(A));
  FAILS(connect_to(tcp(A), ANY, port), WSAEADDRNOTAVAIL);
}

static void connect_refuses_a_short_name(void) {
  SOCKADDR_IN name = endpoint(address_of(B), port_of(listener(B)));
  FAILS(connect(tcp(A), (SOCKADDR*)&name, sizeof name - 1), WSAEFAULT);
}

static void connect_refuses_another_family(void) {
  SOCKADDR_IN name = endpoint(address_of(B), port_of(listener(B)));
  name.sin_family = 99;
  FAILS(connect(tcp(A), NAME(name)), WSAEAFNOSUPPORT);
}

/* Windows would time out after 21 s. A room's member list allows an immediate failure. */
static void connect_to_an_absent_member_is_unreachable(void) {
  FAILS(connect_to(tcp(A), absent_address(), 9), WSAEHOSTUNREACH);
}

static void nonblocking_connect_ends_as_writable(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = connecting_to(listening);
  EXPECT(wait_for(client, ANY_SET), WRITABLE);
  EXPECT(option(client, SOL_SOCKET, SO_ERROR), 0);
  FAILS(connect_to(client, address_of(B), port_of(listening)), WSAEISCONN);
  talk(client, accepted(listening));
}

static void nonblocking_refusal_is_an_exception_alone(void) {
  const SOCKET client = connecting_to(tcp_at(B, ANY));
  /* Wine sometimes briefly reports the socket readable too. */
  EXPECT(wait_for(client, WRITABLE | EXCEPTION), EXCEPTION);
  EXPECT(sets_now(client), EXCEPTION);
  EXPECT(option(client, SOL_SOCKET, SO_ERROR), WSAECONNREFUSED);
}

static void nonblocking_connect_can_be_tried_again(void) {
  const SOCKET target = tcp_at(B, ANY);
  const SOCKET client = connecting_to(target);
  EXPECT(wait_for(client, EXCEPTION), EXCEPTION);
  OK(listen(target, 5));
  FAILS(connect_to(client, address_of(B), port_of(target)), WSAEWOULDBLOCK);
  EXPECT(wait_for(client, ANY_SET), WRITABLE);
  talk(client, accepted(target));
}

/* Only a fake clock keeps the first attempt pending. */
static void nonblocking_connect_is_already_under_way(void) {
  const SOCKET listening = listener(B);
  const SOCKET client = connecting_to(listening);
  FAILS(connect_to(client, address_of(B), port_of(listening)), WSAEALREADY);
  EXPECT(sets_now(client), 0);
}

static void abandoned_connect_leaves_nothing_half_open(void) {
  const SOCKET listening = listener(B);
  const SOCKET marker = tcp(A);
  OK(close_now(connecting_to(listening)));
  OK(connect_to(marker, address_of(B), port_of(listening)));
  OK(send_text(marker, "m"));
  /* The first connection accepted is the marker or the abandoned attempt, which must be closed. */
  EXPECT_RANGE(receive(accepted(listening), 1, 0), SOCKET_ERROR, 1);
}

static void unconnected_tcp_carries_nothing(void) {
  const SOCKET s = tcp_at(A, ANY);
  SOCKADDR name;
  int size = sizeof name;
  FAILS(send_text(s, "x"), WSAENOTCONN);
  FAILS(receive_at_once(s), WSAENOTCONN);
  FAILS(getpeername(s, &name, &size), WSAENOTCONN);
  FAILS(shutdown(s, SD_BOTH), WSAENOTCONN);
}

static void listener_carries_nothing(void) {
  const SOCKET s = listener(A);
  FAILS(receive_at_once(s), WSAENOTCONN);
  FAILS(send_text(s, "x"), WSAENOTCONN);
}

static void getpeername_refuses_a_short_name(void) {
  SOCKADDR name;
  int size = sizeof name - 1;
  FAILS(getpeername(connection().client, &name, &size), WSAEFAULT);
}

const struct test_case connect_cases[] = {
    CASE(tcp_connects_and_talks_both_ways),
    CASE(tcp_ends_agree_on_their_names),
    CASE(tcp_connects_to_loopback),
    CASE(tcp_connects_to_own_address),
    CASE(tcp_connects_from_its_bound_port),
    CASE(tcp_loopback_listener_refuses_the_lan),
    CASE(listen_needs_a_bound_socket),
    CASE(listen_refuses_udp),
    CASE(listen_refuses_a_connected_socket),
    CASE(listen_may_be_repeated),
    CASE(listen_raises_a_backlog_below_1),
    CASE_THAT(NEEDS_TWO_MACHINES, listen_refuses_beyond_its_backlog),
    CASE(accept_needs_a_listener),
    CASE(accept_refuses_udp),
    CASE(accept_would_block),
    CASE(accept_names_the_client),
    CASE(accept_refuses_a_short_name),
    CASE(accept_takes_ten_waiting_clients_in_order),
    CASE(accept_finds_what_was_sent_and_closed_before_it),
    CASE(accept_passes_on_nonblocking_mode),
    CASE(accept_passes_on_options),
    CASE(connection_outlives_its_listener),
    CASE(closing_a_listener_dismisses_who_waits),
    CASE(listeners_port_is_free_right_after_a_match),
    CASE(connect_is_refused_by_a_closed_port),
    CASE(connect_can_be_tried_again_after_a_refusal),
    CASE(connect_refuses_a_connected_socket),
    CASE(connect_refuses_a_listener),
    CASE(connect_refuses_the_wildcard),
    CASE(connect_refuses_a_short_name),
    CASE(connect_refuses_another_family),
    CASE_THAT(NEEDS_TWO_MACHINES, connect_to_an_absent_member_is_unreachable),
    CASE(nonblocking_connect_ends_as_writable),
    CASE(nonblocking_refusal_is_an_exception_alone),
    CASE(nonblocking_connect_can_be_tried_again),
    CASE_THAT(NEEDS_FAKE_CLOCK, nonblocking_connect_is_already_under_way),
    CASE(abandoned_connect_leaves_nothing_half_open),
    CASE(unconnected_tcp_carries_nothing),
    CASE(listener_carries_nothing),
    CASE(getpeername_refuses_a_short_name),
    END_OF_CASES,
};
