/* WSAStartup(), WSACleanup(), socket(), and handles that are not sockets. */
#include "harness.h"

static void negotiates(WORD asked, WORD given) {
  WSADATA data;
  memset(&data, 0x55, sizeof data);
  OK(WSAStartup(asked, &data));
  EXPECT(data.wVersion, given);
  EXPECT(data.wHighVersion, MAKEWORD(2, 2));
  OK(WSACleanup());
}

static void startup_gives_version_2_2(void) { negotiates(MAKEWORD(2, 2), MAKEWORD(2, 2)); }

static void startup_gives_an_older_version_that_is_asked_for(void) {
  negotiates(MAKEWORD(1, 0), MAKEWORD(1, 0));
  negotiates(MAKEWORD(1, 1), MAKEWORD(1, 1));
  negotiates(MAKEWORD(2, 0), MAKEWORD(2, 0));
  negotiates(MAKEWORD(2, 1), MAKEWORD(2, 1));
}

static void startup_offers_2_2_for_a_later_version(void) {
  negotiates(MAKEWORD(2, 3), MAKEWORD(2, 2));
  negotiates(MAKEWORD(3, 0), MAKEWORD(2, 2));
}

static void startup_refuses_a_version_below_1(void) {
  WSADATA data;
  EXPECT(WSAStartup(MAKEWORD(0, 9), &data), WSAVERNOTSUPPORTED);
  FAILS(WSACleanup(), WSANOTINITIALISED);
}

static void startup_refuses_null(void) { EXPECT(WSAStartup(MAKEWORD(2, 2), NULL), WSAEFAULT); }

static void startup_1_1_fills_in_its_texts_and_limits(void) {
  WSADATA data;
  memset(&data, 0x55, sizeof data);
  OK(WSAStartup(MAKEWORD(1, 1), &data));
  EXPECT_TRUE(memchr(data.szDescription, 0, sizeof data.szDescription));
  EXPECT_TRUE(memchr(data.szSystemStatus, 0, sizeof data.szSystemStatus));
  EXPECT_RANGE(data.iMaxSockets, 1024, 32767);
  EXPECT(data.iMaxUdpDg, 65467);
}

static void startup_is_counted(void) {
  WSADATA data;
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  const SOCKET s = udp(A);
  OK(WSACleanup());
  OK(bind_to(s, ANY, 0));
  OK(close_now(s));
  OK(WSACleanup());
  FAILS(WSACleanup(), WSANOTINITIALISED);
}

static void socket_needs_startup(void) { FAILS(keep(socket(AF_INET, SOCK_DGRAM, 0)), WSANOTINITIALISED); }

static void closesocket_needs_startup(void) { FAILS(closesocket(INVALID_SOCKET), WSANOTINITIALISED); }

static void gethostbyname_needs_startup(void) { GIVES_NULL(gethostbyname("localhost"), WSANOTINITIALISED); }

static void gethostname_needs_startup(void) { FAILS(gethostname(scratch, 256), WSANOTINITIALISED); }

static void last_cleanup_closes_sockets_and_frees_their_ports(void) {
  WSADATA data;
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  const SOCKET s = socket(AF_INET, SOCK_DGRAM, 0);
  OK(bind_to(s, ANY, 0));
  const int port = port_of(s);
  OK(WSACleanup());
  OK(WSAStartup(MAKEWORD(2, 2), &data));
  FAILS(send_text_to(s, "x", LOOPBACK, port), WSAENOTSOCK);
  OK(bind_to(udp(A), ANY, port));
}

static int type_of(int family, int type, int protocol) {
  const SOCKET s = keep(socket(family, type, protocol));
  return s == INVALID_SOCKET ? SOCKET_ERROR : option(s, SOL_SOCKET, SO_TYPE);
}

static void socket_takes_its_protocol_from_the_type(void) {
  EXPECT(type_of(AF_INET, SOCK_DGRAM, 0), SOCK_DGRAM);
  EXPECT(type_of(AF_INET, SOCK_STREAM, 0), SOCK_STREAM);
}

static void socket_takes_its_type_from_the_protocol(void) {
  EXPECT(type_of(AF_INET, 0, IPPROTO_UDP), SOCK_DGRAM);
  EXPECT(type_of(AF_INET, 0, IPPROTO_TCP), SOCK_STREAM);
}

static void socket_takes_its_family_from_the_protocol(void) {
  OK(bind_to(keep(socket(AF_UNSPEC, SOCK_DGRAM, IPPROTO_UDP)), ANY, 0));
}

static void socket_refuses_an_unknown_family(void) { FAILS(type_of(1234, SOCK_STREAM, 0), WSAEAFNOSUPPORT); }

static void socket_refuses_an_unknown_type(void) { FAILS(type_of(AF_INET, 99, 0), WSAESOCKTNOSUPPORT); }

static void socket_refuses_an_unknown_protocol(void) {
  FAILS(type_of(AF_INET, SOCK_DGRAM, 200), WSAEPROTONOSUPPORT);
}

static void socket_refuses_the_other_types_protocol(void) {
  FAILS_EITHER(type_of(AF_INET, SOCK_STREAM, IPPROTO_UDP), WSAEPROTONOSUPPORT, WSAEPROTOTYPE);
  FAILS_EITHER(type_of(AF_INET, SOCK_DGRAM, IPPROTO_TCP), WSAEPROTONOSUPPORT, WSAEPROTOTYPE);
}

static void socket_refuses_three_zeros(void) { FAILS(type_of(AF_UNSPEC, 0, 0), WSAEINVAL); }

static void wsasocket_makes_an_ordinary_socket(void) {
  const SOCKET s = keep(WSASocketA(AF_INET, SOCK_DGRAM, IPPROTO_UDP, NULL, 0, WSA_FLAG_OVERLAPPED));
  OK(bind_to(s, ANY, 0));
  OK(send_text_to(s, "hello", LOOPBACK, port_of(s)));
  EXPECT_TEXT(next_text(s), "hello");
}

static void a_hundred_sockets_have_a_hundred_ports(void) {
  int ports[100];
  for (int i = 0; i < 100; ++i) {
    ports[i] = port_of(udp_at(A, ANY));
    for (int j = 0; j < i; ++j) EXPECT_TRUE(ports[i] != ports[j]);
  }
}

static void closesocket_refuses_what_is_no_socket(void) {
  FAILS(closesocket(stale_socket()), WSAENOTSOCK);
  FAILS(closesocket(INVALID_SOCKET), WSAENOTSOCK);
  FAILS(closesocket(0), WSAENOTSOCK);
}

static void stale_socket_cannot_be_set_up(void) {
  const SOCKET s = stale_socket();
  FAILS(bind_to(s, ANY, 0), WSAENOTSOCK);
  FAILS(listen(s, 1), WSAENOTSOCK);
  FAILS(accept(s, NULL, NULL), WSAENOTSOCK);
  FAILS(connect_to(s, LOOPBACK, 9), WSAENOTSOCK);
  FAILS(shutdown(s, SD_BOTH), WSAENOTSOCK);
}

static void stale_socket_carries_no_data(void) {
  const SOCKET s = stale_socket();
  FAILS(send_text(s, "x"), WSAENOTSOCK);
  FAILS(send_text_to(s, "x", LOOPBACK, 9), WSAENOTSOCK);
  FAILS(recv(s, scratch, 1, 0), WSAENOTSOCK);
  FAILS(recvfrom(s, scratch, 1, 0, NULL, NULL), WSAENOTSOCK);
}

static void stale_socket_has_no_names_or_options(void) {
  const SOCKET s = stale_socket();
  SOCKADDR name;
  int size = sizeof name;
  FAILS(getsockname(s, &name, &size), WSAENOTSOCK);
  FAILS(getpeername(s, &name, &size), WSAENOTSOCK);
  FAILS(option(s, SOL_SOCKET, SO_TYPE), WSAENOTSOCK);
  FAILS(set_option(s, SOL_SOCKET, SO_BROADCAST, 1), WSAENOTSOCK);
  FAILS(set_nonblocking(s, 1), WSAENOTSOCK);
}

const struct test_case startup_cases[] = {
    CASE_THAT(NO_STARTUP, startup_gives_version_2_2),
    CASE_THAT(NO_STARTUP, startup_gives_an_older_version_that_is_asked_for),
    CASE_THAT(NO_STARTUP, startup_offers_2_2_for_a_later_version),
    CASE_THAT(NO_STARTUP, startup_refuses_a_version_below_1),
    CASE_THAT(NO_STARTUP, startup_refuses_null),
    CASE_THAT(NO_STARTUP, startup_1_1_fills_in_its_texts_and_limits),
    CASE_THAT(NO_STARTUP, startup_is_counted),
    CASE_THAT(NO_STARTUP, socket_needs_startup),
    CASE_THAT(NO_STARTUP, closesocket_needs_startup),
    CASE_THAT(NO_STARTUP, gethostbyname_needs_startup),
    CASE_THAT(NO_STARTUP, gethostname_needs_startup),
    CASE_THAT(NO_STARTUP, last_cleanup_closes_sockets_and_frees_their_ports),
    CASE(socket_takes_its_protocol_from_the_type),
    CASE(socket_takes_its_type_from_the_protocol),
    CASE(socket_takes_its_family_from_the_protocol),
    CASE(socket_refuses_an_unknown_family),
    CASE(socket_refuses_an_unknown_type),
    CASE(socket_refuses_an_unknown_protocol),
    CASE(socket_refuses_the_other_types_protocol),
    CASE(socket_refuses_three_zeros),
    CASE(wsasocket_makes_an_ordinary_socket),
    CASE(a_hundred_sockets_have_a_hundred_ports),
    CASE(closesocket_refuses_what_is_no_socket),
    CASE(stale_socket_cannot_be_set_up),
    CASE(stale_socket_carries_no_data),
    CASE(stale_socket_has_no_names_or_options),
    END_OF_CASES,
};
