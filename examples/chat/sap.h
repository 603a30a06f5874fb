/* Novell's Service Advertising Protocol (SAP), which the chats use to find each other on IPX. */
#ifndef SAP_H
#define SAP_H

#include "lan.h"

/* Opens a SAP socket that advertises the datagram socket `service`. Returns the SAP socket, which the caller
 * closes, or INVALID_SOCKET. */
SOCKET sap_open(SOCKET service, const char* name);

/* Broadcast a query, an announcement and a shutdown notice. */
void sap_query(void);
void sap_announce(void);
void sap_going_down(void);

/* Reads one SAP packet. Answers a query, or updates the list of peers from a response. */
void sap_receive(void);

#endif
