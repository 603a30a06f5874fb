/* Long idle periods and network outages. */
#include "harness.h"

enum { LONG_OUTAGE_MS = 10 * MINUTE_MS };

/* Every outage ends here, even after a failure, so that the next case has a network. */
static void during_a_long_outage(void (*run)(struct pair p)) {
  const struct pair p = connection();
  unplug(A, LONG_OUTAGE_MS);
  run(p);
  Sleep(LONG_OUTAGE_MS + 5 * MINUTE_MS);
}

/* Windows reports a dead link with any of these errors, depending on the version and the call. */
static void is_a_lost_link(int result) {
  const int error = WSAGetLastError();
  EXPECT(result, SOCKET_ERROR);
  if (error == WSAECONNABORTED || error == WSAETIMEDOUT || error == WSAENETRESET) return;
  EXPECT(error, WSAECONNRESET);
}

static void long_receive_timeout_is_kept(void) {
  const SOCKET s = udp_at(A, ANY);
  const DWORD start = GetTickCount();
  OK(set_option(s, SOL_SOCKET, SO_RCVTIMEO, 2 * MINUTE_MS));
  FAILS(recv(s, scratch, 10, 0), WSAETIMEDOUT);
  EXPECT_RANGE(GetTickCount() - start, 2 * MINUTE_MS, 2 * MINUTE_MS + 500);
}

static void idle_connection_lasts_ten_minutes(void) {
  const struct pair p = connection();
  const DWORD start = GetTickCount();
  EXPECT(sets_within(p.server, READABLE | EXCEPTION, 10 * MINUTE_MS), 0);
  EXPECT_RANGE(GetTickCount() - start, 10 * MINUTE_MS, 10 * MINUTE_MS + 500);
  OK(send_text(p.client, "x"));
  EXPECT_TEXT(next_text(p.server), "x");
}

static void connection_survives_a_short_outage(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "before "));
  unplug(A, 2000);
  OK(send_text(p.client, "during "));
  Sleep(3000);
  OK(send_text(p.client, "after"));
  EXPECT_TEXT(stream_text(p.server, 19), "before during after");
}

static void both_ends_give_up(struct pair p) {
  const SOCKET ends[2] = {p.client, p.server};
  for (int i = 0; i < 2; ++i) OK(send_text(ends[i], "x"));
  for (int i = 0; i < 2; ++i) {
    EXPECT(sets_within(ends[i], READABLE, LONG_OUTAGE_MS / 2), READABLE);
    is_a_lost_link(recv(ends[i], scratch, 10, 0));
  }
}

static void long_outage_ends_a_connection(void) { during_a_long_outage(both_ends_give_up); }

static void connect_gives_up(struct pair p) {
  const DWORD start = GetTickCount();
  EXPECT(connect_to(tcp(A), address_of(B), port_of(p.server)), SOCKET_ERROR);
  const int error = WSAGetLastError();
  if (error != WSAEHOSTUNREACH && error != WSAENETUNREACH && error != WSAENETDOWN)
    EXPECT(error, WSAETIMEDOUT);
  EXPECT_RANGE(GetTickCount() - start, 0, LONG_OUTAGE_MS / 2);
}

static void long_outage_ends_a_connect(void) { during_a_long_outage(connect_gives_up); }

static void loopback_works(struct pair unused) {
  (void)unused;
  Sleep(LONG_OUTAGE_MS / 2);
  const SOCKET listening = listener(A);
  const SOCKET client = tcp(A);
  const SOCKET s = udp_at(A, ANY);
  OK(connect_to(client, LOOPBACK, port_of(listening)));
  OK(send_text(client, "x"));
  EXPECT_TEXT(next_text(accepted(listening)), "x");
  OK(send_text_to(s, "y", LOOPBACK, port_of(s)));
  EXPECT_TEXT(next_text(s), "y");
}

static void long_outage_leaves_loopback_working(void) { during_a_long_outage(loopback_works); }

static void old_sockets_work_after_a_long_outage(void) {
  const SOCKET a = udp_at(A, ANY);
  const SOCKET b = udp_at(B, ANY);
  unplug(A, LONG_OUTAGE_MS);
  Sleep(LONG_OUTAGE_MS + 5 * MINUTE_MS);
  find_addresses();
  OK(send_text_to(a, "back", address_of(B), port_of(b)));
  EXPECT_TEXT(next_text(b), "back");
  OK(send_text_to(b, "good", address_of(A), port_of(a)));
  EXPECT_TEXT(next_text(a), "good");
}

const struct test_case outage_cases[] = {
    CASE_THAT(NEEDS_FAKE_CLOCK, long_receive_timeout_is_kept),
    CASE_THAT(NEEDS_FAKE_CLOCK, idle_connection_lasts_ten_minutes),
    CASE_THAT(NEEDS_OUTAGES, connection_survives_a_short_outage),
    CASE_THAT(NEEDS_OUTAGES | NEEDS_FAKE_CLOCK, long_outage_ends_a_connection),
    CASE_THAT(NEEDS_OUTAGES | NEEDS_FAKE_CLOCK, long_outage_ends_a_connect),
    CASE_THAT(NEEDS_OUTAGES | NEEDS_FAKE_CLOCK, long_outage_leaves_loopback_working),
    CASE_THAT(NEEDS_OUTAGES | NEEDS_FAKE_CLOCK, old_sockets_work_after_a_long_outage),
    END_OF_CASES,
};
