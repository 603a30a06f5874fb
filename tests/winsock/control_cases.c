/* WSAIoctl(), and the control messages of WSARecvMsg(). */
#include "harness.h"
/* These need the WinSock headers above. */
#include <mstcpip.h>
#include <mswsock.h>

static DWORD size;

static void keepalive_values_turn_keepalive_on(void) {
  struct tcp_keepalive values = {1, 5000, 1000};
  const SOCKET s = tcp(A);
  OK(WSAIoctl(s, SIO_KEEPALIVE_VALS, &values, sizeof values, NULL, 0, &size, NULL, NULL));
  EXPECT(option(s, SOL_SOCKET, SO_KEEPALIVE), 1);
  FAILS(WSAIoctl(s, SIO_KEEPALIVE_VALS, &values, sizeof values - 1, NULL, 0, &size, NULL, NULL), WSAEFAULT);
}

static u_long source_for(u_long address) {
  SOCKADDR_IN to = endpoint(address, 0);
  SOCKADDR_IN from = endpoint(ANY, 0);
  WSAIoctl(udp(A), SIO_ROUTING_INTERFACE_QUERY, &to, sizeof to, &from, sizeof from, &size, NULL, NULL);
  return from.sin_addr.s_addr;
}

static void routing_query_gives_the_source_address(void) {
  EXPECT(source_for(LOOPBACK), LOOPBACK);
  EXPECT(source_for(absent_address()), address_of(A));
}

static void routing_query_for_a_public_address_gives_the_rooms(void) {
  EXPECT(source_for(inet_addr("192.0.2.1")), address_of(A));
}

static void address_list_has_the_adapter(void) {
  union {
    SOCKET_ADDRESS_LIST list;
    char bytes[500];
  } out;
  const SOCKET s = udp(A);
  FAILS(WSAIoctl(s, SIO_ADDRESS_LIST_QUERY, NULL, 0, NULL, 0, &size, NULL, NULL), WSAEFAULT);
  OK(WSAIoctl(s, SIO_ADDRESS_LIST_QUERY, NULL, 0, &out, size, &size, NULL, NULL));
  EXPECT(out.list.iAddressCount, 1);
  EXPECT(((SOCKADDR_IN*)out.list.Address[0].lpSockaddr)->sin_addr.s_addr, address_of(A));
}

static void address_list_change_does_not_block_a_nonblocking_socket(void) {
  const SOCKET s = udp(A);
  OK(set_nonblocking(s, 1));
  FAILS(WSAIoctl(s, SIO_ADDRESS_LIST_CHANGE, NULL, 0, NULL, 0, &size, NULL, NULL), WSAEWOULDBLOCK);
}

static struct {
  WSAMSG message;
  WSABUF buffer;
  SOCKADDR_IN from;
  size_t control[16];
} got;

static int receive_message(SOCKET s, int control_size) {
  GUID id = WSAID_WSARECVMSG;
  LPFN_WSARECVMSG receive_function = NULL;
  if (WSAIoctl(s, SIO_GET_EXTENSION_FUNCTION_POINTER, &id, sizeof id, (void*)&receive_function,
               sizeof receive_function, &size, NULL, NULL) != 0)
    return SOCKET_ERROR;
  if (wait_for(s, READABLE) != READABLE) return GAVE_UP;
  got.buffer = (WSABUF){100, scratch};
  got.message = (WSAMSG){NAME(got.from), &got.buffer, 1, {(u_long)control_size, (char*)got.control}, 0};
  return receive_function(s, &got.message, &size, NULL, NULL);
}

static void recvmsg_tells_the_destination_and_the_ttl(void) {
  const SOCKET s = udp_at(B, ANY);
  OK(set_option(s, IPPROTO_IP, IP_PKTINFO, 1));
  OK(set_option(s, IPPROTO_IP, 21 /* IP_RECVTTL */, 1));
  const SOCKET from = udp_at(A, ANY);
  OK(send_text_to(from, "hello", address_of(B), port_of(s)));
  OK(receive_message(s, sizeof got.control));
  EXPECT(size, 5);
  EXPECT(ntohs(got.from.sin_port), port_of(from));
  int seen = 0;
  for (WSACMSGHDR* h = WSA_CMSG_FIRSTHDR(&got.message); h != NULL;
       h = WSA_CMSG_NXTHDR(&got.message, h), seen++) {
    const void* data = WSA_CMSG_DATA(h);
    if (h->cmsg_type == IP_PKTINFO) EXPECT(((const IN_PKTINFO*)data)->ipi_addr.s_addr, address_of(B));
    if (h->cmsg_type != IP_PKTINFO) EXPECT_RANGE(*(const int*)data, 64, 128);
  }
  EXPECT(seen, 2);
}

static void recvmsg_tells_of_a_broadcast(void) {
  const SOCKET s = udp_at(B, ANY);
  OK(set_option(s, IPPROTO_IP, IP_PKTINFO, 1));
  const SOCKET from = udp(A);
  OK(set_option(from, SOL_SOCKET, SO_BROADCAST, 1));
  OK(send_text_to(from, "hello", EVERYONE, port_of(s)));
  OK(receive_message(s, sizeof got.control));
  EXPECT(got.message.dwFlags, MSG_BCAST);
  EXPECT(((IN_PKTINFO*)WSA_CMSG_DATA((WSACMSGHDR*)got.control))->ipi_addr.s_addr, EVERYONE);
}

static void recvmsg_reports_a_short_control_buffer(void) {
  const SOCKET s = udp_at(A, ANY);
  OK(set_option(s, IPPROTO_IP, IP_PKTINFO, 1));
  OK(send_text_to(s, "hello", LOOPBACK, port_of(s)));
  FAILS(receive_message(s, 1), WSAEMSGSIZE);
  EXPECT(got.message.dwFlags, MSG_CTRUNC);
}

const struct test_case control_cases[] = {
    CASE(keepalive_values_turn_keepalive_on),
    CASE(routing_query_gives_the_source_address),
    CASE_THAT(NEEDS_ROOM, routing_query_for_a_public_address_gives_the_rooms),
    CASE(address_list_has_the_adapter),
    CASE(address_list_change_does_not_block_a_nonblocking_socket),
    CASE(recvmsg_tells_the_destination_and_the_ttl),
    CASE_THAT(NEEDS_ROOM, recvmsg_tells_of_a_broadcast),
    CASE(recvmsg_reports_a_short_control_buffer),
    END_OF_CASES,
};
