/* The obsolete functions of wsock32.dll. A game that imports one must still start, so each is exported, and
 * fails. They do not forward to mswsock.dll, where rcmd() and its like could reach the real network. */
#include <winsock2.h>

__declspec(dllimport) void relan_log_unsupported(const char* function);

/* The function removes its arguments from the stack, so their size must be right. */
#define REFUSE(name, argument_count, result)             \
  struct name##_arguments {                              \
    int values[argument_count];                          \
  };                                                     \
  int WINAPI relan_##name(struct name##_arguments all) { \
    (void)all;                                           \
    relan_log_unsupported(#name);                        \
    SetLastError(WSAEOPNOTSUPP);                         \
    return result;                                       \
  }

REFUSE(MigrateWinsockConfiguration, 3, WSAEOPNOTSUPP)
REFUSE(WSHEnumProtocols, 4, SOCKET_ERROR)
REFUSE(inet_network, 1, SOCKET_ERROR)
REFUSE(getnetbyname, 1, 0)
REFUSE(rcmd, 6, SOCKET_ERROR)
REFUSE(rexec, 6, SOCKET_ERROR)
REFUSE(rresvport, 1, SOCKET_ERROR)
REFUSE(sethostname, 2, SOCKET_ERROR)
REFUSE(dn_expand, 5, SOCKET_ERROR)
REFUSE(s_perror, 2, 0)
REFUSE(GetNameByTypeA, 3, SOCKET_ERROR)
REFUSE(GetNameByTypeW, 3, SOCKET_ERROR)
REFUSE(NPLoadNameSpaces, 3, SOCKET_ERROR)
