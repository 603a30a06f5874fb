/* Implements WinSock, in a room or on the machine's real network. <relan/host.h> selects which.
 *
 * Each function is the Windows function with "relan_" in front, and has the same results, error codes and
 * ownership rules. docs/porters/winsock.md lists the differences. This header can be included together with
 * the system's socket headers. For code that was written for Windows, put relan/compat on the include path
 * instead and keep including <winsock2.h>.
 *
 * Threads: any thread may call at any time. Each thread has its own last error, and its own buffers for the
 * results of inet_ntoa() and the getXbyY calls. Closing a socket ends the calls that are blocked on it. For
 * wasm, see <relan/thread.h>: where a wait there would return RELAN_STUCK, a blocking call here fails with
 * WSAEINTR.
 */
#ifndef RELAN_WINSOCK_H
#define RELAN_WINSOCK_H

#include "host.h"
#include "thread.h"
#include "winsock_constants.h"
#include "winsock_types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A WinSock host's first WSAStartup() blocks until the host has joined its room or failed to. The call
 * succeeds in both cases, as on a machine whose cable is unplugged, and the host keeps trying to join.
 * Returns WSASYSNOTREADY if a switch is malformed. */
RELAN_API int relan_WSAStartup(uint16_t version, struct relan_WSAData* data);
RELAN_API int relan_WSACleanup(void);
RELAN_API int relan_WSAGetLastError(void);
RELAN_API void relan_WSASetLastError(int error);

/* Sockets */
RELAN_API relan_SOCKET relan_socket(int family, int type, int protocol);
RELAN_API int relan_closesocket(relan_SOCKET s);
RELAN_API int relan_bind(relan_SOCKET s, const struct relan_sockaddr* name, int size);
RELAN_API int relan_listen(relan_SOCKET s, int backlog);
RELAN_API relan_SOCKET relan_accept(relan_SOCKET s, struct relan_sockaddr* name, int* size);
RELAN_API int relan_connect(relan_SOCKET s, const struct relan_sockaddr* name, int size);
RELAN_API int relan_shutdown(relan_SOCKET s, int how);
RELAN_API int relan_getsockname(relan_SOCKET s, struct relan_sockaddr* name, int* size);
RELAN_API int relan_getpeername(relan_SOCKET s, struct relan_sockaddr* name, int* size);
RELAN_API int relan_getsockopt(relan_SOCKET s, int level, int name, char* value, int* size);
RELAN_API int relan_setsockopt(relan_SOCKET s, int level, int name, const char* value, int size);
RELAN_API int relan_ioctlsocket(relan_SOCKET s, uint32_t command, uint32_t* argument);

/* Sending and receiving. There is no overlapped I/O, so `overlapped` and `routine` must be NULL. */
RELAN_API int relan_send(relan_SOCKET s, const char* data, int size, int flags);
RELAN_API int relan_sendto(relan_SOCKET s, const char* data, int size, int flags,
                           const struct relan_sockaddr* to, int to_size);
RELAN_API int relan_recv(relan_SOCKET s, char* buffer, int capacity, int flags);
RELAN_API int relan_recvfrom(relan_SOCKET s, char* buffer, int capacity, int flags,
                             struct relan_sockaddr* from, int* from_size);
RELAN_API int relan_WSASend(relan_SOCKET s, const struct relan_WSABUF* buffers, uint32_t count,
                            uint32_t* sent, uint32_t flags, void* overlapped, void* routine);
RELAN_API int relan_WSASendTo(relan_SOCKET s, const struct relan_WSABUF* buffers, uint32_t count,
                              uint32_t* sent, uint32_t flags, const struct relan_sockaddr* to, int to_size,
                              void* overlapped, void* routine);
RELAN_API int relan_WSARecv(relan_SOCKET s, const struct relan_WSABUF* buffers, uint32_t count,
                            uint32_t* received, uint32_t* flags, void* overlapped, void* routine);
RELAN_API int relan_WSARecvFrom(relan_SOCKET s, const struct relan_WSABUF* buffers, uint32_t count,
                                uint32_t* received, uint32_t* flags, struct relan_sockaddr* from,
                                int* from_size, void* overlapped, void* routine);
RELAN_API int relan_WSARecvMsg(relan_SOCKET s, struct relan_WSAMSG* message, uint32_t* received,
                               void* overlapped, void* routine);
RELAN_API int relan_WSAIoctl(relan_SOCKET s, uint32_t command, const void* input, uint32_t input_size,
                             void* output, uint32_t capacity, uint32_t* returned, void* overlapped,
                             void* routine);

/* Waiting. The events are those of <relan/thread.h>. */
RELAN_API int relan_select(int ignored, struct relan_fd_set* read, struct relan_fd_set* write,
                           struct relan_fd_set* except, const struct relan_timeval* timeout);
RELAN_API int relan_WSAPoll(struct relan_pollfd* list, uint32_t count, int timeout_ms);
RELAN_API int relan_WSAFDIsSet(relan_SOCKET s, const struct relan_fd_set* set);
RELAN_API relan_handle relan_WSACreateEvent(void);
RELAN_API int relan_WSACloseEvent(relan_handle event);
RELAN_API int relan_WSASetEvent(relan_handle event);
RELAN_API int relan_WSAResetEvent(relan_handle event);
RELAN_API int relan_WSAEventSelect(relan_SOCKET s, relan_handle event, int32_t events);
RELAN_API int relan_WSAEnumNetworkEvents(relan_SOCKET s, relan_handle event,
                                         struct relan_WSANETWORKEVENTS* events);
RELAN_API uint32_t relan_WSAWaitForMultipleEvents(uint32_t count, const relan_handle* events, int all,
                                                  uint32_t timeout_ms, int alertable);

/* Blocking hooks. A thread's hook is called every 10 ms while that thread is blocked. */
typedef int (*relan_blocking_hook)(void);
RELAN_API relan_blocking_hook relan_WSASetBlockingHook(relan_blocking_hook hook);
RELAN_API int relan_WSAUnhookBlockingHook(void);
RELAN_API int relan_WSAIsBlocking(void);
RELAN_API int relan_WSACancelBlockingCall(void);

/* Window messages. Any pointer except NULL can serve as a window. The calling thread's WinSock host queues up
 * to 10,000 messages, and the application's message loop fetches them with relan_next_window_message(). That
 * function stores the next message and returns 1, or returns 0 if none arrives within `timeout_ms`. */
RELAN_API int relan_next_window_message(struct relan_window_message* message, uint32_t timeout_ms);
RELAN_API int relan_WSAAsyncSelect(relan_SOCKET s, void* window, uint32_t message, int32_t events);
RELAN_API relan_handle relan_WSAAsyncGetHostByName(void* window, uint32_t message, const char* name,
                                                   char* buffer, int capacity);
RELAN_API relan_handle relan_WSAAsyncGetHostByAddr(void* window, uint32_t message, const char* address,
                                                   int size, int family, char* buffer, int capacity);
RELAN_API relan_handle relan_WSAAsyncGetServByName(void* window, uint32_t message, const char* name,
                                                   const char* protocol, char* buffer, int capacity);
RELAN_API relan_handle relan_WSAAsyncGetServByPort(void* window, uint32_t message, int port,
                                                   const char* protocol, char* buffer, int capacity);
RELAN_API relan_handle relan_WSAAsyncGetProtoByName(void* window, uint32_t message, const char* name,
                                                    char* buffer, int capacity);
RELAN_API relan_handle relan_WSAAsyncGetProtoByNumber(void* window, uint32_t message, int number,
                                                      char* buffer, int capacity);
RELAN_API int relan_WSACancelAsyncRequest(relan_handle request);

/* Name lookups. The library owns the results of the getXbyY calls. Free the result of relan_getaddrinfo()
 * with relan_freeaddrinfo(). */
RELAN_API int relan_gethostname(char* name, int capacity);
RELAN_API struct relan_hostent* relan_gethostbyname(const char* name);
RELAN_API struct relan_hostent* relan_gethostbyaddr(const char* address, int size, int family);
RELAN_API struct relan_servent* relan_getservbyname(const char* name, const char* protocol);
RELAN_API struct relan_servent* relan_getservbyport(int port, const char* protocol);
RELAN_API struct relan_protoent* relan_getprotobyname(const char* name);
RELAN_API struct relan_protoent* relan_getprotobynumber(int number);
RELAN_API int relan_getaddrinfo(const char* node, const char* service, const struct relan_addrinfo* hints,
                                struct relan_addrinfo** result);
RELAN_API void relan_freeaddrinfo(struct relan_addrinfo* list);

/* Byte order and address conversion. These work without WSAStartup(). */
RELAN_API uint16_t relan_htons(uint16_t value);
RELAN_API uint32_t relan_htonl(uint32_t value);
RELAN_API uint16_t relan_ntohs(uint16_t value);
RELAN_API uint32_t relan_ntohl(uint32_t value);
RELAN_API uint32_t relan_inet_addr(const char* text);
RELAN_API char* relan_inet_ntoa(struct relan_in_addr address);
RELAN_API int relan_inet_pton(int family, const char* text, void* address);
RELAN_API const char* relan_inet_ntop(int family, const void* address, char* text, size_t capacity);

/* Adapters and ping, from iphlpapi. These work without WSAStartup(), and join the room as WSAStartup() does.
 */
RELAN_API uint32_t relan_GetAdaptersInfo(struct relan_IP_ADAPTER_INFO* adapters, uint32_t* size);
RELAN_API relan_handle relan_IcmpCreateFile(void);
RELAN_API int relan_IcmpCloseHandle(relan_handle icmp);
RELAN_API uint32_t relan_IcmpSendEcho(relan_handle icmp, uint32_t address, const void* data, uint16_t size,
                                      const struct relan_IP_OPTION_INFORMATION* options, void* reply,
                                      uint32_t capacity, uint32_t timeout_ms);

/* SAP (Novell's Service Advertising Protocol) is how IPX games find each other. These two functions are for a
 * game that relied on the system for SAP. A game that implements SAP on its own IPX sockets needs neither.
 * Both report errors as the socket calls do.
 *
 * relan_sap_advertise() announces the bound IPX or SPX socket `s` until the socket is closed.
 *
 * relan_sap_find() searches for services of `type`, or of any type with 0xFFFF. It blocks for `timeout_ms` or
 * until `services` is full, and returns the number found.
 */
RELAN_API int relan_sap_advertise(relan_SOCKET s, uint16_t type, const char* name);
RELAN_API int relan_sap_find(uint16_t type, struct relan_sap_service* services, int capacity,
                             uint32_t timeout_ms);

#ifdef __cplusplus
}
#endif

#endif
