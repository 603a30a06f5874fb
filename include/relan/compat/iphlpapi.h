/* Replaces Windows' <iphlpapi.h>: GetAdaptersInfo(). Threads: see <relan/winsock.h>. */
#ifndef RELAN_COMPAT_IPHLPAPI_H
#define RELAN_COMPAT_IPHLPAPI_H

#include "winsock2.h"

#define MAX_ADAPTER_NAME_LENGTH 256
#define MAX_ADAPTER_DESCRIPTION_LENGTH 128
#define MAX_ADAPTER_ADDRESS_LENGTH 8
#define GetAdaptersInfo relan_GetAdaptersInfo

typedef uint32_t IPAddr;
typedef struct relan_IP_ADDRESS_STRING IP_ADDRESS_STRING, IP_MASK_STRING;
typedef struct relan_IP_ADDR_STRING IP_ADDR_STRING, *PIP_ADDR_STRING;
typedef struct relan_IP_ADAPTER_INFO IP_ADAPTER_INFO, *PIP_ADAPTER_INFO;
typedef struct relan_IP_OPTION_INFORMATION IP_OPTION_INFORMATION, *PIP_OPTION_INFORMATION;
typedef struct relan_ICMP_ECHO_REPLY ICMP_ECHO_REPLY, *PICMP_ECHO_REPLY;

#endif
