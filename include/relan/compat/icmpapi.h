/* Replaces Windows' <icmpapi.h>: IcmpSendEcho() and its handles. Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_ICMPAPI_H
#define RELAN_COMPAT_ICMPAPI_H

#include "iphlpapi.h"

#define IcmpCreateFile relan_IcmpCreateFile
#define IcmpCloseHandle relan_IcmpCloseHandle
#define IcmpSendEcho relan_IcmpSendEcho

#endif
