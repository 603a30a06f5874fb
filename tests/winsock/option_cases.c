/* getsockopt(), setsockopt() and ioctlsocket(). */
#include "harness.h"

static void toggles(SOCKET s, int level, int name, int at_first) {
  EXPECT(option(s, level, name), at_first);
  OK(set_option(s, level, name, !at_first));
  EXPECT(option(s, level, name), !at_first);
  OK(set_option(s, level, name, at_first));
  EXPECT(option(s, level, name), at_first);
}

static void keeps(SOCKET s, int level, int name, int value) {
  OK(set_option(s, level, name, value));
  EXPECT(option(s, level, name), value);
}

static void lingers(SOCKET s, int enabled, int seconds) {
  LINGER value = {0x55, 0x55};
  int size = sizeof value;
  OK(getsockopt(s, SOL_SOCKET, SO_LINGER, (char*)&value, &size));
  EXPECT(size, 4);
  EXPECT(value.l_onoff, enabled);
  EXPECT(value.l_linger, seconds);
}

static void option_broadcast(void) { toggles(udp(A), SOL_SOCKET, SO_BROADCAST, 0); }

static void option_reuseaddr(void) {
  toggles(udp(A), SOL_SOCKET, SO_REUSEADDR, 0);
  toggles(tcp(A), SOL_SOCKET, SO_REUSEADDR, 0);
}

static void option_exclusiveaddruse(void) { toggles(tcp(A), SOL_SOCKET, SO_EXCLUSIVEADDRUSE, 0); }

static void option_keepalive(void) { toggles(tcp(A), SOL_SOCKET, SO_KEEPALIVE, 0); }

static void option_oobinline(void) { toggles(tcp(A), SOL_SOCKET, SO_OOBINLINE, 0); }

static void option_nodelay(void) { toggles(tcp(A), IPPROTO_TCP, TCP_NODELAY, 0); }

static void option_multicast_loop(void) { toggles(udp(A), IPPROTO_IP, IP_MULTICAST_LOOP, 1); }

static void option_dontfragment(void) { toggles(udp(A), IPPROTO_IP, IP_DONTFRAGMENT, 0); }

static void option_multicast_ttl(void) {
  const SOCKET s = udp(A);
  EXPECT(option(s, IPPROTO_IP, IP_MULTICAST_TTL), 1);
  keeps(s, IPPROTO_IP, IP_MULTICAST_TTL, 4);
}

static void option_ttl(void) { keeps(udp(A), IPPROTO_IP, IP_TTL, 33); }

static void options_without_effect_are_accepted(void) {
  const SOCKET s = udp(A);
  OK(set_option(s, SOL_SOCKET, SO_DEBUG, 1));
  OK(set_option(s, SOL_SOCKET, SO_DONTROUTE, 1));
  OK(set_option(s, IPPROTO_IP, IP_TOS, 0x10));
}

static void option_is_on_for_any_value_but_0(void) {
  const SOCKET s = udp(A);
  OK(set_option(s, SOL_SOCKET, SO_BROADCAST, 7));
  EXPECT(option(s, SOL_SOCKET, SO_BROADCAST), 1);
}

static void option_nodelay_takes_one_byte(void) {
  const SOCKET s = tcp(A);
  OK(setsockopt(s, IPPROTO_TCP, TCP_NODELAY, "\1", 1));
  EXPECT(option(s, IPPROTO_TCP, TCP_NODELAY), 1);
}

static void option_buffer_sizes_are_not_0_at_first(void) {
  EXPECT_RANGE(option(udp(A), SOL_SOCKET, SO_RCVBUF), 8192, 1 << 24);
  EXPECT_RANGE(option(udp(A), SOL_SOCKET, SO_SNDBUF), 8192, 1 << 24);
  EXPECT_RANGE(option(tcp(A), SOL_SOCKET, SO_RCVBUF), 8192, 1 << 24);
  EXPECT_RANGE(option(tcp(A), SOL_SOCKET, SO_SNDBUF), 8192, 1 << 24);
}

/* Linux would double the buffer sizes, and clamp them to its own limits. */
static void option_buffer_sizes_read_back_as_set(void) {
  static const int sizes[] = {0, 1000, 65536, 4 << 20};
  for (int i = 0; i < 4; ++i) {
    keeps(udp(A), SOL_SOCKET, SO_RCVBUF, sizes[i]);
    keeps(udp(A), SOL_SOCKET, SO_SNDBUF, sizes[i]);
    keeps(tcp(A), SOL_SOCKET, SO_RCVBUF, sizes[i]);
    keeps(tcp(A), SOL_SOCKET, SO_SNDBUF, sizes[i]);
  }
}

static void option_timeouts_are_milliseconds(void) {
  const SOCKET s = tcp(A);
  EXPECT(option(s, SOL_SOCKET, SO_RCVTIMEO), 0);
  EXPECT(option(s, SOL_SOCKET, SO_SNDTIMEO), 0);
  keeps(s, SOL_SOCKET, SO_RCVTIMEO, 1234);
  keeps(s, SOL_SOCKET, SO_SNDTIMEO, 4321);
  EXPECT(option(s, SOL_SOCKET, SO_RCVTIMEO), 1234);
}

static void option_linger(void) {
  const SOCKET s = tcp(A);
  lingers(s, 0, 0);
  OK(set_linger(s, 1, 7));
  lingers(s, 1, 7);
}

static void option_dontlinger_mirrors_linger(void) {
  const SOCKET s = tcp(A);
  EXPECT(option(s, SOL_SOCKET, SO_DONTLINGER), 1);
  OK(set_linger(s, 1, 7));
  EXPECT(option(s, SOL_SOCKET, SO_DONTLINGER), 0);
  keeps(s, SOL_SOCKET, SO_DONTLINGER, 1);
}

static void option_dontlinger_takes_back_a_reset(void) {
  const struct pair p = connection();
  OK(set_linger(p.server, 1, 0));
  OK(set_option(p.server, SOL_SOCKET, SO_DONTLINGER, 1));
  OK(close_now(p.server));
  EXPECT(receive(p.client, 10, 0), 0);
}

static void option_acceptconn(void) {
  EXPECT(option(tcp_at(A, ANY), SOL_SOCKET, SO_ACCEPTCONN), 0);
  EXPECT(option(listener(A), SOL_SOCKET, SO_ACCEPTCONN), 1);
}

static void option_error_is_0_at_first(void) {
  EXPECT(option(udp(A), SOL_SOCKET, SO_ERROR), 0);
  EXPECT(option(tcp(A), SOL_SOCKET, SO_ERROR), 0);
}

static void option_max_msg_size(void) { EXPECT(option(udp(A), SOL_SOCKET, SO_MAX_MSG_SIZE), MAX_DATAGRAM); }

static void option_type_cannot_be_set(void) {
  FAILS(set_option(tcp(A), SOL_SOCKET, SO_TYPE, SOCK_DGRAM), WSAENOPROTOOPT);
}

static void option_flag_may_have_any_size(void) {
  const int on = 1;
  const SOCKET s = udp(A);
  OK(setsockopt(s, SOL_SOCKET, SO_BROADCAST, (const char*)&on, 0));
  OK(setsockopt(s, SOL_SOCKET, SO_REUSEADDR, (const char*)&on, -1));
  EXPECT(option(s, SOL_SOCKET, SO_BROADCAST), 1);
  EXPECT(option(s, SOL_SOCKET, SO_REUSEADDR), 1);
}

static void option_error_stays_after_it_is_read(void) {
  const int port = port_of(tcp_at(B, ANY));
  const SOCKET s = tcp(A);
  OK(set_nonblocking(s, 1));
  FAILS(connect_to(s, address_of(B), port), WSAEWOULDBLOCK);
  EXPECT(wait_for(s, EXCEPTION), EXCEPTION);
  for (int i = 0; i < 2; i++) EXPECT(option(s, SOL_SOCKET, SO_ERROR), WSAECONNREFUSED);
}

static void success_clears_the_last_error(void) {
  const SOCKET s = udp_at(A, ANY);
  const SOCKADDR_IN self = endpoint(LOOPBACK, port_of(s));
  OK(set_nonblocking(s, 1));
  FAILS(recv(s, scratch, 10, 0), WSAEWOULDBLOCK);
  EXPECT(sendto(s, "x", 1, 0, NAME(self)), 1);
  EXPECT(WSAGetLastError(), 0);
}

static void closesocket_keeps_the_last_error(void) {
  const SOCKET s = tcp(A);
  FAILS(listen(s, 1), WSAEINVAL);
  OK(close_now(s));
  EXPECT(WSAGetLastError(), WSAEINVAL);
}

static void option_linger_is_not_for_udp(void) { FAILS(set_linger(udp(A), 1, 1), WSAENOPROTOOPT); }

static void option_keepalive_is_not_for_udp(void) {
  FAILS(option(udp(A), SOL_SOCKET, SO_KEEPALIVE), WSAENOPROTOOPT);
}

static void option_broadcast_is_not_for_tcp(void) {
  FAILS(option(tcp(A), SOL_SOCKET, SO_BROADCAST), WSAENOPROTOOPT);
}

static void option_low_water_marks_are_unsupported(void) {
  FAILS_EITHER(set_option(tcp(A), SOL_SOCKET, SO_RCVLOWAT, 2), WSAENOPROTOOPT, WSAEINVAL);
  FAILS_EITHER(option(tcp(A), SOL_SOCKET, SO_SNDLOWAT), WSAENOPROTOOPT, WSAEINVAL);
}

static void option_of_an_unknown_name(void) {
  FAILS(option(tcp(A), SOL_SOCKET, 0x7777), WSAENOPROTOOPT);
  FAILS(set_option(tcp(A), SOL_SOCKET, 0x7777, 1), WSAENOPROTOOPT);
}

static void option_of_an_unknown_level(void) {
  FAILS(option(tcp(A), 0x7777, SO_REUSEADDR), WSAEINVAL);
  FAILS(set_option(tcp(A), 0x7777, SO_REUSEADDR, 1), WSAEINVAL);
}

static void getsockopt_gives_the_values_size(void) {
  int values[4] = {0, 0x55, 0, 0};
  int size = sizeof values;
  OK(getsockopt(udp(A), SOL_SOCKET, SO_TYPE, (char*)values, &size));
  EXPECT(size, 4);
  EXPECT(values[0], SOCK_DGRAM);
}

static void getsockopt_refuses_null_and_a_short_value(void) {
  const SOCKET s = tcp(A);
  int size = 4;
  FAILS(getsockopt(s, SOL_SOCKET, SO_TYPE, NULL, &size), WSAEFAULT);
  FAILS(getsockopt(s, SOL_SOCKET, SO_TYPE, scratch, NULL), WSAEFAULT);
  size = 2;
  FAILS(getsockopt(s, SOL_SOCKET, SO_LINGER, scratch, &size), WSAEFAULT);
}

static void setsockopt_refuses_null_and_a_short_value(void) {
  const SOCKET s = tcp(A);
  FAILS(setsockopt(s, SOL_SOCKET, SO_RCVBUF, NULL, 4), WSAEFAULT);
  FAILS(setsockopt(s, SOL_SOCKET, SO_LINGER, "\0\0\0", 2), WSAEFAULT);
}

static void ioctlsocket_refuses_null(void) {
  u_long* const nowhere = NULL;
  FAILS(ioctlsocket(udp(A), FIONBIO, nowhere), WSAEFAULT);
  FAILS(ioctlsocket(udp(A), FIONREAD, nowhere), WSAEFAULT);
}

static void ioctlsocket_refuses_an_unknown_command(void) {
  u_long value = 0;
  FAILS_EITHER(ioctlsocket(udp(A), 0x40047777, &value), WSAEOPNOTSUPP, WSAEINVAL);
}

static void wsaioctl_does_what_ioctlsocket_does(void) {
  const SOCKET s = udp_at(A, ANY);
  u_long value = 1;
  DWORD size = 0;
  OK(WSAIoctl(s, FIONBIO, &value, sizeof value, NULL, 0, &size, NULL, NULL));
  FAILS(receive_at_once(s), WSAEWOULDBLOCK);
  OK(send_text_to(s, "abc", LOOPBACK, port_of(s)));
  EXPECT(wait_for(s, READABLE), READABLE);
  OK(WSAIoctl(s, FIONREAD, NULL, 0, &value, sizeof value, &size, NULL, NULL));
  EXPECT(size, 4);
  EXPECT(value, 3);
}

const struct test_case option_cases[] = {
    CASE(option_broadcast),
    CASE(option_reuseaddr),
    CASE(option_exclusiveaddruse),
    CASE(option_keepalive),
    CASE(option_oobinline),
    CASE(option_nodelay),
    CASE(option_multicast_loop),
    CASE(option_dontfragment),
    CASE(option_multicast_ttl),
    CASE(option_ttl),
    CASE(options_without_effect_are_accepted),
    CASE(option_is_on_for_any_value_but_0),
    CASE(option_nodelay_takes_one_byte),
    CASE(option_buffer_sizes_are_not_0_at_first),
    CASE(option_buffer_sizes_read_back_as_set),
    CASE(option_timeouts_are_milliseconds),
    CASE(option_linger),
    CASE(option_dontlinger_mirrors_linger),
    CASE(option_dontlinger_takes_back_a_reset),
    CASE(option_acceptconn),
    CASE(option_error_is_0_at_first),
    CASE(option_max_msg_size),
    CASE(option_type_cannot_be_set),
    CASE(option_flag_may_have_any_size),
    CASE(option_error_stays_after_it_is_read),
    CASE(success_clears_the_last_error),
    CASE(closesocket_keeps_the_last_error),
    CASE(option_linger_is_not_for_udp),
    CASE(option_keepalive_is_not_for_udp),
    CASE(option_broadcast_is_not_for_tcp),
    CASE(option_low_water_marks_are_unsupported),
    CASE(option_of_an_unknown_name),
    CASE(option_of_an_unknown_level),
    CASE(getsockopt_gives_the_values_size),
    CASE(getsockopt_refuses_null_and_a_short_value),
    CASE(setsockopt_refuses_null_and_a_short_value),
    CASE(ioctlsocket_refuses_null),
    CASE(ioctlsocket_refuses_an_unknown_command),
    CASE(wsaioctl_does_what_ioctlsocket_does),
    END_OF_CASES,
};
