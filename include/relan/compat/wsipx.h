/* Replaces Windows' <wsipx.h>: IPX addresses. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_WSIPX_H
#define RELAN_COMPAT_WSIPX_H

#include "winsock2.h"

#define sockaddr_ipx relan_sockaddr_ipx
typedef struct sockaddr_ipx SOCKADDR_IPX, *PSOCKADDR_IPX, *LPSOCKADDR_IPX;

#endif
