/* TCP's urgent data. */
#include "harness.h"

static int is_at_mark(SOCKET s) {
  u_long answer = 2;
  return ioctlsocket(s, SIOCATMARK, &answer) == 0 ? (int)answer : SOCKET_ERROR;
}

static int next_urgent(SOCKET s) {
  if (wait_for(s, EXCEPTION) != EXCEPTION) return GAVE_UP;
  return recv(s, scratch, 10, MSG_OOB) == 1 ? scratch[0] : SOCKET_ERROR;
}

static void urgent_byte_overtakes_the_stream(void) {
  const struct pair p = connection();
  EXPECT(is_at_mark(p.server), 1);
  OK(send_text(p.client, "one "));
  EXPECT(send(p.client, "two !", 5, MSG_OOB), 5);
  OK(send_text(p.client, "three"));
  EXPECT(next_urgent(p.server), '!');
  EXPECT_TEXT(stream_text(p.server, 13), "one two three");
  EXPECT(is_at_mark(p.server), 1);
}

static void urgent_byte_is_no_ordinary_data(void) {
  const struct pair p = connection();
  EXPECT(send(p.client, "!", 1, MSG_OOB), 1);
  EXPECT(wait_for(p.server, READABLE | EXCEPTION), EXCEPTION);
  EXPECT(bytes_waiting(p.server), 0);
  EXPECT(is_at_mark(p.server), 0);
}

static void urgent_bytes_queue_up(void) {
  const struct pair p = connection();
  for (const char* c = "abc"; *c != 0; c++) EXPECT(send(p.client, c, 1, MSG_OOB), 1);
  for (const char* c = "abc"; *c != 0; c++) EXPECT(next_urgent(p.server), *c);
}

static void urgent_byte_stays_in_line_if_asked(void) {
  const struct pair p = connection();
  OK(set_option(p.server, SOL_SOCKET, SO_OOBINLINE, 1));
  EXPECT(send(p.client, "a!", 2, MSG_OOB), 2);
  OK(send_text(p.client, "b"));
  EXPECT_TEXT(stream_text(p.server, 3), "a!b");
  FAILS(recv(p.server, scratch, 1, MSG_OOB), WSAEINVAL);
}

static void urgent_byte_keeps_its_place_behind_a_full_buffer(void) {
  const struct pair p = connection();
  OK(set_nonblocking(p.client, 1));
  const int sent = fill(p.client);
  OK(set_option(p.client, SOL_SOCKET, SO_SNDBUF, 1 << 24));
  EXPECT(send(p.client, "!", 1, MSG_OOB), 1);
  OK(shutdown(p.client, SD_SEND));
  EXPECT(receive_pattern(p.server, sent + 1), sent);
  EXPECT(next_urgent(p.server), '!');
}

const struct test_case urgent_cases[] = {
    CASE(urgent_byte_overtakes_the_stream),
    CASE(urgent_byte_is_no_ordinary_data),
    CASE_THAT(NEEDS_ROOM, urgent_bytes_queue_up),
    CASE(urgent_byte_stays_in_line_if_asked),
    CASE_THAT(NEEDS_ROOM, urgent_byte_keeps_its_place_behind_a_full_buffer),
    END_OF_CASES,
};
