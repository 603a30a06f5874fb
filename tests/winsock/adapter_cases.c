/* The lists of adapters, and ping. */
#include "harness.h"

// clang-format off
#include <iphlpapi.h>
#include <icmpapi.h>
// clang-format on

static int interface_at(u_long address, INTERFACE_INFO* found) {
  INTERFACE_INFO list[8];
  DWORD size = 0;
  int count = 0;
  if (WSAIoctl(udp(A), SIO_GET_INTERFACE_LIST, NULL, 0, list, sizeof list, &size, NULL, NULL) != 0)
    return SOCKET_ERROR;
  check_equal(HERE("size % sizeof(INTERFACE_INFO)"), size % sizeof list[0], 0);
  for (size_t i = 0; i < size / sizeof list[0]; ++i) {
    if (list[i].iiAddress.AddressIn.sin_addr.s_addr != address) continue;
    *found = list[i];
    ++count;
  }
  return count;
}

static void interface_list_describes_the_lan(void) {
  INTERFACE_INFO lan;
  EXPECT(interface_at(address_of(A), &lan), 1);
  EXPECT(lan.iiFlags & (IFF_UP | IFF_BROADCAST | IFF_LOOPBACK), IFF_UP | IFF_BROADCAST);
  EXPECT(lan.iiAddress.AddressIn.sin_family, AF_INET);
  EXPECT(ntohl(lan.iiNetmask.AddressIn.sin_addr.s_addr), 0xFFFFFF00);
  /* Windows returns the limited broadcast address here, and Wine the directed broadcast address. */
  EXPECT(lan.iiBroadcastAddress.AddressIn.sin_addr.s_addr & lan_broadcast(), lan_broadcast());
}

static void interface_list_describes_loopback(void) {
  INTERFACE_INFO loopback;
  EXPECT(interface_at(LOOPBACK, &loopback), 1);
  EXPECT(loopback.iiFlags & (IFF_UP | IFF_LOOPBACK), IFF_UP | IFF_LOOPBACK);
  EXPECT(ntohl(loopback.iiNetmask.AddressIn.sin_addr.s_addr), 0xFF000000);
}

static void interface_list_refuses_a_short_buffer(void) {
  INTERFACE_INFO one;
  DWORD size = 0;
  FAILS(WSAIoctl(udp(A), SIO_GET_INTERFACE_LIST, NULL, 0, &one, sizeof one - 1, &size, NULL, NULL),
        WSAEFAULT);
}

static void two_machines_share_a_subnet(void) { EXPECT_RANGE(ntohl(address_of(A) ^ address_of(B)), 1, 255); }

static IP_ADAPTER_INFO adapters[16];

static const IP_ADAPTER_INFO* adapter_at(u_long address) {
  ULONG size = sizeof adapters;
  if (!check_equal(HERE("GetAdaptersInfo"), GetAdaptersInfo(adapters, &size), NO_ERROR)) return NULL;
  const IP_ADAPTER_INFO* adapter = adapters;
  for (int i = 0; i < 16 && adapter; ++i, adapter = adapter->Next) {
    if (inet_addr(adapter->IpAddressList.IpAddress.String) == address) return adapter;
  }
  return NULL;
}

static void adapters_info_says_how_much_room_it_needs(void) {
  ULONG size = 0;
  EXPECT(GetAdaptersInfo(NULL, &size), ERROR_BUFFER_OVERFLOW);
  EXPECT_RANGE(size, sizeof adapters[0], sizeof adapters);
  ULONG less = sizeof adapters[0] - 1;
  EXPECT(GetAdaptersInfo(adapters, &less), ERROR_BUFFER_OVERFLOW);
  EXPECT(less, size);
  EXPECT(GetAdaptersInfo(adapters, &size), NO_ERROR);
}

static void adapters_info_refuses_a_null_size(void) {
  EXPECT(GetAdaptersInfo(adapters, NULL), ERROR_INVALID_PARAMETER);
}

static void adapters_info_describes_the_lan(void) {
  const IP_ADAPTER_INFO* lan = adapter_at(address_of(A));
  EXPECT_TRUE(lan);
  EXPECT_TEXT(lan->IpAddressList.IpMask.String, "255.255.255.0");
  EXPECT(lan->Type, MIB_IF_TYPE_ETHERNET);
  EXPECT(lan->AddressLength, 6);
  EXPECT_TRUE(lan->AdapterName[0] && lan->Description[0]);
}

static void adapters_info_leaves_out_loopback(void) { EXPECT_TRUE(adapter_at(LOOPBACK) == NULL); }

/* Games identify players by hardware address. */
static void two_machines_have_different_hardware_addresses(void) {
  BYTE first[6];
  const IP_ADAPTER_INFO* lan = adapter_at(address_of(A));
  EXPECT_TRUE(lan);
  memcpy(first, lan->Address, 6);
  on(B);
  lan = adapter_at(address_of(B));
  EXPECT_TRUE(lan && memcmp(first, lan->Address, 6) != 0);
}

static struct {
  ICMP_ECHO_REPLY reply;
  char room[200];
} echo;

static char request[] = "are you there?";

static DWORD ping(u_long address, DWORD capacity, DWORD ms) {
  const HANDLE icmp = IcmpCreateFile();
  check_equal(HERE("IcmpCreateFile() != INVALID_HANDLE_VALUE"), icmp != INVALID_HANDLE_VALUE, 1);
  memset(&echo, 0x55, sizeof echo);
  const DWORD count = IcmpSendEcho(icmp, address, request, sizeof request, NULL, &echo, capacity, ms);
  const DWORD error = GetLastError();
  check_equal(HERE("IcmpCloseHandle"), IcmpCloseHandle(icmp), TRUE);
  SetLastError(error);
  return count;
}

static void answers(u_long address) {
  EXPECT(ping(address, sizeof echo, PATIENCE_MS), 1);
  EXPECT(echo.reply.Status, IP_SUCCESS);
  EXPECT(echo.reply.Address, address);
  EXPECT(echo.reply.DataSize, sizeof request);
  EXPECT_RANGE((char*)echo.reply.Data - echo.room, 0, sizeof echo.room - sizeof request);
  OK(memcmp(echo.reply.Data, request, sizeof request));
}

static void ping_is_answered_by_the_other_machine(void) { answers(address_of(B)); }

static void ping_is_answered_by_loopback(void) { answers(LOOPBACK); }

/* Windows times out, or counts its own "host unreachable" as a reply. */
static void ping_is_not_answered_by_an_absent_machine(void) {
  const DWORD count = ping(absent_address(), sizeof echo, 100);
  const DWORD status = count == 0 ? GetLastError() : echo.reply.Status;
  if (status != IP_DEST_HOST_UNREACHABLE) EXPECT(status, IP_REQ_TIMED_OUT);
}

/* Microsoft documents three errors for this case. */
static void ping_refuses_a_short_buffer(void) {
  EXPECT(ping(LOOPBACK, sizeof echo.reply - 1, PATIENCE_MS), 0);
  const DWORD error = GetLastError();
  if (error != IP_BUF_TOO_SMALL && error != ERROR_INSUFFICIENT_BUFFER) EXPECT(error, ERROR_INVALID_PARAMETER);
}

static void ping_refuses_an_invalid_handle(void) {
  GIVES_NULL(
      IcmpSendEcho(INVALID_HANDLE_VALUE, LOOPBACK, request, sizeof request, NULL, &echo, sizeof echo, 100),
      ERROR_INVALID_PARAMETER);
}

static unsigned internet_sum(const unsigned char* data, int even_size) {
  unsigned sum = 0;
  for (int i = 0; i < even_size; i += 2) sum += (unsigned)data[i] << 8 | data[i + 1];
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return sum;
}

static void raw_socket_gets_an_echo_reply_with_its_ip_header(void) {
  enum { HEADER = 20, SIZE = 12, ECHO_REQUEST = 8, ECHO_REPLY = 0 };
  unsigned char message[SIZE] = {ECHO_REQUEST, 0, 0, 0, 0x12, 0x34, 0, 7, 'p', 'i', 'n', 'g'};
  const unsigned char* packet = (const unsigned char*)scratch;
  const unsigned checksum = ~internet_sum(message, SIZE);
  const SOCKET s = keep(socket(AF_INET, SOCK_RAW, IPPROTO_ICMP));
  SOCKADDR_IN name = endpoint(address_of(B), 0);
  message[2] = (unsigned char)(checksum >> 8);
  message[3] = (unsigned char)checksum;
  EXPECT(sendto(s, (const char*)message, SIZE, 0, NAME(name)), SIZE);
  EXPECT(receive_from(s, &name), HEADER + SIZE);
  /* A machine that pings itself may see the request too. */
  if (packet[HEADER] == ECHO_REQUEST) EXPECT(receive_from(s, &name), HEADER + SIZE);
  EXPECT(name.sin_addr.s_addr, address_of(B));
  EXPECT(packet[0], 0x45);
  EXPECT(packet[9], IPPROTO_ICMP);
  OK(memcmp(packet + 12, &name.sin_addr, 4));
  EXPECT(packet[HEADER], ECHO_REPLY);
  OK(memcmp(packet + HEADER + 4, message + 4, SIZE - 4));
  EXPECT(internet_sum(packet + HEADER, SIZE), 0xFFFF);
}

const struct test_case adapter_cases[] = {
    CASE(interface_list_describes_the_lan),
    CASE(interface_list_describes_loopback),
    CASE(interface_list_refuses_a_short_buffer),
    CASE_THAT(NEEDS_TWO_MACHINES, two_machines_share_a_subnet),
    CASE(adapters_info_says_how_much_room_it_needs),
    CASE(adapters_info_refuses_a_null_size),
    CASE(adapters_info_describes_the_lan),
    CASE(adapters_info_leaves_out_loopback),
    CASE_THAT(NEEDS_TWO_MACHINES, two_machines_have_different_hardware_addresses),
    CASE(ping_is_answered_by_the_other_machine),
    CASE(ping_is_answered_by_loopback),
    CASE(ping_is_not_answered_by_an_absent_machine),
    CASE(ping_refuses_a_short_buffer),
    CASE(ping_refuses_an_invalid_handle),
    CASE(raw_socket_gets_an_echo_reply_with_its_ip_header),
    END_OF_CASES,
};
