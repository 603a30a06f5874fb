/* Replaces Windows' <winsock2.h>: maps the WinSock names to <relan/winsock.h>. A file that includes this
 * header cannot also include the system's socket headers. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_WINSOCK2_H
#define RELAN_COMPAT_WINSOCK2_H

/* The system headers included here declare some of the names that are redefined below. Including them first
 * makes a later #include of them harmless. */
#include "relan_system.h"
/* This comment keeps clang-format from sorting these headers before relan_system.h. */
#include <sys/time.h>
#include <sys/types.h>
#include <unistd.h>
#undef FD_CLR
#undef FD_ISSET
#undef FD_SET
#undef FD_ZERO
#undef htonl
#undef htons
#undef ntohl
#undef ntohs

#include <relan/winsock.h>

#ifndef RELAN_OWN_WINDOWS_H
#include "windows.h"
#endif
#include "relan_constants.h"

#define WSAAPI

/* Types. A long has 32 bits on Windows. */
typedef unsigned int relan_u_int;
typedef int relan_socklen_t;
#define u_char uint8_t
#define u_short uint16_t
#define u_int relan_u_int
#define u_long uint32_t
#define socklen_t relan_socklen_t
#define sockaddr relan_sockaddr
#define sockaddr_in relan_sockaddr_in
#define sockaddr_storage relan_sockaddr_storage
#define in_addr relan_in_addr
#define hostent relan_hostent
#define servent relan_servent
#define protoent relan_protoent
#define linger relan_linger
#define WSAData relan_WSAData
#define fd_set relan_compat_fd_set
#define s_addr S_un.S_addr
#define s_net S_un.S_un_b.s_b1
#define s_host S_un.S_un_b.s_b2
#define s_lh S_un.S_un_b.s_b3
#define s_impno S_un.S_un_b.s_b4
#define h_addr h_addr_list[0]

typedef relan_SOCKET SOCKET;
typedef struct sockaddr SOCKADDR, *PSOCKADDR, *LPSOCKADDR;
typedef struct sockaddr_in SOCKADDR_IN, *PSOCKADDR_IN, *LPSOCKADDR_IN;
typedef struct sockaddr_storage SOCKADDR_STORAGE, *PSOCKADDR_STORAGE;
typedef struct in_addr IN_ADDR, *PIN_ADDR, *LPIN_ADDR;
typedef struct hostent HOSTENT, *PHOSTENT, *LPHOSTENT;
typedef struct servent SERVENT, *PSERVENT, *LPSERVENT;
typedef struct protoent PROTOENT, *PPROTOENT, *LPPROTOENT;
typedef struct linger LINGER, *PLINGER, *LPLINGER;
typedef struct timeval TIMEVAL, *PTIMEVAL, *LPTIMEVAL;
typedef struct WSAData WSADATA, *LPWSADATA;
typedef struct relan_WSABUF WSABUF, *LPWSABUF;
typedef struct relan_WSANETWORKEVENTS WSANETWORKEVENTS, *LPWSANETWORKEVENTS;
typedef struct relan_pollfd WSAPOLLFD, *PWSAPOLLFD, *LPWSAPOLLFD;
typedef struct relan_WSAMSG WSAMSG, *PWSAMSG, *LPWSAMSG;
typedef struct relan_cmsghdr WSACMSGHDR, *PWSACMSGHDR, *LPWSACMSGHDR;
typedef struct relan_SOCKET_ADDRESS SOCKET_ADDRESS, *PSOCKET_ADDRESS, *LPSOCKET_ADDRESS;
typedef struct relan_SOCKET_ADDRESS_LIST SOCKET_ADDRESS_LIST, *PSOCKET_ADDRESS_LIST, *LPSOCKET_ADDRESS_LIST;
typedef relan_handle WSAEVENT, *LPWSAEVENT;

/* Overlapped calls always fail. These definitions let code that has a fallback compile. */
typedef struct {
  uintptr_t Internal, InternalHigh;
  uint32_t Offset, OffsetHigh;
  WSAEVENT hEvent;
} WSAOVERLAPPED, *LPWSAOVERLAPPED;
#define WSA_IO_PENDING 997

typedef struct fd_set {
  uint32_t fd_count;
  SOCKET fd_array[FD_SETSIZE];
} fd_set, *PFD_SET, *LPFD_SET;
#ifndef __wasi__ /* WASI's C library has a function named FD_SET */
typedef fd_set FD_SET;
#endif

/* Aliases for constants */
#define PF_UNSPEC AF_UNSPEC
#define PF_INET AF_INET
#define PF_INET6 AF_INET6
#define PF_IPX AF_IPX
#define AF_NS AF_IPX
#define ADDR_ANY INADDR_ANY
#define IPPORT_RESERVED 1024
#define MAXGETHOSTSTRUCT 1024
#define WSADESCRIPTION_LEN 256
#define WSASYS_STATUS_LEN 128
#define WSABASEERR 10000
#define WINSOCK_VERSION 0x0202
#define IN_MULTICAST(address) (((uint32_t)(address) & 0xF0000000u) == 0xE0000000u)
#define FD_QOS 0x40
#define FD_MAX_EVENTS 10
#define FD_ALL_EVENTS 0x3FF
#define WSA_INFINITE RELAN_FOREVER
#define WSA_INVALID_EVENT ((WSAEVENT)0)
#define WSA_MAXIMUM_WAIT_EVENTS RELAN_MAX_WAIT
#define WSA_FLAG_OVERLAPPED 1
#define HOST_NOT_FOUND WSAHOST_NOT_FOUND
#define TRY_AGAIN WSATRY_AGAIN
#define NO_RECOVERY WSANO_RECOVERY
#define NO_DATA WSANO_DATA
#define h_errno WSAGetLastError()

#define WSAGETSELECTEVENT(lparam) ((uint16_t)((lparam) & 0xFFFF))
#define WSAGETSELECTERROR(lparam) ((uint16_t)((lparam) >> 16 & 0xFFFF))
#define WSAMAKESELECTREPLY(event, error) ((int32_t)((uint32_t)(error) << 16 | (uint16_t)(event)))
#define WSAMAKEASYNCREPLY WSAMAKESELECTREPLY
#define WSAGETASYNCBUFLEN WSAGETSELECTEVENT
#define WSAGETASYNCERROR WSAGETSELECTERROR

/* Functions with distinctive names, which are safe to define as macros */
#define WSAAsyncGetHostByAddr relan_WSAAsyncGetHostByAddr
#define WSAAsyncGetHostByName relan_WSAAsyncGetHostByName
#define WSAAsyncGetProtoByName relan_WSAAsyncGetProtoByName
#define WSAAsyncGetProtoByNumber relan_WSAAsyncGetProtoByNumber
#define WSAAsyncGetServByName relan_WSAAsyncGetServByName
#define WSAAsyncGetServByPort relan_WSAAsyncGetServByPort
#define WSAAsyncSelect relan_WSAAsyncSelect
#define WSACancelAsyncRequest relan_WSACancelAsyncRequest
#define WSACancelBlockingCall relan_WSACancelBlockingCall
#define WSACleanup relan_WSACleanup
#define WSACloseEvent relan_WSACloseEvent
#define WSACreateEvent relan_WSACreateEvent
#define WSAEnumNetworkEvents relan_WSAEnumNetworkEvents
#define WSAEventSelect relan_WSAEventSelect
#define WSAGetLastError relan_WSAGetLastError
#define WSAIoctl relan_WSAIoctl
#define WSAIsBlocking relan_WSAIsBlocking
#define WSAPoll relan_WSAPoll
#define WSARecv relan_WSARecv
#define WSARecvFrom relan_WSARecvFrom
#define WSAResetEvent relan_WSAResetEvent
#define WSASend relan_WSASend
#define WSASendTo relan_WSASendTo
#define WSASetBlockingHook relan_WSASetBlockingHook
#define WSASetEvent relan_WSASetEvent
#define WSASetLastError relan_WSASetLastError
#define WSAStartup relan_WSAStartup
#define WSAUnhookBlockingHook relan_WSAUnhookBlockingHook
#define WSAWaitForMultipleEvents relan_WSAWaitForMultipleEvents
#define closesocket relan_closesocket
#define gethostbyaddr relan_gethostbyaddr
#define gethostbyname relan_gethostbyname
#define gethostname relan_gethostname
#define getpeername relan_getpeername
#define getprotobyname relan_getprotobyname
#define getprotobynumber relan_getprotobynumber
#define getservbyname relan_getservbyname
#define getservbyport relan_getservbyport
#define getsockname relan_getsockname
#define getsockopt relan_getsockopt
#define htonl relan_htonl
#define htons relan_htons
#define inet_addr relan_inet_addr
#define inet_ntoa relan_inet_ntoa
#define ntohl relan_ntohl
#define ntohs relan_ntohs
#define recvfrom relan_recvfrom
#define sendto relan_sendto
#define setsockopt relan_setsockopt
#define WSASocket WSASocketA
#define WSASocketA(family, type, protocol, info, group, flags) relan_socket((family), (type), (protocol))

/* These are functions, not macros, so that std::bind and the game's own methods can use the same names. */
static __inline__ SOCKET socket(int family, int type, int protocol) {
  return relan_socket(family, type, protocol);
}
static __inline__ SOCKET accept(SOCKET s, SOCKADDR* name, int* size) { return relan_accept(s, name, size); }
static __inline__ int bind(SOCKET s, const SOCKADDR* name, int size) { return relan_bind(s, name, size); }
static __inline__ int listen(SOCKET s, int backlog) { return relan_listen(s, backlog); }
static __inline__ int shutdown(SOCKET s, int how) { return relan_shutdown(s, how); }
static __inline__ int connect(SOCKET s, const SOCKADDR* name, int size) {
  return relan_connect(s, name, size);
}
static __inline__ int send(SOCKET s, const char* data, int size, int flags) {
  return relan_send(s, data, size, flags);
}
static __inline__ int recv(SOCKET s, char* buffer, int capacity, int flags) {
  return relan_recv(s, buffer, capacity, flags);
}

/* The system also declares select(). In C++ this function overloads it, and in C a macro renames it. */
#ifndef __cplusplus
#define select relan_compat_select
#endif
static __inline__ int select(int ignored, fd_set* readers, fd_set* writers, fd_set* failed,
                             const struct timeval* timeout) {
  struct relan_timeval wait = {0, 0};
  if (timeout != NULL) {
    wait.tv_sec = timeout->tv_sec > INT32_MAX ? INT32_MAX : (int32_t)timeout->tv_sec;
    wait.tv_usec = (int32_t)timeout->tv_usec;
  }
  return relan_select(ignored, (struct relan_fd_set*)readers, (struct relan_fd_set*)writers,
                      (struct relan_fd_set*)failed, timeout != NULL ? &wait : NULL);
}

/* Accepts a pointer to a u_long (32 bits) or to an unsigned long, which may have 64 bits here. */
#define ioctlsocket(s, command, argument) \
  relan_compat_ioctlsocket((s), (uint32_t)(command), (argument), sizeof *(argument))
static __inline__ int relan_compat_ioctlsocket(SOCKET s, uint32_t command, void* argument, size_t size) {
  uint32_t narrow = 0;
  int result = 0;
  if (argument == NULL || size != sizeof(unsigned long) || size == sizeof narrow) {
    return relan_ioctlsocket(s, command, (uint32_t*)argument);
  }
  /* read 32 bits: may point to an int */
  if (command == FIONBIO) __builtin_memcpy(&narrow, argument, sizeof narrow);
  result = relan_ioctlsocket(s, command, &narrow);
  if (result == 0 && command != FIONBIO) *(unsigned long*)argument = narrow;
  return result;
}

#define __WSAFDIsSet(s, set) relan_WSAFDIsSet((s), (const struct relan_fd_set*)(set))
#define FD_ISSET(s, set) __WSAFDIsSet((SOCKET)(s), set)
#define FD_ZERO(set) ((set)->fd_count = 0)
#define FD_SET(s, set) relan_compat_fd_add((SOCKET)(s), (set))
#define FD_CLR(s, set) relan_compat_fd_remove((SOCKET)(s), (set))

static __inline__ void relan_compat_fd_add(SOCKET s, fd_set* set) {
  if (set->fd_count < FD_SETSIZE && !FD_ISSET(s, set)) set->fd_array[set->fd_count++] = s;
}

static __inline__ void relan_compat_fd_remove(SOCKET s, fd_set* set) {
  uint32_t from = 0;
  uint32_t kept = 0;
  for (; from < set->fd_count; ++from) {
    if (set->fd_array[from] != s) set->fd_array[kept++] = set->fd_array[from];
  }
  set->fd_count = kept;
}

#endif
