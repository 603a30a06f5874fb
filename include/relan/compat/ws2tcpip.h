/* Replaces Windows' <ws2tcpip.h>: getaddrinfo() and related names. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_WS2TCPIP_H
#define RELAN_COMPAT_WS2TCPIP_H

#include "winsock2.h"

#define addrinfo relan_addrinfo
#define ip_mreq relan_ip_mreq
#define in6_addr relan_in6_addr
#define s6_addr u.Byte
#define sockaddr_in6 relan_sockaddr_in6
#define ipv6_mreq relan_ipv6_mreq
#define in_pktinfo relan_in_pktinfo
#define in6_pktinfo relan_in6_pktinfo
#define getaddrinfo relan_getaddrinfo
#define freeaddrinfo relan_freeaddrinfo
#define inet_pton relan_inet_pton
#define inet_ntop relan_inet_ntop

#define INET_ADDRSTRLEN 22
#define INET6_ADDRSTRLEN 65
// clang-format off
#define IN6ADDR_ANY_INIT {{{0}}}
#define IN6ADDR_LOOPBACK_INIT {{{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1}}}
// clang-format on
#define EAI_AGAIN WSATRY_AGAIN
#define EAI_BADFLAGS WSAEINVAL
#define EAI_FAIL WSANO_RECOVERY
#define EAI_FAMILY WSAEAFNOSUPPORT
#define EAI_MEMORY WSA_NOT_ENOUGH_MEMORY
#define EAI_NODATA WSAHOST_NOT_FOUND
#define EAI_NONAME WSAHOST_NOT_FOUND
#define EAI_SERVICE WSATYPE_NOT_FOUND
#define EAI_SOCKTYPE WSAESOCKTNOSUPPORT

typedef struct addrinfo ADDRINFO, ADDRINFOA, *PADDRINFOA, *LPADDRINFO;
typedef struct ip_mreq IP_MREQ;
typedef struct in6_addr IN6_ADDR, *PIN6_ADDR;
typedef struct sockaddr_in6 SOCKADDR_IN6, *PSOCKADDR_IN6, *LPSOCKADDR_IN6;
typedef struct ipv6_mreq IPV6_MREQ;
typedef struct in_pktinfo IN_PKTINFO;
typedef struct in6_pktinfo IN6_PKTINFO;
typedef union relan_sockaddr_gen sockaddr_gen;
typedef struct relan_INTERFACE_INFO INTERFACE_INFO, *LPINTERFACE_INFO;

static const IN6_ADDR in6addr_any __attribute__((unused)) = IN6ADDR_ANY_INIT;
static const IN6_ADDR in6addr_loopback __attribute__((unused)) = IN6ADDR_LOOPBACK_INIT;

#endif
