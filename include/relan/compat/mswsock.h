/* Replaces Windows' <mswsock.h>, for the SIO_ controls and WSARecvMsg(). Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_MSWSOCK_H
#define RELAN_COMPAT_MSWSOCK_H

#include "winsock2.h"

/* Initialises the GUID with which SIO_GET_EXTENSION_FUNCTION_POINTER finds WSARecvMsg(). */
// clang-format off
#define WSAID_WSARECVMSG {0xF689D7C8, 0x6F1F, 0x436B, {0x8A, 0x53, 0xE5, 0x4F, 0xE3, 0x51, 0xC3, 0x22}}
// clang-format on
typedef int (*LPFN_WSARECVMSG)(SOCKET s, WSAMSG* message, uint32_t* received, void* overlapped,
                               void* routine);

#ifndef GUID_DEFINED
#define GUID_DEFINED
typedef struct {
  uint32_t Data1;
  uint16_t Data2, Data3;
  uint8_t Data4[8];
} GUID;
#endif

#define WSA_CMSG_DATA(header) ((uint8_t*)(header) + sizeof(WSACMSGHDR))
#define WSA_CMSG_LEN(size) (sizeof(WSACMSGHDR) + (size))
#define WSA_CMSG_SPACE(size) ((WSA_CMSG_LEN(size) + sizeof(size_t) - 1) / sizeof(size_t) * sizeof(size_t))
#define WSA_CMSG_FIRSTHDR(message) relan_compat_control((message), NULL)
#define WSA_CMSG_NXTHDR(message, header) relan_compat_control((message), (header))

static __inline__ WSACMSGHDR* relan_compat_control(const WSAMSG* message, const WSACMSGHDR* previous) {
  size_t start = 0;
  if (previous != NULL)
    start = (size_t)((const char*)previous - message->Control.buf) +
            WSA_CMSG_SPACE(previous->cmsg_len - sizeof *previous);
  return start + sizeof *previous <= message->Control.len ? (WSACMSGHDR*)(void*)(message->Control.buf + start)
                                                          : NULL;
}

#endif
