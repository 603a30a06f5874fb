/* bind() and getsockname(). The port-sharing rules are from "Using SO_REUSEADDR and SO_EXCLUSIVEADDRUSE": the
 * table for one user on Windows Server 2003 and later. */
#include "harness.h"

static void bind_to_port_0_picks_a_port(void) {
  const SOCKET s = udp_at(A, ANY);
  SOCKADDR_STORAGE name;
  int size = sizeof name;
  OK(getsockname(s, (SOCKADDR*)&name, &size));
  EXPECT(size, 16);
  EXPECT(name.ss_family, AF_INET);
  EXPECT(local_address(s), ANY);
  EXPECT_RANGE(port_of(s), 1025, 65535);
}

static void bind_to_own_address(void) {
  EXPECT(local_address(udp_at(A, address_of(A))), address_of(A));
  EXPECT(local_address(tcp_at(B, address_of(B))), address_of(B));
}

static void bind_to_loopback(void) {
  EXPECT(local_address(udp_at(A, LOOPBACK)), LOOPBACK);
  EXPECT(local_address(tcp_at(A, LOOPBACK)), LOOPBACK);
}

static void bind_refuses_a_foreign_address(void) {
  FAILS(bind_to(udp(A), absent_address(), 0), WSAEADDRNOTAVAIL);
  FAILS(bind_to(tcp(A), absent_address(), 0), WSAEADDRNOTAVAIL);
}

static void bind_refuses_the_other_machines_address(void) {
  FAILS(bind_to(udp(A), address_of(B), 0), WSAEADDRNOTAVAIL);
}

static void bind_refuses_a_bound_socket(void) {
  FAILS(bind_to(udp_at(A, ANY), ANY, 0), WSAEINVAL);
  FAILS(bind_to(tcp_at(A, ANY), ANY, 0), WSAEINVAL);
}

static void bind_refuses_null_and_a_short_name(void) {
  const SOCKET s = udp(A);
  SOCKADDR_IN name = endpoint(ANY, 0);
  FAILS(bind(s, NULL, sizeof name), WSAEFAULT);
  FAILS(bind(s, (SOCKADDR*)&name, sizeof name - 1), WSAEFAULT);
  FAILS(bind(s, (SOCKADDR*)&name, 0), WSAEFAULT);
}

static void bind_refuses_another_family(void) {
  SOCKADDR_IN name = endpoint(ANY, 0);
  name.sin_family = 99;
  FAILS(bind(udp(A), NAME(name)), WSAEAFNOSUPPORT);
}

static void bind_ignores_padding_and_a_long_name(void) {
  SOCKADDR_IN names[2];
  memset(names, 0x55, sizeof names);
  names[0] = endpoint(ANY, 0);
  memset(names[0].sin_zero, 0x55, sizeof names[0].sin_zero);
  OK(bind(udp(A), NAME(names)));
}

static void bind_can_be_tried_again(void) {
  const SOCKET s = udp(A);
  FAILS(bind_to(s, ANY, port_of(udp_at(A, ANY))), WSAEADDRINUSE);
  OK(bind_to(s, ANY, 0));
}

static void bind_gets_a_closed_sockets_port(void) {
  const SOCKET first = udp_at(A, ANY);
  const SOCKET second = udp(A);
  const int port = port_of(first);
  OK(close_now(first));
  OK(bind_to(second, ANY, port));
  EXPECT(port_of(second), port);
}

static void bind_keeps_udp_and_tcp_ports_apart(void) { OK(bind_to(udp(A), ANY, port_of(listener(A)))); }

static void bind_keeps_two_machines_ports_apart(void) {
  const int port = port_of(udp_at(A, ANY));
  OK(bind_to(udp(B), ANY, port));
}
enum { PLAIN = 0 };

/* Binds one socket, and returns the result of binding a second socket to the same port. */
static int second_bind(SOCKET (*make)(enum machine), int first_option, u_long first_address,
                       int second_option, u_long second_address) {
  const SOCKET first = make(A);
  const SOCKET second = make(A);
  if (first_option != PLAIN)
    check_equal(HERE("the first option"), set_option(first, SOL_SOCKET, first_option, 1), 0);
  if (second_option != PLAIN)
    check_equal(HERE("the second option"), set_option(second, SOL_SOCKET, second_option, 1), 0);
  check_equal(HERE("the first bind"), bind_to(first, first_address, 0), 0);
  return bind_to(second, second_address, port_of(first));
}

static void bind_refuses_a_port_in_use(void) {
  FAILS(second_bind(udp, PLAIN, ANY, PLAIN, ANY), WSAEADDRINUSE);
  FAILS(second_bind(tcp, PLAIN, ANY, PLAIN, ANY), WSAEADDRINUSE);
}

static void bind_refuses_a_port_in_use_at_own_address(void) {
  FAILS(second_bind(udp, PLAIN, address_of(A), PLAIN, address_of(A)), WSAEADDRINUSE);
  FAILS(second_bind(tcp, PLAIN, address_of(A), PLAIN, address_of(A)), WSAEADDRINUSE);
}

static void bind_refuses_a_listeners_port(void) {
  FAILS(bind_to(tcp(A), ANY, port_of(listener(A))), WSAEADDRINUSE);
}

static void bind_shares_a_port_between_two_addresses(void) {
  OK(second_bind(udp, PLAIN, LOOPBACK, PLAIN, address_of(A)));
  OK(second_bind(tcp, PLAIN, LOOPBACK, PLAIN, address_of(A)));
}

static void bind_shares_a_port_between_the_wildcard_and_an_address(void) {
  OK(second_bind(udp, PLAIN, ANY, PLAIN, address_of(A)));
  OK(second_bind(udp, PLAIN, address_of(A), PLAIN, ANY));
}

static void reuseaddr_on_both_shares_a_port(void) {
  OK(second_bind(udp, SO_REUSEADDR, ANY, SO_REUSEADDR, ANY));
  OK(second_bind(tcp, SO_REUSEADDR, ANY, SO_REUSEADDR, ANY));
}

static void reuseaddr_on_the_first_alone_is_not_enough(void) {
  FAILS(second_bind(udp, SO_REUSEADDR, ANY, PLAIN, ANY), WSAEADDRINUSE);
  FAILS(second_bind(tcp, SO_REUSEADDR, ANY, PLAIN, ANY), WSAEADDRINUSE);
}

static void reuseaddr_on_the_second_alone_is_denied(void) {
  FAILS(second_bind(udp, PLAIN, ANY, SO_REUSEADDR, ANY), WSAEACCES);
  FAILS(second_bind(tcp, PLAIN, ANY, SO_REUSEADDR, ANY), WSAEACCES);
}

static void exclusive_port_is_denied_to_reuseaddr(void) {
  FAILS(second_bind(udp, SO_EXCLUSIVEADDRUSE, ANY, SO_REUSEADDR, ANY), WSAEACCES);
  FAILS(second_bind(tcp, SO_EXCLUSIVEADDRUSE, ANY, SO_REUSEADDR, ANY), WSAEACCES);
}

static void exclusive_port_is_in_use_to_a_plain_socket(void) {
  FAILS(second_bind(udp, SO_EXCLUSIVEADDRUSE, ANY, PLAIN, ANY), WSAEADDRINUSE);
}

static void exclusive_wildcard_covers_every_address(void) {
  FAILS(second_bind(udp, SO_EXCLUSIVEADDRUSE, ANY, PLAIN, address_of(A)), WSAEACCES);
  FAILS(second_bind(udp, PLAIN, address_of(A), SO_EXCLUSIVEADDRUSE, ANY), WSAEADDRINUSE);
}

static void exclusive_bind_refuses_a_shared_port(void) {
  FAILS(second_bind(udp, SO_REUSEADDR, ANY, SO_EXCLUSIVEADDRUSE, ANY), WSAEADDRINUSE);
}

static void getsockname_refuses_an_unbound_socket(void) {
  SOCKADDR name;
  int size = sizeof name;
  FAILS(getsockname(udp(A), &name, &size), WSAEINVAL);
  FAILS(getsockname(tcp(A), &name, &size), WSAEINVAL);
}

static void getsockname_refuses_null_and_a_short_name(void) {
  const SOCKET s = udp_at(A, ANY);
  SOCKADDR name;
  int size = sizeof name;
  FAILS(getsockname(s, NULL, &size), WSAEFAULT);
  size = sizeof name - 1;
  FAILS(getsockname(s, &name, &size), WSAEFAULT);
}

const struct test_case bind_cases[] = {
    CASE(bind_to_port_0_picks_a_port),
    CASE(bind_to_own_address),
    CASE(bind_to_loopback),
    CASE(bind_refuses_a_foreign_address),
    CASE_THAT(NEEDS_TWO_MACHINES, bind_refuses_the_other_machines_address),
    CASE(bind_refuses_a_bound_socket),
    CASE(bind_refuses_null_and_a_short_name),
    CASE(bind_refuses_another_family),
    CASE(bind_ignores_padding_and_a_long_name),
    CASE(bind_can_be_tried_again),
    CASE(bind_gets_a_closed_sockets_port),
    CASE(bind_keeps_udp_and_tcp_ports_apart),
    CASE_THAT(NEEDS_TWO_MACHINES, bind_keeps_two_machines_ports_apart),
    CASE(bind_refuses_a_port_in_use),
    CASE(bind_refuses_a_port_in_use_at_own_address),
    CASE(bind_refuses_a_listeners_port),
    CASE(bind_shares_a_port_between_two_addresses),
    CASE(bind_shares_a_port_between_the_wildcard_and_an_address),
    CASE(reuseaddr_on_both_shares_a_port),
    CASE(reuseaddr_on_the_first_alone_is_not_enough),
    CASE(reuseaddr_on_the_second_alone_is_denied),
    CASE(exclusive_port_is_denied_to_reuseaddr),
    CASE(exclusive_port_is_in_use_to_a_plain_socket),
    CASE(exclusive_wildcard_covers_every_address),
    CASE(exclusive_bind_refuses_a_shared_port),
    CASE(getsockname_refuses_an_unbound_socket),
    CASE(getsockname_refuses_null_and_a_short_name),
    END_OF_CASES,
};
