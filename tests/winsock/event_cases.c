/* WSAEventSelect(), and when each network event is recorded again. */
#include "harness.h"

struct watch {
  SOCKET s;
  WSAEVENT event;
  WSANETWORKEVENTS last;
};

static struct watch watch(SOCKET s, int events) {
  struct watch made;
  memset(&made, 0, sizeof made);
  made.s = s;
  made.event = new_event();
  check_equal(HERE("WSAEventSelect"), WSAEventSelect(s, made.event, events), 0);
  return made;
}

static int is_set(WSAEVENT event) {
  return WSAWaitForMultipleEvents(1, &event, FALSE, 0, FALSE) == WSA_WAIT_EVENT_0;
}
static int becomes_set(WSAEVENT event) {
  return WSAWaitForMultipleEvents(1, &event, FALSE, PATIENCE_MS, FALSE) == WSA_WAIT_EVENT_0;
}

static int events_now(struct watch* w) {
  return WSAEnumNetworkEvents(w->s, w->event, &w->last) == 0 ? (int)w->last.lNetworkEvents : SOCKET_ERROR;
}

static int next_events(struct watch* w) { return becomes_set(w->event) ? events_now(w) : GAVE_UP; }

/* Returns once the datagram has arrived at `s`, which is on B. */
static void deliver(SOCKET s, const char* text) {
  const SOCKET witness = udp_at(B, ANY);
  const SOCKET from = udp(A);
  OK(send_text_to(from, text, address_of(B), port_of(s)));
  OK(send_text_to(from, "marker", address_of(B), port_of(witness)));
  EXPECT_TEXT(next_text(witness), "marker");
}

static void event_stays_set_until_it_is_reset(void) {
  const WSAEVENT event = new_event();
  EXPECT(WSAWaitForMultipleEvents(1, &event, FALSE, 10, FALSE), WSA_WAIT_TIMEOUT);
  EXPECT(WSASetEvent(event), TRUE);
  EXPECT_TRUE(is_set(event));
  EXPECT_TRUE(is_set(event));
  EXPECT(WSAResetEvent(event), TRUE);
  EXPECT_TRUE(!is_set(event));
}

static void event_wait_gives_the_first_that_is_set(void) {
  const WSAEVENT events[3] = {new_event(), new_event(), new_event()};
  WSASetEvent(events[2]);
  WSASetEvent(events[1]);
  EXPECT(WSAWaitForMultipleEvents(3, events, FALSE, WSA_INFINITE, FALSE), WSA_WAIT_EVENT_0 + 1);
}

static void event_wait_for_all_needs_all(void) {
  const WSAEVENT events[2] = {new_event(), new_event()};
  WSASetEvent(events[0]);
  EXPECT(WSAWaitForMultipleEvents(2, events, TRUE, 10, FALSE), WSA_WAIT_TIMEOUT);
  WSASetEvent(events[1]);
  EXPECT(WSAWaitForMultipleEvents(2, events, TRUE, 0, FALSE), WSA_WAIT_EVENT_0);
}

static void event_wait_refuses_0_and_65_events(void) {
  WSAEVENT events[65];
  events[0] = new_event();
  for (int i = 1; i < 65; ++i) events[i] = events[0];
  FAILS(WSAWaitForMultipleEvents(0, events, FALSE, 0, FALSE), WSA_INVALID_PARAMETER);
  FAILS(WSAWaitForMultipleEvents(65, events, FALSE, 0, FALSE), WSA_INVALID_PARAMETER);
}

static void event_that_was_closed_is_invalid(void) {
  const WSAEVENT event = WSACreateEvent();
  EXPECT(WSACloseEvent(event), TRUE);
  FAILS(WSAWaitForMultipleEvents(1, &event, FALSE, 0, FALSE), WSA_INVALID_HANDLE);
  GIVES_NULL(WSASetEvent(event), WSA_INVALID_HANDLE);
  GIVES_NULL(WSACloseEvent(event), WSA_INVALID_HANDLE);
}

static void eventselect_makes_a_socket_nonblocking(void) {
  const struct watch w = watch(udp_at(A, ANY), FD_READ);
  FAILS(receive_at_once(w.s), WSAEWOULDBLOCK);
}

static void eventselect_forbids_blocking_until_it_is_cancelled(void) {
  const struct watch w = watch(udp_at(A, ANY), FD_READ);
  FAILS(set_nonblocking(w.s, 0), WSAEINVAL);
  OK(WSAEventSelect(w.s, NULL, 0));
  FAILS(receive_at_once(w.s), WSAEWOULDBLOCK);
  OK(set_nonblocking(w.s, 0));
}

static void eventselect_refuses_a_stale_socket(void) {
  const WSAEVENT event = new_event();
  FAILS(WSAEventSelect(stale_socket(), event, FD_READ), WSAENOTSOCK);
}

static void enumnetworkevents_refuses_a_stale_socket(void) {
  WSANETWORKEVENTS events;
  FAILS(WSAEnumNetworkEvents(stale_socket(), NULL, &events), WSAENOTSOCK);
}

static void eventselect_cancelled_signals_nothing(void) {
  const struct watch w = watch(udp_at(B, ANY), FD_READ);
  OK(WSAEventSelect(w.s, w.event, 0));
  deliver(w.s, "x");
  EXPECT_TRUE(!is_set(w.event));
}

static void eventselect_replaces_the_one_before(void) {
  const struct watch before = watch(udp_at(B, ANY), FD_READ);
  struct watch after = watch(before.s, FD_READ);
  deliver(after.s, "x");
  EXPECT(next_events(&after), FD_READ);
  EXPECT_TRUE(!is_set(before.event));
}

static void enumnetworkevents_clears_the_record_and_the_event(void) {
  struct watch w = watch(udp_at(B, ANY), FD_READ);
  EXPECT(events_now(&w), 0);
  deliver(w.s, "x");
  EXPECT(next_events(&w), FD_READ);
  EXPECT(w.last.iErrorCode[FD_READ_BIT], 0);
  EXPECT_TRUE(!is_set(w.event));
  EXPECT(events_now(&w), 0);
}

static void enumnetworkevents_without_the_event_leaves_it_set(void) {
  struct watch w = watch(udp_at(B, ANY), FD_READ);
  deliver(w.s, "x");
  EXPECT_TRUE(becomes_set(w.event));
  OK(WSAEnumNetworkEvents(w.s, NULL, &w.last));
  EXPECT(w.last.lNetworkEvents, FD_READ);
  EXPECT_TRUE(is_set(w.event));
}

static void enumnetworkevents_leaves_the_errors_of_other_events(void) {
  struct watch w = watch(udp_at(B, ANY), FD_READ);
  w.last.iErrorCode[FD_READ_BIT] = w.last.iErrorCode[FD_CLOSE_BIT] = 55;
  deliver(w.s, "x");
  EXPECT(next_events(&w), FD_READ);
  EXPECT(w.last.iErrorCode[FD_READ_BIT], 0);
  EXPECT(w.last.iErrorCode[FD_CLOSE_BIT], 55);
}

static void one_event_serves_two_sockets(void) {
  struct watch idle = watch(udp_at(B, ANY), FD_READ);
  struct watch busy = idle;
  busy.s = udp_at(B, ANY);
  OK(WSAEventSelect(busy.s, busy.event, FD_READ));
  deliver(busy.s, "x");
  EXPECT(next_events(&idle), 0);
  EXPECT(events_now(&busy), FD_READ);
}

static void fd_read_tells_of_data_that_came_before(void) {
  const SOCKET s = udp_at(B, ANY);
  deliver(s, "early");
  struct watch w = watch(s, FD_READ);
  EXPECT(next_events(&w), FD_READ);
}

static void fd_read_waits_for_a_receive(void) {
  struct watch w = watch(udp_at(B, ANY), FD_READ);
  deliver(w.s, "one");
  EXPECT(next_events(&w), FD_READ);
  deliver(w.s, "two");
  EXPECT(events_now(&w), 0);
  EXPECT(recv(w.s, scratch, 10, 0), 3);
  EXPECT(next_events(&w), FD_READ);
  EXPECT(recv(w.s, scratch, 10, 0), 3);
  EXPECT(events_now(&w), 0);
}

static void fd_read_returns_after_a_partial_receive(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "abcdef"));
  EXPECT(wait_for_bytes(p.server, 6), 6);
  struct watch w = watch(p.server, FD_READ);
  EXPECT(next_events(&w), FD_READ);
  EXPECT(recv(w.s, scratch, 2, 0), 2);
  EXPECT(next_events(&w), FD_READ);
}

static void fd_read_returns_after_a_receive_that_failed(void) {
  struct watch w = watch(udp_at(B, ANY), FD_READ);
  deliver(w.s, "too long");
  deliver(w.s, "next");
  EXPECT(next_events(&w), FD_READ);
  FAILS(recv(w.s, scratch, 2, 0), WSAEMSGSIZE);
  EXPECT(next_events(&w), FD_READ);
}

static void fd_write_comes_once_for_udp(void) {
  const int port = port_of(udp_at(B, ANY));
  struct watch w = watch(udp_at(A, ANY), FD_WRITE);
  EXPECT(next_events(&w), FD_WRITE);
  OK(send_text_to(w.s, "x", address_of(B), port));
  EXPECT(events_now(&w), 0);
}

static void fd_write_returns_only_after_a_send_would_block(void) {
  const struct pair p = connection();
  struct watch w = watch(p.client, FD_WRITE);
  EXPECT(next_events(&w), FD_WRITE);
  OK(send_text(w.s, "x"));
  EXPECT_TEXT(next_text(p.server), "x");
  EXPECT(events_now(&w), 0);
  const int sent = fill(w.s);
  EXPECT(WSAGetLastError(), WSAEWOULDBLOCK);
  EXPECT(receive_pattern(p.server, sent), sent);
  EXPECT(next_events(&w), FD_WRITE);
}

static void fd_accept_returns_while_clients_wait(void) {
  struct watch w = watch(listener(B), FD_ACCEPT);
  OK(connect_to(tcp(A), address_of(B), port_of(w.s)));
  EXPECT(next_events(&w), FD_ACCEPT);
  OK(connect_to(tcp(A), address_of(B), port_of(w.s)));
  accepted(w.s);
  EXPECT(next_events(&w), FD_ACCEPT);
  accepted(w.s);
  EXPECT(events_now(&w), 0);
}

static void accept_passes_on_the_event_selection(void) {
  struct watch w = watch(listener(B), FD_ACCEPT | FD_READ);
  const SOCKET client = tcp(A);
  OK(connect_to(client, address_of(B), port_of(w.s)));
  EXPECT(next_events(&w), FD_ACCEPT);
  w.s = accepted(w.s);
  OK(send_text(client, "x"));
  EXPECT(next_events(&w), FD_READ);
}

static void fd_connect_comes_with_fd_write(void) {
  const int port = port_of(listener(B));
  struct watch w = watch(tcp(A), FD_CONNECT | FD_WRITE);
  EXPECT(events_now(&w), 0);
  FAILS(connect_to(w.s, address_of(B), port), WSAEWOULDBLOCK);
  int seen = next_events(&w);
  EXPECT(w.last.iErrorCode[FD_CONNECT_BIT], 0);
  if (seen == FD_CONNECT) seen |= next_events(&w);
  EXPECT(seen, FD_CONNECT | FD_WRITE);
}

static void fd_connect_carries_a_refusal(void) {
  const int port = port_of(tcp_at(B, ANY));
  struct watch w = watch(tcp(A), FD_CONNECT | FD_WRITE | FD_CLOSE);
  FAILS(connect_to(w.s, address_of(B), port), WSAEWOULDBLOCK);
  EXPECT(next_events(&w), FD_CONNECT);
  EXPECT(w.last.iErrorCode[FD_CONNECT_BIT], WSAECONNREFUSED);
}

static void fd_close_comes_once_and_without_fd_read(void) {
  const struct pair p = connection();
  struct watch w = watch(p.client, FD_READ | FD_CLOSE);
  OK(shutdown(p.server, SD_SEND));
  EXPECT(next_events(&w), FD_CLOSE);
  EXPECT(w.last.iErrorCode[FD_CLOSE_BIT], 0);
  EXPECT(recv(w.s, scratch, 10, 0), 0);
  EXPECT(events_now(&w), 0);
}

/* Microsoft documents WSAECONNRESET, but Windows is known to report WSAECONNABORTED. */
static void fd_close_carries_a_reset(void) {
  const struct pair p = connection();
  struct watch w = watch(p.client, FD_CLOSE);
  OK(reset_now(p.server));
  EXPECT(next_events(&w), FD_CLOSE);
  EXPECT_RANGE(w.last.iErrorCode[FD_CLOSE_BIT], WSAECONNABORTED, WSAECONNRESET);
}

static void eventselect_again_repeats_no_event(void) {
  struct watch w = watch(udp_at(A, ANY), FD_READ | FD_WRITE);
  EXPECT(next_events(&w), FD_WRITE);
  for (int i = 0; i < 20; i++) {
    OK(WSAEventSelect(w.s, w.event, FD_READ | FD_WRITE));
    EXPECT_TRUE(!is_set(w.event));
  }
}

static void eventselect_tells_of_events_that_were_not_selected(void) {
  const struct pair p = connection();
  struct watch w = watch(p.client, FD_READ);
  EXPECT(events_now(&w), 0);
  OK(WSAEventSelect(w.s, w.event, FD_CONNECT | FD_WRITE));
  EXPECT(next_events(&w), FD_CONNECT | FD_WRITE);
}

static void fd_oob_tells_of_urgent_data(void) {
  const struct pair p = connection();
  struct watch w = watch(p.server, FD_READ | FD_OOB);
  EXPECT(send(p.client, "!", 1, MSG_OOB), 1);
  EXPECT(next_events(&w), FD_OOB);
}

const struct test_case event_cases[] = {
    CASE(event_stays_set_until_it_is_reset),
    CASE(event_wait_gives_the_first_that_is_set),
    CASE(event_wait_for_all_needs_all),
    CASE(event_wait_refuses_0_and_65_events),
    CASE(event_that_was_closed_is_invalid),
    CASE(eventselect_makes_a_socket_nonblocking),
    CASE(eventselect_forbids_blocking_until_it_is_cancelled),
    CASE(eventselect_refuses_a_stale_socket),
    CASE(enumnetworkevents_refuses_a_stale_socket),
    CASE(eventselect_cancelled_signals_nothing),
    CASE(eventselect_replaces_the_one_before),
    CASE(enumnetworkevents_clears_the_record_and_the_event),
    CASE(enumnetworkevents_without_the_event_leaves_it_set),
    CASE(enumnetworkevents_leaves_the_errors_of_other_events),
    CASE(one_event_serves_two_sockets),
    CASE(fd_read_tells_of_data_that_came_before),
    CASE(fd_read_waits_for_a_receive),
    CASE(fd_read_returns_after_a_partial_receive),
    CASE(fd_read_returns_after_a_receive_that_failed),
    CASE(fd_write_comes_once_for_udp),
    CASE(fd_write_returns_only_after_a_send_would_block),
    CASE(fd_accept_returns_while_clients_wait),
    CASE(accept_passes_on_the_event_selection),
    CASE(fd_connect_comes_with_fd_write),
    CASE(fd_connect_carries_a_refusal),
    CASE(fd_close_comes_once_and_without_fd_read),
    CASE(fd_close_carries_a_reset),
    CASE(eventselect_again_repeats_no_event),
    CASE(eventselect_tells_of_events_that_were_not_selected),
    CASE(fd_oob_tells_of_urgent_data),
    END_OF_CASES,
};
