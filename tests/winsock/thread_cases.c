/* Calls that block on one thread while another thread acts, and per-thread state. */
#include "harness.h"

enum { HEAD_START_MS = 30 };

static int receive_some(SOCKET s) {
  char buffer[100];
  return recv(s, buffer, sizeof buffer, 0);
}

static int select_for_reading(SOCKET s) { return wait_for(s, READABLE); }

static void blocked_udp_receive_wakes_for_a_datagram(void) {
  const SOCKET s = udp_at(B, ANY);
  struct call* call = begin_call(receive_some, s, HEAD_START_MS);
  OK(send_text_to(udp(A), "wake", address_of(B), port_of(s)));
  EXPECT(result_of(call), 4);
}

static void blocked_accept_wakes_for_a_client(void) {
  const SOCKET s = listener(B);
  struct call* call = begin_call(accept_one, s, HEAD_START_MS);
  OK(connect_to(tcp(A), address_of(B), port_of(s)));
  OK(result_of(call));
}

static void blocked_select_wakes_for_a_datagram(void) {
  const SOCKET s = udp_at(B, ANY);
  struct call* call = begin_call(select_for_reading, s, HEAD_START_MS);
  OK(send_text_to(udp(A), "wake", address_of(B), port_of(s)));
  EXPECT(result_of(call), READABLE);
}

static void blocked_tcp_receive_lets_another_thread_send(void) {
  const struct pair p = connection();
  struct call* call = begin_call(receive_some, p.client, HEAD_START_MS);
  OK(send_text(p.client, "?"));
  EXPECT_TEXT(next_text(p.server), "?");
  OK(send_text(p.server, "!"));
  EXPECT(result_of(call), 1);
}

static void blocked_tcp_receive_wakes_for_a_reset(void) {
  const struct pair p = connection();
  struct call* call = begin_call(receive_some, p.client, HEAD_START_MS);
  OK(reset_now(p.server));
  FAILS(result_of(call), WSAECONNRESET);
}

static void two_blocked_receives_take_a_datagram_each(void) {
  const SOCKET s = udp_at(B, ANY);
  const SOCKET from = udp(A);
  struct call* first = begin_call(receive_some, s, 0);
  struct call* second = begin_call(receive_some, s, HEAD_START_MS);
  OK(send_text_to(from, "a", address_of(B), port_of(s)));
  OK(send_text_to(from, "bcd", address_of(B), port_of(s)));
  EXPECT(result_of(first) + result_of(second), 4);
}

static SOCKET idle_udp(void) { return udp_at(A, ANY); }
static SOCKET idle_listener(void) { return listener(A); }

static SOCKET idle_connection(void) { return connection().client; }

/* If the thread had not blocked before the close, it finds no socket. Retries with a longer head start. */
static int closed_under(int (*run)(SOCKET s), SOCKET (*make)(void)) {
  int result = GAVE_UP;
  for (int ms = HEAD_START_MS; ms < PATIENCE_MS; ms *= 4) {
    const SOCKET s = make();
    struct call* call = begin_call(run, s, ms);
    close_now(s);
    result = result_of(call);
    if (result != SOCKET_ERROR || WSAGetLastError() != WSAENOTSOCK) break;
  }
  return result;
}

static void close_ends_a_blocked_udp_receive(void) { FAILS(closed_under(receive_some, idle_udp), WSAEINTR); }

static void close_ends_a_blocked_accept(void) { FAILS(closed_under(accept_one, idle_listener), WSAEINTR); }

static void close_ends_a_blocked_tcp_receive(void) {
  FAILS_EITHER(closed_under(receive_some, idle_connection), WSAECONNABORTED, WSAEINTR);
}

static void last_error_reads_back_as_often_as_asked(void) {
  WSASetLastError(12345);
  const int first = WSAGetLastError();
  const int second = WSAGetLastError();
  const DWORD third = GetLastError();
  EXPECT(first, 12345);
  EXPECT(second, 12345);
  EXPECT(third, 12345);
}

static int fail_to_listen(SOCKET s) { return listen(s, 1); }

static void last_error_belongs_to_its_thread(void) {
  const SOCKET unbound = tcp(A);
  WSASetLastError(12345);
  struct call* call = begin_call(fail_to_listen, unbound, HEAD_START_MS);
  /* Creating a thread may change the last error, but only the other thread has had WSAEINVAL. */
  EXPECT_TRUE(WSAGetLastError() != WSAEINVAL);
  FAILS(result_of(call), WSAEINVAL);
}

static int look_up_others(SOCKET unused) {
  (void)unused;
  return inet_ntoa(endpoint(LOOPBACK, 0).sin_addr) && gethostbyname("5.6.7.8") ? 0 : SOCKET_ERROR;
}

static void lookup_results_belong_to_their_thread(void) {
  const HOSTENT* host = gethostbyname("1.2.3.4");
  EXPECT_TRUE(host);
  OK(result_of(begin_call(look_up_others, INVALID_SOCKET, 0)));
  OK(memcmp(host->h_addr_list[0], "\1\2\3\4", 4));
  const char* text = inet_ntoa(endpoint(inet_addr("1.2.3.4"), 0).sin_addr);
  OK(result_of(begin_call(look_up_others, INVALID_SOCKET, 0)));
  EXPECT_TEXT(text, "1.2.3.4");
}

static int bind_a_new_socket_to_b(SOCKET unused) {
  const SOCKET s = socket(AF_INET, SOCK_DGRAM, 0);
  const int result = bind_to(s, address_of(B), 0);
  (void)unused;
  closesocket(s);
  return result;
}

static void thread_starts_on_its_creators_machine(void) {
  on(B);
  OK(result_of(begin_call(bind_a_new_socket_to_b, INVALID_SOCKET, 0)));
}

const struct test_case thread_cases[] = {
    CASE(blocked_udp_receive_wakes_for_a_datagram),
    CASE(blocked_accept_wakes_for_a_client),
    CASE(blocked_select_wakes_for_a_datagram),
    CASE(blocked_tcp_receive_lets_another_thread_send),
    CASE(blocked_tcp_receive_wakes_for_a_reset),
    CASE(two_blocked_receives_take_a_datagram_each),
    CASE(close_ends_a_blocked_udp_receive),
    CASE(close_ends_a_blocked_accept),
    CASE(close_ends_a_blocked_tcp_receive),
    CASE(last_error_reads_back_as_often_as_asked),
    CASE(last_error_belongs_to_its_thread),
    CASE(lookup_results_belong_to_their_thread),
    CASE_THAT(NEEDS_TWO_MACHINES, thread_starts_on_its_creators_machine),
    END_OF_CASES,
};
