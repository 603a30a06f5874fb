/* Replaces Windows' <winsock.h>. WinSock 1.1 is a subset of WinSock 2. Threads: see <relan/winsock.h>. */
#include "ws2tcpip.h"
