/* Replaces Windows' <mstcpip.h>, for the SIO_ controls. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_MSTCPIP_H
#define RELAN_COMPAT_MSTCPIP_H

#include "winsock2.h"

#define tcp_keepalive relan_tcp_keepalive

#endif
