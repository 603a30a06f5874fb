/* TCP data transfer and connection teardown. */
#include "harness.h"

enum { BULK = 4 << 20 };

static void tcp_joins_sends_and_splits_receives(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "abc"));
  OK(send_text(p.client, "defg"));
  EXPECT(wait_for_bytes(p.server, 7), 7);
  EXPECT(receive(p.server, 5, 0), 5);
  EXPECT_TEXT(scratch, "abcde");
  EXPECT(bytes_waiting(p.server), 2);
  EXPECT_TEXT(next_text(p.server), "fg");
  EXPECT(bytes_waiting(p.server), 0);
}

static void tcp_send_of_0_bytes_is_not_the_end(void) {
  const struct pair p = connection();
  EXPECT(send(p.client, "", 0, 0), 0);
  OK(send_text(p.client, "x"));
  EXPECT_TEXT(next_text(p.server), "x");
}

static void tcp_peek_leaves_the_bytes(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "abcdef"));
  EXPECT(wait_for_bytes(p.server, 6), 6);
  EXPECT(receive(p.server, 4, MSG_PEEK), 4);
  EXPECT_TEXT(scratch, "abcd");
  EXPECT_TEXT(next_text(p.server), "abcdef");
}

static void tcp_sendto_and_recvfrom_ignore_their_names(void) {
  const struct pair p = connection();
  SOCKADDR_IN from = endpoint(ANY, 1234);
  int size = sizeof from;
  OK(send_text_to(p.client, "x", absent_address(), 9));
  EXPECT(wait_for(p.server, READABLE), READABLE);
  EXPECT(recvfrom(p.server, scratch, 10, 0, (SOCKADDR*)&from, &size), 1);
  EXPECT(ntohs(from.sin_port), 1234);
}

static void tcp_nonblocking_receive_would_block(void) {
  const struct pair p = connection();
  OK(set_nonblocking(p.client, 1));
  FAILS(recv(p.client, scratch, 10, 0), WSAEWOULDBLOCK);
}

static void tcp_receive_times_out(void) {
  const struct pair p = connection();
  OK(set_option(p.client, SOL_SOCKET, SO_RCVTIMEO, 50));
  FAILS(recv(p.client, scratch, 10, 0), WSAETIMEDOUT);
}

static void tcp_send_refuses_null(void) { FAILS(send(connection().client, NULL, 10, 0), WSAEFAULT); }

static int send_the_rest_later(SOCKET s) {
  Sleep(50);
  return send_text(s, "defgh");
}

static void waitall_waits_for_a_full_buffer(void) {
  // A round shows nothing if this thread is suspended until the rest has arrived.
  for (int round = 0; round < 4; ++round) {
    const struct pair p = connection();
    OK(send_text(p.client, "abc"));
    EXPECT(wait_for_bytes(p.server, 3), 3);
    struct call* rest = begin_call(send_the_rest_later, p.client, 0);
    EXPECT(receive(p.server, 6, MSG_WAITALL), 6);
    EXPECT_TEXT(scratch, "abcdef");
    OK(result_of(rest));
  }
}

static void waitall_stops_at_the_end(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "abc"));
  OK(close_now(p.client));
  EXPECT(receive(p.server, 10, MSG_WAITALL), 3);
}

static void waitall_refuses_a_nonblocking_socket(void) {
  const struct pair p = connection();
  OK(set_nonblocking(p.server, 1));
  FAILS(recv(p.server, scratch, 10, MSG_WAITALL), WSAEOPNOTSUPP);
}

static void waitall_refuses_a_peek(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "x"));
  FAILS(receive(p.server, 1, MSG_WAITALL | MSG_PEEK), WSAEOPNOTSUPP);
}

static int send_bulk(SOCKET s) {
  static char bulk[BULK];
  write_pattern(bulk, 0, BULK);
  const int result = send(s, bulk, BULK, 0);
  shutdown(s, SD_SEND);
  return result;
}

static void tcp_blocking_send_takes_4_mib_whole(void) {
  const struct pair p = connection();
  struct call* sender = begin_call(send_bulk, p.client, 20);
  EXPECT(receive_pattern(p.server, BULK), BULK);
  EXPECT(receive(p.server, 10, 0), 0);
  EXPECT(result_of(sender), BULK);
}

static void tcp_echoes_2_mib_on_one_thread(void) {
  enum { TOTAL = 2 << 20, PIECE = 32768 };
  const struct pair p = connection();
  for (int done = 0; done < TOTAL; done += PIECE) {
    write_pattern(scratch, done, PIECE);
    EXPECT(send(p.client, scratch, PIECE, 0), PIECE);
    EXPECT_TRUE(is_pattern(stream_text(p.server, PIECE), done, PIECE));
    EXPECT(send(p.server, scratch, PIECE, 0), PIECE);
    EXPECT_TRUE(is_pattern(stream_text(p.client, PIECE), done, PIECE));
  }
}

static void tcp_pushes_back_and_loses_nothing(void) {
  const struct pair p = connection();
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  EXPECT(WSAGetLastError(), WSAEWOULDBLOCK);
  EXPECT(receive_pattern(p.server, sent), sent);
  EXPECT(wait_for(p.client, WRITABLE), WRITABLE);
  OK(send_text(p.client, "more"));
  EXPECT_TEXT(stream_text(p.server, 4), "more");
}

static void tcp_close_sends_a_full_queue_and_then_the_end(void) {
  const struct pair p = connection();
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  OK(close_now(p.client));
  EXPECT(receive_pattern(p.server, sent), sent);
  EXPECT(receive(p.server, 10, 0), 0);
}

static void tcp_stalled_stream_holds_up_nothing_else(void) {
  const struct pair stalled = connection();
  OK(set_nonblocking(stalled.client, 1));
  EXPECT_TRUE(fill(stalled.client) > 0);
  const struct pair p = connection();
  const SOCKET to = udp_at(B, ANY);
  OK(send_text(p.client, "stream"));
  EXPECT_TEXT(stream_text(p.server, 6), "stream");
  OK(send_text_to(udp(A), "datagram", address_of(B), port_of(to)));
  EXPECT_TEXT(next_text(to), "datagram");
}

static void tcp_send_times_out(void) {
  const struct pair p = connection();
  int result = 0;
  OK(set_option(p.client, SOL_SOCKET, SO_SNDTIMEO, 50));
  for (int i = 0; i < 1000 && result >= 0; ++i) result = send(p.client, scratch, 65536, 0);
  EXPECT(result, SOCKET_ERROR);
  EXPECT(WSAGetLastError(), WSAETIMEDOUT);
}

static void tcp_close_is_read_as_0_after_the_data(void) {
  const struct pair p = connection();
  OK(send_text(p.server, "bye"));
  OK(close_now(p.server));
  EXPECT_TEXT(stream_text(p.client, 3), "bye");
  EXPECT(receive(p.client, 10, 0), 0);
  EXPECT(receive(p.client, 10, 0), 0);
  EXPECT(receive(p.client, 10, MSG_PEEK), 0);
}

static void tcp_half_close_leaves_the_other_way_open(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "ask"));
  OK(shutdown(p.client, SD_SEND));
  EXPECT_TEXT(stream_text(p.server, 3), "ask");
  EXPECT(receive(p.server, 10, 0), 0);
  OK(send_text(p.server, "answer"));
  OK(shutdown(p.server, SD_SEND));
  EXPECT_TEXT(stream_text(p.client, 6), "answer");
  EXPECT(receive(p.client, 10, 0), 0);
}

static void tcp_shutdown_of_sending_refuses_sends(void) {
  const struct pair p = connection();
  OK(shutdown(p.client, SD_SEND));
  FAILS(send_text(p.client, "x"), WSAESHUTDOWN);
  OK(shutdown(p.client, SD_SEND));
}

static void tcp_shutdown_of_receiving_refuses_receives(void) {
  const struct pair p = connection();
  OK(shutdown(p.client, SD_RECEIVE));
  FAILS(receive_at_once(p.client), WSAESHUTDOWN);
  OK(send_text(p.client, "x"));
  EXPECT_TEXT(next_text(p.server), "x");
}

static void tcp_shutdown_of_both(void) {
  const struct pair p = connection();
  OK(shutdown(p.client, SD_BOTH));
  FAILS(send_text(p.client, "x"), WSAESHUTDOWN);
  FAILS(receive_at_once(p.client), WSAESHUTDOWN);
  EXPECT(receive(p.server, 10, 0), 0);
}

static void tcp_shutdown_refuses_an_unknown_kind(void) { FAILS(shutdown(connection().client, 3), WSAEINVAL); }

static void tcp_data_after_shutdown_of_receiving_resets(void) {
  const struct pair p = connection();
  OK(shutdown(p.server, SD_RECEIVE));
  OK(send_text(p.client, "unwanted"));
  /* Shorter than PATIENCE_MS, since this wait always times out on Wine. */
  EXPECT(sets_within(p.client, READABLE, 3000), READABLE);
  FAILS_EITHER(receive(p.client, 10, 0), WSAECONNRESET, WSAECONNABORTED);
}

static void tcp_close_with_unread_data_resets(void) {
  const struct pair p = connection();
  OK(send_text(p.client, "unread"));
  EXPECT(wait_for(p.server, READABLE), READABLE);
  OK(close_now(p.server));
  FAILS(receive(p.client, 10, 0), WSAECONNRESET);
}

static void tcp_linger_of_0_resets(void) {
  const struct pair p = connection();
  OK(reset_now(p.server));
  FAILS(receive(p.client, 10, 0), WSAECONNRESET);
}

static void tcp_reset_fails_every_later_call(void) {
  const struct pair p = connection();
  OK(reset_now(p.server));
  EXPECT(wait_for(p.client, READABLE), READABLE);
  FAILS(send_text(p.client, "x"), WSAECONNRESET);
  FAILS(receive_at_once(p.client), WSAECONNRESET);
  FAILS(send_text(p.client, "x"), WSAECONNRESET);
}

static void tcp_linger_with_time_closes_gracefully(void) {
  const struct pair p = connection();
  OK(set_linger(p.client, 1, 5));
  OK(send_text(p.client, "bye"));
  OK(close_now(p.client));
  EXPECT_TEXT(stream_text(p.server, 3), "bye");
  EXPECT(receive(p.server, 10, 0), 0);
}

static int send_until_it_fails(SOCKET s) {
  for (int ms = 0; ms < PATIENCE_MS; ms += 5) {
    if (send_text(s, "x") != 0) return SOCKET_ERROR;
    Sleep(5);
  }
  return GAVE_UP;
}

static void tcp_send_to_a_closed_peer_fails_but_not_at_first(void) {
  const struct pair p = connection();
  OK(close_now(p.server));
  EXPECT(receive(p.client, 10, 0), 0);
  OK(send_text(p.client, "x"));
  FAILS_EITHER(send_until_it_fails(p.client), WSAECONNABORTED, WSAECONNRESET);
}

const struct test_case stream_cases[] = {
    CASE(tcp_joins_sends_and_splits_receives),
    CASE(tcp_send_of_0_bytes_is_not_the_end),
    CASE(tcp_peek_leaves_the_bytes),
    CASE(tcp_sendto_and_recvfrom_ignore_their_names),
    CASE(tcp_nonblocking_receive_would_block),
    CASE(tcp_receive_times_out),
    CASE(tcp_send_refuses_null),
    CASE(waitall_waits_for_a_full_buffer),
    CASE(waitall_stops_at_the_end),
    CASE(waitall_refuses_a_nonblocking_socket),
    CASE(waitall_refuses_a_peek),
    CASE(tcp_blocking_send_takes_4_mib_whole),
    CASE(tcp_echoes_2_mib_on_one_thread),
    CASE(tcp_pushes_back_and_loses_nothing),
    CASE(tcp_close_sends_a_full_queue_and_then_the_end),
    CASE(tcp_stalled_stream_holds_up_nothing_else),
    CASE(tcp_send_times_out),
    CASE(tcp_close_is_read_as_0_after_the_data),
    CASE(tcp_half_close_leaves_the_other_way_open),
    CASE(tcp_shutdown_of_sending_refuses_sends),
    CASE(tcp_shutdown_of_receiving_refuses_receives),
    CASE(tcp_shutdown_of_both),
    CASE(tcp_shutdown_refuses_an_unknown_kind),
    CASE(tcp_data_after_shutdown_of_receiving_resets),
    CASE(tcp_close_with_unread_data_resets),
    CASE(tcp_linger_of_0_resets),
    CASE(tcp_reset_fails_every_later_call),
    CASE(tcp_linger_with_time_closes_gracefully),
    CASE(tcp_send_to_a_closed_peer_fails_but_not_at_first),
    END_OF_CASES,
};
