/* WinSock 1.1, which is a part of 2. Threads: see <relan/winsock.h>. */
#include "ws2tcpip.h"
