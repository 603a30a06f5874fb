/* Replaces Windows' <wsnwlink.h>, for the IPX socket options. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_WSNWLINK_H
#define RELAN_COMPAT_WSNWLINK_H

#include "winsock2.h"

typedef struct relan_IPX_ADDRESS_DATA IPX_ADDRESS_DATA, *PIPX_ADDRESS_DATA;

#endif
