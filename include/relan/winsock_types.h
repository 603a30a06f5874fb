/* Structures for <relan/winsock.h>. They have the same fields as on Windows, and the same layout where
 * pointers have 32 bits. Threads: this file has no functions. */
#ifndef RELAN_WINSOCK_TYPES_H
#define RELAN_WINSOCK_TYPES_H

#include <stddef.h>
#include <stdint.h>

typedef uint32_t relan_SOCKET;

struct relan_in_addr {
  union {
    struct {
      uint8_t s_b1, s_b2, s_b3, s_b4;
    } S_un_b;
    struct {
      uint16_t s_w1, s_w2;
    } S_un_w;
    uint32_t S_addr;
  } S_un;
};

struct relan_sockaddr {
  uint16_t sa_family;
  char sa_data[14];
};

struct relan_sockaddr_in {
  int16_t sin_family;
  uint16_t sin_port;
  struct relan_in_addr sin_addr;
  char sin_zero[8];
};

struct relan_in6_addr {
  union {
    uint8_t Byte[16];
    uint16_t Word[8];
  } u;
};

struct relan_sockaddr_in6 {
  int16_t sin6_family;
  uint16_t sin6_port;
  uint32_t sin6_flowinfo;
  struct relan_in6_addr sin6_addr;
  uint32_t sin6_scope_id;
};

struct relan_sockaddr_ipx {
  int16_t sa_family;
  char sa_netnum[4];
  char sa_nodenum[6];
  uint16_t sa_socket;
};

struct relan_sockaddr_storage {
  int16_t ss_family;
  char ss_pad1[6];
  int64_t ss_align;
  char ss_pad2[112];
};

/* Callers may declare the array with another length, as code that defines FD_SETSIZE does. */
struct relan_fd_set {
  uint32_t fd_count;
  relan_SOCKET fd_array[64];
};

struct relan_timeval {
  int32_t tv_sec;
  int32_t tv_usec;
};

struct relan_linger {
  uint16_t l_onoff;
  uint16_t l_linger;
};

struct relan_ip_mreq {
  struct relan_in_addr imr_multiaddr;
  struct relan_in_addr imr_interface;
};

struct relan_ipv6_mreq {
  struct relan_in6_addr ipv6mr_multiaddr;
  uint32_t ipv6mr_interface;
};

struct relan_tcp_keepalive {
  uint32_t onoff;
  uint32_t keepalivetime;
  uint32_t keepaliveinterval;
};

struct relan_pollfd {
  relan_SOCKET fd;
  int16_t events;
  int16_t revents;
};

struct relan_hostent {
  char* h_name;
  char** h_aliases;
  int16_t h_addrtype;
  int16_t h_length;
  char** h_addr_list;
};

struct relan_servent {
  char* s_name;
  char** s_aliases;
  int16_t s_port;
  char* s_proto;
};

struct relan_protoent {
  char* p_name;
  char** p_aliases;
  int16_t p_proto;
};

struct relan_addrinfo {
  int ai_flags;
  int ai_family;
  int ai_socktype;
  int ai_protocol;
  size_t ai_addrlen;
  char* ai_canonname;
  struct relan_sockaddr* ai_addr;
  struct relan_addrinfo* ai_next;
};

struct relan_WSAData {
  uint16_t wVersion;
  uint16_t wHighVersion;
  char szDescription[257];
  char szSystemStatus[129];
  uint16_t iMaxSockets;
  uint16_t iMaxUdpDg;
  char* lpVendorInfo;
};

struct relan_WSABUF {
  uint32_t len;
  char* buf;
};

struct relan_WSAMSG {
  struct relan_sockaddr* name;
  int namelen;
  struct relan_WSABUF* lpBuffers;
  uint32_t dwBufferCount;
  struct relan_WSABUF Control;
  uint32_t dwFlags;
};

/* Starts a control message. The data follows, and the next message is aligned to sizeof(size_t). */
struct relan_cmsghdr {
  size_t cmsg_len;
  int cmsg_level;
  int cmsg_type;
};

struct relan_in_pktinfo {
  struct relan_in_addr ipi_addr;
  uint32_t ipi_ifindex;
};

struct relan_in6_pktinfo {
  struct relan_in6_addr ipi6_addr;
  uint32_t ipi6_ifindex;
};

struct relan_SOCKET_ADDRESS {
  struct relan_sockaddr* lpSockaddr;
  int iSockaddrLength;
};

/* The array has iAddressCount elements. */
struct relan_SOCKET_ADDRESS_LIST {
  int iAddressCount;
  struct relan_SOCKET_ADDRESS Address[1];
};

struct relan_WSANETWORKEVENTS {
  int32_t lNetworkEvents;
  int iErrorCode[10];
};

union relan_sockaddr_gen {
  struct relan_sockaddr Address;
  struct relan_sockaddr_in AddressIn;
  char AddressIn6[24];
};

struct relan_INTERFACE_INFO {
  uint32_t iiFlags;
  union relan_sockaddr_gen iiAddress;
  union relan_sockaddr_gen iiBroadcastAddress;
  union relan_sockaddr_gen iiNetmask;
};

struct relan_IPX_ADDRESS_DATA {
  int32_t adapternum;
  uint8_t netnum[4];
  uint8_t nodenum[6];
  uint8_t wan;
  uint8_t status;
  int32_t maxpkt;
  uint32_t linkspeed;
};

struct relan_IP_ADDRESS_STRING {
  char String[16];
};

struct relan_IP_ADDR_STRING {
  struct relan_IP_ADDR_STRING* Next;
  struct relan_IP_ADDRESS_STRING IpAddress;
  struct relan_IP_ADDRESS_STRING IpMask;
  uint32_t Context;
};

struct relan_IP_ADAPTER_INFO {
  struct relan_IP_ADAPTER_INFO* Next;
  uint32_t ComboIndex;
  char AdapterName[260];
  char Description[132];
  uint32_t AddressLength;
  uint8_t Address[8];
  uint32_t Index;
  uint32_t Type;
  uint32_t DhcpEnabled;
  struct relan_IP_ADDR_STRING* CurrentIpAddress;
  struct relan_IP_ADDR_STRING IpAddressList;
  struct relan_IP_ADDR_STRING GatewayList;
  struct relan_IP_ADDR_STRING DhcpServer;
  int32_t HaveWins;
  struct relan_IP_ADDR_STRING PrimaryWinsServer;
  struct relan_IP_ADDR_STRING SecondaryWinsServer;
  intptr_t LeaseObtained;
  intptr_t LeaseExpires;
};

struct relan_IP_OPTION_INFORMATION {
  uint8_t Ttl;
  uint8_t Tos;
  uint8_t Flags;
  uint8_t OptionsSize;
  uint8_t* OptionsData;
};

struct relan_ICMP_ECHO_REPLY {
  uint32_t Address;
  uint32_t Status;
  uint32_t RoundTripTime;
  uint16_t DataSize;
  uint16_t Reserved;
  void* Data;
  struct relan_IP_OPTION_INFORMATION Options;
};

/* A message that WSAAsyncSelect() or a WSAAsyncGet call would post to a window on Windows. */
struct relan_window_message {
  void* window;
  uint32_t message;
  uint32_t wparam;
  int32_t lparam;
};

struct relan_sap_service {
  uint16_t type; /* in host byte order */
  char name[48];
  struct relan_sockaddr_ipx address;
};

#endif
