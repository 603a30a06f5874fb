/* WSASend(), WSARecv() and related calls, with several buffers. */
#include "harness.h"

/* Three buffers: "ab", an empty one, and "cdefg". */
static WSABUF* pieces(void) {
  static char text[] = "abcdefg";
  static WSABUF buffers[3] = {{2, text}, {0, text}, {5, text + 2}};
  return buffers;
}
enum { GAP = 100 };

/* Two buffers, at scratch and at scratch + GAP. */
static WSABUF* spaces(u_long first, u_long second) {
  static WSABUF buffers[2];
  memset(scratch, 0, 2 * GAP);
  buffers[0] = (WSABUF){first, scratch};
  buffers[1] = (WSABUF){second, scratch + GAP};
  return buffers;
}

static SOCKET holding(const char* text) {
  const SOCKET s = udp_at(B, ANY);
  check_equal(HERE("a send"), send_text_to(udp(A), text, address_of(B), port_of(s)), 0);
  check_equal(HERE("its arrival"), wait_for(s, READABLE), READABLE);
  return s;
}

static void wsasend_gathers_into_a_stream(void) {
  const struct pair p = connection();
  DWORD count = 0;
  OK(WSASend(p.client, pieces(), 3, &count, 0, NULL, NULL));
  EXPECT(count, 7);
  EXPECT_TEXT(stream_text(p.server, 7), "abcdefg");
}

static void wsasendto_gathers_into_one_datagram(void) {
  const SOCKET to = udp_at(B, ANY);
  SOCKADDR_IN name = endpoint(address_of(B), port_of(to));
  DWORD count = 0;
  OK(WSASendTo(udp(A), pieces(), 3, &count, 0, NAME(name), NULL, NULL));
  EXPECT(count, 7);
  EXPECT_TEXT(next_text(to), "abcdefg");
}

static void wsasendto_limits_the_sum_of_its_buffers(void) {
  SOCKADDR_IN name = endpoint(address_of(B), port_of(udp_at(B, ANY)));
  DWORD count = 0;
  FAILS(WSASendTo(udp(A), spaces(40000, 40000), 2, &count, 0, NAME(name), NULL, NULL), WSAEMSGSIZE);
}

static void wsasend_needs_somewhere_for_its_count(void) {
  FAILS(WSASend(connection().client, pieces(), 3, NULL, 0, NULL, NULL), WSAEFAULT);
}

static void wsarecv_scatters_a_stream(void) {
  const struct pair p = connection();
  DWORD count = 0;
  DWORD flags = 0;
  OK(send_text(p.client, "abcdefg"));
  EXPECT(wait_for_bytes(p.server, 7), 7);
  OK(WSARecv(p.server, spaces(2, 3), 2, &count, &flags, NULL, NULL));
  EXPECT(count, 5);
  EXPECT(flags, 0);
  EXPECT_TEXT(scratch, "ab");
  EXPECT_TEXT(scratch + GAP, "cde");
  EXPECT_TEXT(next_text(p.server), "fg");
}

static void wsarecv_succeeds_with_0_at_the_end(void) {
  const struct pair p = connection();
  DWORD count = 9;
  DWORD flags = 0;
  OK(close_now(p.client));
  EXPECT(wait_for(p.server, READABLE), READABLE);
  OK(WSARecv(p.server, spaces(2, 3), 2, &count, &flags, NULL, NULL));
  EXPECT(count, 0);
}

static void wsarecvfrom_scatters_a_datagram(void) {
  const SOCKET s = holding("abcdefg");
  SOCKADDR_IN from[2];
  int size = sizeof from;
  DWORD count = 0;
  DWORD flags = 0;
  OK(WSARecvFrom(s, spaces(3, 50), 2, &count, &flags, (SOCKADDR*)from, &size, NULL, NULL));
  EXPECT(count, 7);
  EXPECT_TEXT(scratch, "abc");
  EXPECT_TEXT(scratch + GAP, "defg");
  EXPECT(size, 16);
  EXPECT(from[0].sin_addr.s_addr, address_of(A));
}

static void wsarecv_fills_its_buffers_and_fails_for_a_longer_datagram(void) {
  const SOCKET s = holding("abcdefg");
  DWORD count = 0;
  DWORD flags = 0;
  FAILS(WSARecv(s, spaces(2, 3), 2, &count, &flags, NULL, NULL), WSAEMSGSIZE);
  EXPECT_TEXT(scratch, "ab");
  EXPECT_TEXT(scratch + GAP, "cde");
  EXPECT(sets_now(s), WRITABLE);
}

static void wsarecv_peeks(void) {
  const SOCKET s = holding("abc");
  DWORD count = 0;
  DWORD flags = MSG_PEEK;
  OK(WSARecv(s, spaces(2, 3), 2, &count, &flags, NULL, NULL));
  EXPECT(count, 3);
  EXPECT_TEXT(next_text(s), "abc");
}

static void wsarecv_would_block(void) {
  const SOCKET s = udp_at(A, ANY);
  DWORD count = 0;
  DWORD flags = 0;
  OK(set_nonblocking(s, 1));
  FAILS(WSARecv(s, spaces(2, 3), 2, &count, &flags, NULL, NULL), WSAEWOULDBLOCK);
}

const struct test_case buffer_cases[] = {
    CASE(wsasend_gathers_into_a_stream),
    CASE(wsasendto_gathers_into_one_datagram),
    CASE(wsasendto_limits_the_sum_of_its_buffers),
    CASE(wsasend_needs_somewhere_for_its_count),
    CASE(wsarecv_scatters_a_stream),
    CASE(wsarecv_succeeds_with_0_at_the_end),
    CASE(wsarecvfrom_scatters_a_datagram),
    CASE(wsarecv_fills_its_buffers_and_fails_for_a_longer_datagram),
    CASE(wsarecv_peeks),
    CASE(wsarecv_would_block),
    END_OF_CASES,
};
