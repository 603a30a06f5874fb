#include "platform/winsock/descriptor.h"

#include <relan/winsock_constants.h>

namespace relan::posix_winsock {

int to_winsock(int error) {
  switch (error) {
    case 0: return 0;
    case EACCES:
    case EPERM: return RELAN_WSAEACCES;
    case EADDRINUSE: return RELAN_WSAEADDRINUSE;
    case EADDRNOTAVAIL: return RELAN_WSAEADDRNOTAVAIL;
    case ECONNABORTED:
    case EPIPE: return RELAN_WSAECONNABORTED;
    case ECONNREFUSED: return RELAN_WSAECONNREFUSED;
    case ECONNRESET: return RELAN_WSAECONNRESET;
    case EHOSTDOWN:
    case EHOSTUNREACH: return RELAN_WSAEHOSTUNREACH;
    case EMFILE:
    case ENFILE: return RELAN_WSAEMFILE;
    case EMSGSIZE: return RELAN_WSAEMSGSIZE;
    case ENETDOWN: return RELAN_WSAENETDOWN;
    case ENETUNREACH: return RELAN_WSAENETUNREACH;
    case ENOBUFS:
    case ENOMEM: return RELAN_WSAENOBUFS;
    case ETIMEDOUT: return RELAN_WSAETIMEDOUT;
    default: return RELAN_WSAEINVAL;
  }
}

}  // namespace relan::posix_winsock
