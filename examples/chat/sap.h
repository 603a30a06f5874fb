/* Novell's Service Advertising Protocol, by which chats find each other on IPX. */
#ifndef SAP_H
#define SAP_H

#include "lan.h"

/* Opens the socket on which the datagram socket `service` is advertised, and gives it, or INVALID_SOCKET.
 * The caller closes it. */
SOCKET sap_open(SOCKET service, const char* name);

/* Each of these is a broadcast. */
void sap_query(void);
void sap_announce(void);
void sap_going_down(void);

/* Reads one packet. It answers a query, and tells the list of peers about a response. */
void sap_receive(void);

#endif
