/* Protocol and adapter lists, address strings, and unsupported calls. */
#include "harness.h"
/* These need the WinSock headers above. */
#include <iphlpapi.h>
#include <nspapi.h>
#include <wsipx.h>

static void protocols_are_listed_in_both_versions(void) {
  int wanted[] = {NSPROTO_IPX, 0};
  WSAPROTOCOL_INFOW info;
  const PROTOCOL_INFOA* old = (const PROTOCOL_INFOA*)scratch;
  DWORD size = 0;
  FAILS(WSAEnumProtocolsW(wanted, NULL, &size), WSAENOBUFS);
  EXPECT(size, sizeof info);
  EXPECT(WSAEnumProtocolsW(wanted, &info, &size), 1);
  const SOCKET s = keep(WSASocketW(FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, FROM_PROTOCOL_INFO, &info, 0, 0));
  int info_size = sizeof info;
  memset(&info, 0, sizeof info);
  OK(getsockopt(s, SOL_SOCKET, SO_PROTOCOL_INFOW, (char*)&info, &info_size));
  EXPECT_TRUE(info.iAddressFamily == AF_IPX && info.iSocketType == SOCK_DGRAM);
  size = 10;
  FAILS(EnumProtocolsA(NULL, scratch, &size), ERROR_INSUFFICIENT_BUFFER);
  EXPECT(EnumProtocolsA(NULL, scratch, &size), 5);
  EXPECT_TEXT(old[3].lpProtocol, "SPX");
}

static void tcp_and_udp_are_listed_for_both_families(void) {
  int wanted[] = {IPPROTO_TCP, IPPROTO_UDP, 0};
  WSAPROTOCOL_INFOA list[8];
  DWORD size = sizeof list;
  EXPECT(WSAEnumProtocolsA(wanted, list, &size), 4);
  for (int i = 0; i < 4; i++) {
    EXPECT(list[i].iAddressFamily, i < 2 ? AF_INET : AF_INET6);
    EXPECT(list[i].iMinSockAddr, i < 2 ? 16 : 28);
    EXPECT_TRUE(list[i].dwServiceFlags1 & XP1_IFS_HANDLES);
    EXPECT_TRUE(i == 0 || list[i].dwCatalogEntryId > list[i - 1].dwCatalogEntryId);
  }
  size = sizeof list[0];
  OK(getsockopt(keep(socket(AF_INET, SOCK_RAW, IPPROTO_ICMP)), SOL_SOCKET, SO_PROTOCOL_INFOA, (char*)list,
                (int*)&size));
  EXPECT_TEXT(list[0].szProtocol, "MSAFD Tcpip [RAW/IP]");
  EXPECT(list[0].iProtocol, 0); /* the entry stands for every protocol */
}

static void newer_adapter_lists_have_the_lan(void) {
  const IP_ADAPTER_ADDRESSES* adapter = (const IP_ADAPTER_ADDRESSES*)scratch;
  ULONG size = 0;
  EXPECT(GetAdaptersAddresses(AF_INET, 0, NULL, NULL, &size), ERROR_BUFFER_OVERFLOW);
  OK(GetAdaptersAddresses(AF_INET, 0, NULL, (IP_ADAPTER_ADDRESSES*)scratch, &size));
  EXPECT(((SOCKADDR_IN*)adapter->FirstUnicastAddress->Address.lpSockaddr)->sin_addr.s_addr, address_of(A));
  size = SCRATCH_SIZE;
  OK(GetIpAddrTable((MIB_IPADDRTABLE*)scratch, &size, FALSE));
  EXPECT(((MIB_IPADDRTABLE*)scratch)->table[0].dwAddr, address_of(A));
}

static void addresses_turn_into_text_and_back(void) {
  SOCKADDR_IN name;
  int size = sizeof name;
  DWORD capacity = 100;
  wchar_t text[] = L"10.1.2.3:80";
  char service[20];
  OK(WSAStringToAddressW(text, AF_INET, NULL, (SOCKADDR*)&name, &size));
  OK(WSAAddressToStringA(NAME(name), NULL, scratch, &capacity));
  EXPECT_TEXT(scratch, "10.1.2.3:80");
  OK(getnameinfo(NAME(name), scratch, 100, service, sizeof service, NI_NUMERICHOST));
  EXPECT_TEXT(scratch, "10.1.2.3");
  EXPECT_TEXT(service, "http");
}

static void poll_sees_a_datagram(void) {
  WSAPOLLFD items[2] = {{udp_at(A, ANY), POLLIN, 0}, {udp_at(A, ANY), POLLIN, 0}};
  EXPECT(WSAPoll(items, 2, 0), 0);
  OK(send_text_to(items[0].fd, "x", LOOPBACK, port_of(items[1].fd)));
  EXPECT(WSAPoll(items, 2, PATIENCE_MS), 1);
  EXPECT_TRUE(items[0].revents == 0 && items[1].revents == POLLRDNORM);
}

static void what_is_lacking_fails_and_leaves_the_stack_whole(void) {
  WSAQUERYSETA service = {.dwSize = sizeof service};
  DWORD count = 0;
  for (int i = 0; i < 3; i++) FAILS(WSASetServiceA(&service, RNRSERVICE_REGISTER, 0), WSAEOPNOTSUPP);
  EXPECT(GetUdpTable(NULL, &count, FALSE), ERROR_NOT_SUPPORTED);
}

const struct test_case catalogue_cases[] = {
    CASE_THAT(NEEDS_IPX, protocols_are_listed_in_both_versions),
    CASE_THAT(NEEDS_RELAN, tcp_and_udp_are_listed_for_both_families),
    CASE_THAT(NEEDS_RELAN, newer_adapter_lists_have_the_lan),
    CASE(addresses_turn_into_text_and_back),
    CASE(poll_sees_a_datagram),
    CASE_THAT(NEEDS_RELAN, what_is_lacking_fails_and_leaves_the_stack_whole),
    END_OF_CASES,
};
