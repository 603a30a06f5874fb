/* Replaces Windows' <ws2tcpip.h>: getaddrinfo() and related names. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_WS2TCPIP_H
#define RELAN_COMPAT_WS2TCPIP_H

#include "winsock2.h"

#define addrinfo relan_addrinfo
#define ip_mreq relan_ip_mreq
#define getaddrinfo relan_getaddrinfo
#define freeaddrinfo relan_freeaddrinfo
#define inet_pton relan_inet_pton
#define inet_ntop relan_inet_ntop

#define INET_ADDRSTRLEN 22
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
typedef union relan_sockaddr_gen sockaddr_gen;
typedef struct relan_INTERFACE_INFO INTERFACE_INFO, *LPINTERFACE_INFO;

#endif
