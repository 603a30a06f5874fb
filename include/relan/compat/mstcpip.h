/* Replaces Windows' <mstcpip.h>, for SIO_UDP_CONNRESET. Threads: see <relan/winsock.h>. */
#include "winsock2.h"
