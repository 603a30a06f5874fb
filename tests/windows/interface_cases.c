/* iphlpapi's interfaces, routes and neighbours, and its asynchronous ping. */
#include "harness.h"

// clang-format off
#include <iphlpapi.h>
#include <icmpapi.h>
// clang-format on

#define BAD_POINTER ((void*)8)

static DWORD interface_to(u_long address) {
  SOCKADDR_IN name = endpoint(address, 0);
  DWORD index = 0;
  check_equal(HERE("GetBestInterfaceEx"), GetBestInterfaceEx((SOCKADDR*)&name, &index), NO_ERROR);
  return index;
}

static void routes_lead_to_the_adapter_and_to_loopback(void) {
  const MIB_IPFORWARDTABLE* table = (const MIB_IPFORWARDTABLE*)scratch;
  MIB_IPFORWARDROW route;
  MIB_IFROW row = {.dwIndex = interface_to(LOOPBACK)};
  ULONG size = 0;
  int count = 0;
  OK(GetIfEntry(&row));
  EXPECT(row.dwType, IF_TYPE_SOFTWARE_LOOPBACK);
  OK(GetBestRoute(absent_address(), 0, &route));
  EXPECT(route.dwForwardIfIndex, interface_to(absent_address()));
  EXPECT(route.dwForwardDest, address_of(A) & route.dwForwardMask);
  EXPECT(ntohl(route.dwForwardMask), 0xFFFFFF00);
  EXPECT(GetIpForwardTable(NULL, &size, TRUE), ERROR_INSUFFICIENT_BUFFER);
  OK(GetIpForwardTable((MIB_IPFORWARDTABLE*)scratch, &size, TRUE));
  for (const MIB_IPFORWARDROW* entry = table->table; entry < table->table + table->dwNumEntries; entry++)
    count += entry->dwForwardDest == route.dwForwardDest && entry->dwForwardMask == route.dwForwardMask;
  EXPECT(count, 1);
}

static void every_list_names_the_same_adapter(void) {
  const DWORD index = interface_to(absent_address());
  IP_ADAPTER_INFO adapter;
  IP_PER_ADAPTER_INFO details;
  IP_INTERFACE_INFO interfaces;
  FIXED_INFO machine;
  MIB_IFROW row = {.dwIndex = index};
  ULONG size = sizeof adapter;
  DWORD number = 0;
  OK(GetAdaptersInfo(&adapter, &size));
  EXPECT(adapter.Index, index);
  EXPECT(if_nametoindex(adapter.AdapterName), index);
  EXPECT_TEXT(if_indextoname(index, scratch), adapter.AdapterName);
  OK(GetIfEntry(&row));
  OK(memcmp(row.bPhysAddr, adapter.Address, 6));
  size = sizeof interfaces;
  OK(GetInterfaceInfo(&interfaces, &size));
  OK(GetAdapterIndex(interfaces.Adapter[0].Name, &number));
  EXPECT_TRUE(interfaces.NumAdapters == 1 && interfaces.Adapter[0].Index == index && number == index);
  OK(GetNumberOfInterfaces(&number));
  size = SCRATCH_SIZE;
  OK(GetIfTable((MIB_IFTABLE*)scratch, &size, TRUE));
  EXPECT(((MIB_IFTABLE*)scratch)->dwNumEntries, number);
  size = sizeof details;
  OK(GetPerAdapterInfo(index, &details, &size));
  size = sizeof machine;
  OK(GetNetworkParams(&machine, &size));
  OK(gethostname(scratch, 256));
  EXPECT_TEXT(machine.HostName, scratch);
  size = 8;
  OK(SendARP(address_of(A), 0, scratch, &size));
  EXPECT_TRUE(size == 6 && memcmp(scratch, adapter.Address, 6) == 0);
  EXPECT(SendARP(absent_address(), 0, scratch, &size), ERROR_BAD_NET_NAME);
}

static void adapter_has_ipv4_and_then_a_link_local_address(void) {
  IP_ADAPTER_ADDRESSES* adapter = (IP_ADAPTER_ADDRESSES*)scratch;
  ULONG size = SCRATCH_SIZE;
  char text[100];
  OK(GetAdaptersAddresses(AF_UNSPEC, GAA_FLAG_INCLUDE_PREFIX, NULL, adapter, &size));
  const IP_ADAPTER_UNICAST_ADDRESS* second = adapter->FirstUnicastAddress->Next;
  EXPECT(adapter->FirstUnicastAddress->Address.lpSockaddr->sa_family, AF_INET);
  OK(getnameinfo(second->Address.lpSockaddr, second->Address.iSockaddrLength, text, sizeof text, NULL, 0,
                 NI_NUMERICHOST));
  EXPECT_TEXT(text, "fe80::aff:fe00:1%2");
  EXPECT(adapter->Ipv6IfIndex, 2);
  EXPECT_TRUE(adapter->FirstPrefix->PrefixLength == 24 && adapter->FirstPrefix->Next->PrefixLength == 64);
  EXPECT(adapter->Next->IfType, IF_TYPE_SOFTWARE_LOOPBACK);
  OK(GetAdaptersAddresses(AF_INET6, 0, NULL, adapter, &size));
  EXPECT(adapter->FirstUnicastAddress->Address.lpSockaddr->sa_family, AF_INET6);
  EXPECT_TRUE(adapter->FirstUnicastAddress->Next == NULL && adapter->FirstPrefix == NULL);
}

static void address_change_request_waits_until_it_is_cancelled(void) {
  static OVERLAPPED overlapped;
  HANDLE handle = NULL;
  DWORD size = 0;
  overlapped.hEvent = new_event();
  EXPECT(NotifyAddrChange(&handle, &overlapped), ERROR_IO_PENDING);
  GIVES_NULL(GetOverlappedResult(handle, &overlapped, &size, FALSE), ERROR_IO_INCOMPLETE);
  EXPECT_TRUE(CancelIPChangeNotify(&overlapped));
  GIVES_NULL(GetOverlappedResult(handle, &overlapped, &size, TRUE), ERROR_OPERATION_ABORTED);
  EXPECT(CancelIPChangeNotify(&overlapped), FALSE);
}

static struct {
  ICMP_ECHO_REPLY head;
  char room[64];
} reply;

static void NTAPI count_call(void* count, void* status, ULONG reserved) {
  (void)status, (void)reserved;
  ++*(int*)count;
}

static void ping_completes_by_event_and_by_routine(void) {
  static int calls;
  const WSAEVENT event = new_event();
  const HANDLE icmp = IcmpCreateFile();
  DWORD(WINAPI * send_from)(HANDLE, HANDLE, void*, void*, IPAddr, IPAddr, void*, WORD, void*, void*, DWORD,
                            DWORD) =
      (void*)GetProcAddress(GetModuleHandleA("iphlpapi.dll"), "IcmpSendEcho2Ex");
  GIVES_NULL(
      IcmpSendEcho2(icmp, event, NULL, NULL, LOOPBACK, "one", 4, NULL, &reply, sizeof reply, PATIENCE_MS),
      ERROR_IO_PENDING);
  OK(WaitForSingleObject(event, PATIENCE_MS));
  EXPECT(IcmpParseReplies(&reply, sizeof reply), 1);
  EXPECT_TEXT(reply.head.Data, "one");
  GIVES_NULL(send_from(icmp, NULL, count_call, &calls, ANY, address_of(A), "two", 4, NULL, &reply,
                       sizeof reply, PATIENCE_MS),
             ERROR_IO_PENDING);
  while (calls == 0) EXPECT(SleepEx(PATIENCE_MS, TRUE), WAIT_IO_COMPLETION);
  EXPECT_TEXT(reply.head.Data, "two");
  GIVES_NULL(IcmpSendEcho2(icmp, event, NULL, NULL, absent_address(), "", 1, NULL, &reply, sizeof reply, 50),
             ERROR_IO_PENDING);
  EXPECT_TRUE(IcmpCloseHandle(icmp)); /* waits for the ping */
  OK(WaitForSingleObject(event, 0));
  EXPECT(IcmpParseReplies(&reply, sizeof reply), 0);
}

static void adapter_calls_refuse_bad_pointers(void) {
  ULONG size = SCRATCH_SIZE;
  const DWORD results[] = {GetAdaptersInfo(BAD_POINTER, &size),
                           GetAdaptersInfo((void*)scratch, BAD_POINTER),
                           GetAdaptersAddresses(AF_UNSPEC, 0, NULL, BAD_POINTER, &size),
                           GetIpAddrTable(BAD_POINTER, &size, FALSE),
                           GetIfTable(BAD_POINTER, &size, FALSE),
                           GetIfEntry(BAD_POINTER),
                           GetNumberOfInterfaces(BAD_POINTER),
                           GetInterfaceInfo(BAD_POINTER, &size),
                           GetAdapterIndex(BAD_POINTER, &size),
                           GetNetworkParams(BAD_POINTER, &size),
                           GetIpForwardTable(BAD_POINTER, &size, FALSE),
                           GetIpNetTable(BAD_POINTER, &size, FALSE),
                           GetBestRoute(LOOPBACK, 0, BAD_POINTER),
                           GetBestInterface(LOOPBACK, BAD_POINTER),
                           GetBestInterfaceEx(BAD_POINTER, &size),
                           SendARP(address_of(A), 0, BAD_POINTER, &size),
                           NotifyAddrChange(BAD_POINTER, BAD_POINTER)};
  for (size_t i = 0; i < sizeof results / sizeof results[0]; i++) EXPECT(results[i], ERROR_INVALID_PARAMETER);
  GIVES_NULL(IcmpSendEcho(IcmpCreateFile(), LOOPBACK, BAD_POINTER, 4, NULL, &reply, sizeof reply, 1),
             ERROR_INVALID_PARAMETER);
  GIVES_NULL(IcmpSendEcho(IcmpCreateFile(), LOOPBACK, "", 1, NULL, BAD_POINTER, sizeof reply, 1),
             ERROR_INVALID_PARAMETER);
}

const struct test_case interface_cases[] = {
    CASE_THAT(NEEDS_RELAN, routes_lead_to_the_adapter_and_to_loopback),
    CASE_THAT(NEEDS_RELAN, every_list_names_the_same_adapter),
    CASE_THAT(NEEDS_RELAN, adapter_has_ipv4_and_then_a_link_local_address),
    CASE_THAT(NEEDS_RELAN, address_change_request_waits_until_it_is_cancelled),
    CASE_THAT(NEEDS_RELAN, ping_completes_by_event_and_by_routine),
    CASE_THAT(NEEDS_RELAN, adapter_calls_refuse_bad_pointers),
    END_OF_CASES,
};
