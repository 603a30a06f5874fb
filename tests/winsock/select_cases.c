/* select() and its sets. */
#include "harness.h"

static fd_set set_of(SOCKET s) {
  fd_set set;
  FD_ZERO(&set);
  FD_SET(s, &set);
  return set;
}

static SOCKET holding_a_datagram(void) {
  const SOCKET s = udp_at(A, ANY);
  check_equal(HERE("a datagram to itself"), send_text_to(s, "x", LOOPBACK, port_of(s)), 0);
  check_equal(HERE("its arrival"), wait_for(s, READABLE), READABLE);
  return s;
}

static void select_finds_idle_udp_writable(void) { EXPECT(sets_now(udp_at(A, ANY)), WRITABLE); }

static void select_finds_udp_readable_until_it_is_read(void) {
  const SOCKET s = holding_a_datagram();
  EXPECT(sets_now(s), READABLE | WRITABLE);
  EXPECT(receive(s, 10, 0), 1);
  EXPECT(sets_now(s), WRITABLE);
}

static void select_finds_unconnected_tcp_in_no_set(void) { EXPECT(sets_now(tcp_at(A, ANY)), 0); }

static void select_finds_a_listener_readable_while_a_client_waits(void) {
  const SOCKET listening = listener(B);
  EXPECT(sets_now(listening), 0);
  OK(connect_to(tcp(A), address_of(B), port_of(listening)));
  EXPECT(wait_for(listening, ANY_SET), READABLE);
  EXPECT(sets_now(accepted(listening)), WRITABLE);
  EXPECT(sets_now(listening), 0);
}

static void select_finds_a_closed_connection_readable(void) {
  const struct pair p = connection();
  OK(close_now(p.server));
  EXPECT(wait_for(p.client, READABLE | EXCEPTION), READABLE);
  EXPECT(bytes_waiting(p.client), 0);
}

static void select_finds_a_full_connection_not_writable(void) {
  const struct pair p = connection();
  int rounds = 0;
  OK(set_nonblocking(p.client, 1));
  /* The socket becomes writable again for as long as the receiver's buffer has space. */
  while (rounds < 200 && sets_within(p.client, WRITABLE, 50) == WRITABLE) {
    fill(p.client);
    EXPECT(WSAGetLastError(), WSAEWOULDBLOCK);
    ++rounds;
  }
  EXPECT_RANGE(rounds, 1, 199);
}

static void select_keeps_only_the_ready_sockets(void) {
  const SOCKET ready = holding_a_datagram();
  struct timeval now = {0, 0};
  const SOCKET idle = udp_at(A, ANY);
  fd_set set = set_of(udp_at(A, ANY));
  FD_SET(ready, &set);
  FD_SET(idle, &set);
  EXPECT(select(0, &set, NULL, NULL, &now), 1);
  EXPECT(set.fd_count, 1);
  EXPECT(set.fd_array[0], ready);
}

static void select_counts_a_socket_in_each_set(void) {
  fd_set readers = set_of(holding_a_datagram());
  fd_set writers = readers;
  fd_set failed = readers;
  EXPECT(select(0, &readers, &writers, &failed, NULL), 2);
  EXPECT(failed.fd_count, 0);
}

static void select_takes_64_sockets(void) {
  struct timeval now = {0, 0};
  fd_set set;
  FD_ZERO(&set);
  for (int i = 0; i < 64; ++i) {
    const SOCKET s = udp_at(A, ANY);
    FD_SET(s, &set);
  }
  EXPECT(select(0, NULL, &set, NULL, &now), 64);
}

static void select_ignores_its_first_argument(void) {
  fd_set set = set_of(holding_a_datagram());
  EXPECT(select(-1, &set, NULL, NULL, NULL), 1);
}

static void select_times_out_with_empty_sets_and_its_timeout_intact(void) {
  struct timeval limit = {0, 60000};
  fd_set set = set_of(udp_at(A, ANY));
  const DWORD start = GetTickCount();
  EXPECT(select(0, &set, NULL, NULL, &limit), 0);
  EXPECT_TRUE(GetTickCount() - start >= 30);
  EXPECT(set.fd_count, 0);
  EXPECT(limit.tv_usec, 60000);
}

static void select_refuses_three_nulls(void) {
  struct timeval now = {0, 0};
  FAILS(select(0, NULL, NULL, NULL, &now), WSAEINVAL);
}

static void select_refuses_three_empty_sets(void) {
  struct timeval now = {0, 0};
  fd_set sets[3];
  for (int i = 0; i < 3; ++i) FD_ZERO(&sets[i]);
  FAILS(select(0, &sets[0], &sets[1], &sets[2], &now), WSAEINVAL);
}

static void select_refuses_a_stale_socket_beside_a_ready_one(void) {
  struct timeval now = {0, 0};
  fd_set set = set_of(holding_a_datagram());
  const SOCKET stale = stale_socket();
  FD_SET(stale, &set);
  FAILS(select(0, &set, NULL, NULL, &now), WSAENOTSOCK);
}

static void fd_set_holds_each_socket_once(void) {
  fd_set set = set_of(11);
  FD_SET(12, &set);
  FD_SET(11, &set);
  EXPECT(set.fd_count, 2);
  FD_CLR(11, &set);
  EXPECT(set.fd_count, 1);
  EXPECT(FD_ISSET(11, &set), 0);
  EXPECT_TRUE(FD_ISSET(12, &set));
}

static void select_takes_one_set_for_reading_and_writing(void) {
  const struct pair p = connection();
  struct timeval none = {0, 0};
  fd_set both;
  OK(set_nonblocking(p.server, 1));
  OK(send_text(p.client, "x"));
  EXPECT(wait_for(p.server, READABLE), READABLE);
  EXPECT_TRUE(fill(p.server) > 0);
  FD_ZERO(&both);
  FD_SET(p.server, &both);
  FD_SET(p.client, &both);
  EXPECT(select(0, &both, &both, NULL, &none), 2);
  EXPECT_TRUE(FD_ISSET(p.server, &both) && FD_ISSET(p.client, &both));
}

static int polled(SOCKET s, int events) {
  WSAPOLLFD entry = {s, (short)events, 0};
  return WSAPoll(&entry, 1, PATIENCE_MS) == 1 ? entry.revents : GAVE_UP;
}

static void poll_tells_of_space_data_and_the_end(void) {
  const struct pair p = connection();
  EXPECT(polled(p.server, POLLIN | POLLOUT), POLLWRNORM);
  OK(send_text(p.client, "x"));
  EXPECT(polled(p.server, POLLIN), POLLRDNORM);
  EXPECT_TEXT(next_text(p.server), "x");
  OK(shutdown(p.client, SD_SEND));
  EXPECT(polled(p.server, POLLIN), POLLHUP);
}

static void poll_marks_what_is_no_socket(void) {
  WSAPOLLFD list[2] = {{udp(A), POLLOUT, 0}, {INVALID_SOCKET, POLLIN, 0}};
  EXPECT(WSAPoll(list, 2, 0), 1);
  EXPECT(list[1].revents, POLLNVAL);
  FAILS(WSAPoll(&list[1], 1, 0), WSAENOTSOCK);
}

const struct test_case select_cases[] = {
    CASE(select_takes_one_set_for_reading_and_writing),
    CASE(poll_tells_of_space_data_and_the_end),
    CASE(poll_marks_what_is_no_socket),
    CASE(select_finds_idle_udp_writable),
    CASE(select_finds_udp_readable_until_it_is_read),
    CASE(select_finds_unconnected_tcp_in_no_set),
    CASE(select_finds_a_listener_readable_while_a_client_waits),
    CASE(select_finds_a_closed_connection_readable),
    CASE(select_finds_a_full_connection_not_writable),
    CASE(select_keeps_only_the_ready_sockets),
    CASE(select_counts_a_socket_in_each_set),
    CASE(select_takes_64_sockets),
    CASE(select_ignores_its_first_argument),
    CASE(select_times_out_with_empty_sets_and_its_timeout_intact),
    CASE(select_refuses_three_nulls),
    CASE(select_refuses_three_empty_sets),
    CASE(select_refuses_a_stale_socket_beside_a_ready_one),
    CASE(fd_set_holds_each_socket_once),
    END_OF_CASES,
};
