/* Name lookups that only Windows' own headers declare: IPv6, GetAddrInfoEx() and WSAConnectByName(). */
#include "harness.h"

#define BAD_POINTER ((void*)8)
#define WS2_32(name) (void*)GetProcAddress(GetModuleHandleA("ws2_32.dll"), name)

static const char* text_of(const void* name, size_t size) {
  static char text[100];
  DWORD capacity = sizeof text;
  return WSAAddressToStringA((SOCKADDR*)name, (DWORD)size, NULL, text, &capacity) == 0 ? text : "[invalid]";
}

/* Returns the results of getaddrinfo() for port 80, each followed by a space, or else the error. */
static const char* results_for(const char* node, int family, int flags) {
  const struct addrinfo hints = {flags, family, SOCK_DGRAM};
  struct addrinfo* list = NULL;
  int size = 0;
  const int error = getaddrinfo(node, "80", &hints, &list);
  sprintf(scratch, "%d", error);
  for (const struct addrinfo* entry = list; entry; entry = entry->ai_next)
    size += sprintf(scratch + size, "%s ", text_of(entry->ai_addr, entry->ai_addrlen));
  freeaddrinfo(list);
  return scratch;
}

/* The table's member is the first in its room. */
static void own_name_gives_ipv4_and_then_the_link_local_address(void) {
  EXPECT_TEXT(results_for("", AF_UNSPEC, 0), "10.0.0.1:80 [fe80::aff:fe00:1%2]:80 ");
  EXPECT_TEXT(results_for("", AF_INET6, 0), "[fe80::aff:fe00:1%2]:80 ");
  EXPECT_TEXT(results_for("", AF_INET6, AI_V4MAPPED | AI_ALL),
              "[::ffff:10.0.0.1]:80 [fe80::aff:fe00:1%2]:80 ");
  EXPECT_TEXT(results_for("", AF_UNSPEC, AI_ADDRCONFIG), "10.0.0.1:80 ");
  EXPECT_TEXT(results_for("localhost", AF_UNSPEC, 0), "127.0.0.1:80 [::1]:80 ");
  EXPECT_TEXT(results_for(NULL, AF_UNSPEC, AI_PASSIVE), "0.0.0.0:80 [::]:80 ");
}

static void numeric_node_gives_only_its_own_family(void) {
  EXPECT_TEXT(results_for("10.0.0.9", AF_UNSPEC, 0), "10.0.0.9:80 ");
  EXPECT_TEXT(results_for("10.0.0.9", AF_INET6, 0), "11001");
  EXPECT_TEXT(results_for("10.0.0.9", AF_INET6, AI_V4MAPPED), "[::ffff:10.0.0.9]:80 ");
  EXPECT_TEXT(results_for("fe80::7%2", AF_UNSPEC, AI_NUMERICHOST), "[fe80::7%2]:80 ");
  EXPECT_TEXT(results_for("[2001:db8::1]", AF_INET6, 0), "[2001:db8::1]:80 ");
  EXPECT_TEXT(results_for("::1", AF_INET, 0), "11001");
}

static const char* name_at(const char* address, int flags) {
  SOCKADDR_IN6 name;
  int size = sizeof name;
  if (WSAStringToAddressA((char*)address, AF_INET6, NULL, (SOCKADDR*)&name, &size) != 0) return "[invalid]";
  return getnameinfo(NAME(name), scratch, 100, NULL, 0, flags) == 0 ? scratch : "[unknown]";
}

static void ipv6_address_has_the_name_of_its_machine(void) {
  char own[256];
  OK(gethostname(own, sizeof own));
  EXPECT_TEXT(name_at("[fe80::aff:fe00:1%2]:80", 0), own);
  EXPECT_TEXT(name_at("::ffff:10.0.0.1", 0), own);
  EXPECT_TEXT(name_at("::1", 0), "localhost");
  EXPECT_TEXT(name_at("[fe80::aff:fe00:1%2]:80", NI_NUMERICHOST), "fe80::aff:fe00:1%2");
  EXPECT_TEXT(name_at("2001:db8::1", 0), "2001:db8::1");
  EXPECT_TEXT(name_at("2001:db8::1", NI_NAMEREQD), "[unknown]");
}

static void string_to_address_reports_sizes_and_refuses_an_empty_port(void) {
  SOCKADDR_IN6 name;
  int size = sizeof(SOCKADDR_IN);
  FAILS(WSAStringToAddressA("::1", AF_INET6, NULL, (SOCKADDR*)&name, &size), WSAEFAULT);
  EXPECT(size, sizeof name);
  FAILS(WSAStringToAddressA("10.0.0.1:", AF_INET, NULL, (SOCKADDR*)&name, &size), WSAEINVAL);
  EXPECT(name.sin6_family, 0);
  OK(WSAStringToAddressA("10.1:0x50", AF_INET, NULL, (SOCKADDR*)&name, &size));
  EXPECT_TEXT(text_of(&name, size), "10.0.0.1:80");
}

static struct {
  OVERLAPPED overlapped;
  WSAEVENT done;
  DWORD error;
} lookup;

static void CALLBACK note_lookup(DWORD error, DWORD size, OVERLAPPED* overlapped) {
  lookup.error = overlapped == &lookup.overlapped && size == 0 ? error : (DWORD)-1;
  SetEvent(lookup.done);
}

static void extended_lookup_completes_by_event_and_by_routine(void) {
  int(WSAAPI * result_of_lookup)(OVERLAPPED*) = WS2_32("GetAddrInfoExOverlappedResult");
  int(WSAAPI * cancel)(HANDLE*) = WS2_32("GetAddrInfoExCancel");
  ADDRINFOEXW* list = NULL;
  HANDLE request = NULL;
  lookup.overlapped.hEvent = lookup.done = new_event();
  EXPECT(GetAddrInfoExW(L"localhost", L"http", NS_ALL, NULL, NULL, &list, NULL, &lookup.overlapped, NULL,
                        &request),
         WSA_IO_PENDING);
  OK(WaitForSingleObject(lookup.done, PATIENCE_MS));
  OK(result_of_lookup(&lookup.overlapped));
  EXPECT_TEXT(text_of(list->ai_addr, list->ai_addrlen), "127.0.0.1:80");
  FreeAddrInfoExW(list);
  EXPECT(cancel(&request), WSA_INVALID_HANDLE);

  ResetEvent(lookup.done);
  lookup.overlapped.hEvent = NULL;
  EXPECT(GetAddrInfoExW(L"nobody.invalid", NULL, NS_ALL, NULL, NULL, &list, NULL, &lookup.overlapped,
                        note_lookup, NULL),
         WSA_IO_PENDING);
  OK(WaitForSingleObject(lookup.done, PATIENCE_MS));
  EXPECT(lookup.error, WSAHOST_NOT_FOUND);
  EXPECT_TRUE(list == NULL);
}

/* A lookup may finish before its cancellation. Exactly those lookups post a message. */
static void cancelled_lookup_posts_no_message(void) {
  static char buffers[20][MAXGETHOSTSTRUCT];
  const HWND window = CreateWindowA("STATIC", "", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
  MSG message;
  for (int i = 0; i < 20; i++) {
    const HANDLE request = WSAAsyncGetHostByName(window, WM_USER, "localhost", buffers[i], sizeof buffers[i]);
    EXPECT_TRUE(request);
    /* The last lookup is left to finish, so that the messages of the earlier ones have time to arrive. */
    if (i < 19 && WSACancelAsyncRequest(request) == 0) continue;
    while (!PeekMessageA(&message, window, WM_USER, WM_USER, PM_REMOVE))
      OK(MsgWaitForMultipleObjects(0, NULL, FALSE, PATIENCE_MS, QS_POSTMESSAGE));
    EXPECT(message.wParam, (WPARAM)request);
    EXPECT_TEXT(((HOSTENT*)buffers[i])->h_name, "localhost");
    FAILS(WSACancelAsyncRequest(request), WSAEALREADY);
  }
  DestroyWindow(window);
}

static void connect_by_name_reports_both_ends(void) {
  const SOCKET listening = listener(A);
  char host[256];
  char port[8];
  struct timeval patience = {PATIENCE_MS / 1000, 0};
  OK(gethostname(host, sizeof host));
  sprintf(port, "%d", port_of(listening));
  for (int has_timeout = 0; has_timeout < 2; has_timeout++) {
    const SOCKET s = tcp(A);
    SOCKADDR_IN local;
    SOCKADDR_IN remote;
    DWORD sizes[2] = {sizeof local, sizeof remote};
    EXPECT_TRUE(WSAConnectByNameA(s, host, port, &sizes[0], (SOCKADDR*)&local, &sizes[1], (SOCKADDR*)&remote,
                                  has_timeout ? &patience : NULL, NULL));
    EXPECT(remote.sin_addr.s_addr, address_of(A));
    EXPECT(ntohs(local.sin_port), port_of(s));
    OK(send_text(accepted(listening), "hello"));
    EXPECT_TEXT(next_text(s), "hello");
  }
  GIVES_NULL(WSAConnectByNameA(tcp(A), "nobody.invalid", port, NULL, NULL, NULL, NULL, NULL, NULL),
             WSAHOST_NOT_FOUND);
  OK(close_now(listening));
  GIVES_NULL(WSAConnectByNameA(tcp(A), host, port, NULL, NULL, NULL, NULL, &patience, NULL), WSAECONNREFUSED);
}

static void service_lookup_lists_one_network(void) {
  WSAQUERYSETA query = {.dwSize = sizeof query};
  WSAQUERYSETA* result = (WSAQUERYSETA*)scratch;
  HANDLE handle = NULL;
  DWORD size = 1;
  OK(WSALookupServiceBeginA(&query, LUP_RETURN_NAME, &handle));
  FAILS(WSALookupServiceNextA(handle, 0, &size, result), WSAEFAULT);
  OK(WSALookupServiceNextA(handle, 0, &size, result));
  EXPECT_TEXT(result->lpszServiceInstanceName, "relan");
  FAILS(WSALookupServiceNextA(handle, 0, &size, result), WSA_E_NO_MORE);
  OK(WSALookupServiceEnd(handle));
  FAILS(WSALookupServiceEnd(handle), WSA_INVALID_HANDLE);
}

static void name_calls_refuse_bad_pointers(void) {
  struct addrinfo* list = NULL;
  SOCKADDR_IN name = endpoint(LOOPBACK, 80);
  int size = sizeof name;
  DWORD capacity = SCRATCH_SIZE;
  GIVES_NULL(gethostbyname(BAD_POINTER), WSAEFAULT);
  GIVES_NULL(gethostbyaddr(BAD_POINTER, 4, AF_INET), WSAEFAULT);
  GIVES_NULL(getservbyname("ftp", BAD_POINTER), WSAEFAULT);
  GIVES_NULL(getservbyport(htons(21), BAD_POINTER), WSAEFAULT);
  GIVES_NULL(getprotobyname(BAD_POINTER), WSAEFAULT);
  FAILS(gethostname(BAD_POINTER, 256), WSAEFAULT);
  FAILS(inet_addr(BAD_POINTER), WSAEFAULT);
  EXPECT(getaddrinfo(BAD_POINTER, NULL, NULL, &list), WSAEFAULT);
  EXPECT(getaddrinfo("", BAD_POINTER, NULL, &list), WSAEFAULT);
  EXPECT(getaddrinfo("", NULL, BAD_POINTER, &list), WSAEFAULT);
  EXPECT(getaddrinfo("", NULL, NULL, BAD_POINTER), WSAEFAULT);
  freeaddrinfo(BAD_POINTER);
  EXPECT(getnameinfo(BAD_POINTER, size, scratch, 100, NULL, 0, 0), WSAEFAULT);
  EXPECT(getnameinfo(NAME(name), BAD_POINTER, 100, NULL, 0, 0), WSAEFAULT);
  FAILS(WSAStringToAddressA(BAD_POINTER, AF_INET, NULL, (SOCKADDR*)&name, &size), WSAEFAULT);
  FAILS(WSAStringToAddressA("1.2.3.4", AF_INET, NULL, BAD_POINTER, &size), WSAEFAULT);
  FAILS(WSAAddressToStringA(NAME(name), NULL, scratch, BAD_POINTER), WSAEFAULT);
  FAILS(WSAHtons(udp(A), 1, BAD_POINTER), WSAEFAULT);
  FAILS(WSAEnumProtocolsA(BAD_POINTER, (void*)scratch, &capacity), WSAEFAULT);
  FAILS(WSAEnumProtocolsA(NULL, BAD_POINTER, &capacity), WSAEFAULT);
  FAILS(WSAEnumNameSpaceProvidersA(&capacity, BAD_POINTER), WSAEFAULT);
  GIVES_NULL(WSAConnectByNameA(tcp(A), "", "80", NULL, NULL, NULL, NULL, BAD_POINTER, NULL), WSAEFAULT);
}

const struct test_case lookup_cases[] = {
    CASE_THAT(NEEDS_RELAN, own_name_gives_ipv4_and_then_the_link_local_address),
    CASE_THAT(NEEDS_RELAN, numeric_node_gives_only_its_own_family),
    CASE_THAT(NEEDS_RELAN, ipv6_address_has_the_name_of_its_machine),
    CASE(string_to_address_reports_sizes_and_refuses_an_empty_port),
    CASE_THAT(NEEDS_RELAN, extended_lookup_completes_by_event_and_by_routine),
    CASE_THAT(NEEDS_RELAN, cancelled_lookup_posts_no_message),
    CASE_THAT(NEEDS_RELAN, connect_by_name_reports_both_ends),
    CASE_THAT(NEEDS_RELAN, service_lookup_lists_one_network),
    CASE_THAT(NEEDS_RELAN, name_calls_refuse_bad_pointers),
    END_OF_CASES,
};
