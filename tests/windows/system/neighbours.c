/* Prints the name, the IPv6 address and the hardware address of each entry of the ARP table, after a ping. */
#include <stdio.h>
#include <string.h>
#include <winsock2.h>
#include <ws2tcpip.h>
/* Needs the WinSock headers above. */
#include <iphlpapi.h>

int main(void) {
  static DWORD buffer[1000];
  const MIB_IPNETTABLE* table = (const MIB_IPNETTABLE*)buffer;
  ULONG size = sizeof buffer;
  WSADATA data;
  if (WSAStartup(MAKEWORD(2, 2), &data) != 0 ||
      GetIpNetTable((MIB_IPNETTABLE*)buffer, &size, TRUE) != NO_ERROR)
    return 1;
  for (const MIB_IPNETROW* row = table->table; row < table->table + table->dwNumEntries; row++) {
    const struct hostent* host = gethostbyaddr((const char*)&row->dwAddr, 4, AF_INET);
    const struct addrinfo hints = {0, AF_INET6};
    struct addrinfo* list = NULL;
    char ipv6[100];
    ULONG hardware[2];
    ULONG hops = 0;
    ULONG rtt_ms = 0;
    size = sizeof hardware;
    if (host == NULL || getaddrinfo(host->h_name, NULL, &hints, &list) != 0 ||
        getnameinfo(list->ai_addr, (int)list->ai_addrlen, ipv6, sizeof ipv6, NULL, 0, NI_NUMERICHOST) != 0 ||
        SendARP(row->dwAddr, 0, hardware, &size) != NO_ERROR || memcmp(hardware, row->bPhysAddr, size) != 0 ||
        !GetRTTAndHopCount(row->dwAddr, &hops, 1, &rtt_ms))
      return 2;
    printf("%s %s ", host->h_name, ipv6);
    for (ULONG i = 0; i < size; i++) printf("%02x", row->bPhysAddr[i]);
    puts("");
  }
  return 0;
}
