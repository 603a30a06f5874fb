/* Window messages and blocking hooks. */
#include "harness.h"

enum { NEWS = WM_USER + 7 };

static HWND window(void) {
  static HWND made;
  MSG stale;
  if (made == NULL) made = CreateWindowA("STATIC", "", 0, 0, 0, 0, 0, HWND_MESSAGE, NULL, NULL, NULL);
  while (PeekMessageA(&stale, made, NEWS, NEWS, PM_REMOVE)) continue;
  return made;
}

static MSG last;

/* Returns the message's lParam. */
static LPARAM next_news(DWORD patience_ms) {
  const DWORD start = GetTickCount();
  while (!PeekMessageA(&last, NULL, NEWS, NEWS, PM_REMOVE)) {
    if (GetTickCount() - start >= patience_ms) return GAVE_UP;
    MsgWaitForMultipleObjects(0, NULL, FALSE, 50, QS_POSTMESSAGE);
  }
  return last.lParam;
}

static void async_select_tells_of_each_datagram_once(void) {
  const SOCKET s = udp_at(A, ANY);
  HWND own = window();
  OK(WSAAsyncSelect(s, own, NEWS, FD_READ));
  for (int i = 0; i < 2; i++) OK(send_text_to(s, "x", LOOPBACK, port_of(s)));
  for (int i = 0; i < 2; i++) {
    EXPECT(next_news(PATIENCE_MS), FD_READ);
    EXPECT_TRUE(last.hwnd == own && last.wParam == s);
    EXPECT(next_news(0), GAVE_UP);
    EXPECT(recv(s, scratch, 10, 0), 1);
  }
  FAILS(recv(s, scratch, 10, 0), WSAEWOULDBLOCK);
}

static void async_select_passes_to_an_accepted_socket(void) {
  const SOCKET listening = listener(A);
  const SOCKET client = tcp(A);
  OK(WSAAsyncSelect(listening, window(), NEWS, FD_ACCEPT | FD_READ | FD_CLOSE));
  OK(connect_to(client, LOOPBACK, port_of(listening)));
  OK(send_text(client, "early"));
  EXPECT(next_news(PATIENCE_MS), FD_ACCEPT);
  const SOCKET server = keep(accept(listening, NULL, NULL));
  EXPECT(next_news(PATIENCE_MS), FD_READ);
  EXPECT(last.wParam, server);
  EXPECT_TEXT(next_text(server), "early");
  OK(close_now(client));
  EXPECT(next_news(PATIENCE_MS), FD_CLOSE);
}

static void async_select_tells_of_a_refusal(void) {
  const SOCKET s = tcp(A);
  OK(WSAAsyncSelect(s, window(), NEWS, FD_CONNECT));
  FAILS(connect_to(s, LOOPBACK, port_of(tcp_at(A, ANY))), WSAEWOULDBLOCK);
  EXPECT(next_news(PATIENCE_MS), WSAMAKESELECTREPLY(FD_CONNECT, WSAECONNREFUSED));
}

static void async_lookups_post_their_answers(void) {
  static union {
    struct hostent host;
    struct servent service;
    char room[MAXGETHOSTSTRUCT];
  } answer;
  HANDLE request = WSAAsyncGetHostByName(window(), NEWS, "localhost", answer.room, sizeof answer);
  EXPECT(WSAGETASYNCERROR(next_news(PATIENCE_MS)), 0);
  EXPECT(last.wParam, (WPARAM)request);
  EXPECT(*(u_long*)answer.host.h_addr, LOOPBACK);
  WSAAsyncGetServByName(window(), NEWS, "http", "tcp", answer.room, sizeof answer);
  EXPECT(WSAGETASYNCERROR(next_news(PATIENCE_MS)), 0);
  EXPECT(ntohs(answer.service.s_port), 80);
  EXPECT_TEXT(answer.service.s_proto, "tcp");
  WSAAsyncGetHostByName(window(), NEWS, "localhost", answer.room, 4);
  EXPECT(WSAGETASYNCERROR(next_news(PATIENCE_MS)), WSAENOBUFS);
}

static int hook_calls;

static INT_PTR WINAPI cancel_soon(void) {
  if (++hook_calls == 3 && WSAIsBlocking()) WSACancelBlockingCall();
  return FALSE;
}

static void blocking_hook_can_cancel_a_call(void) {
  const SOCKET s = udp_at(A, ANY);
  OK(set_option(s, SOL_SOCKET, SO_RCVTIMEO, PATIENCE_MS));
  EXPECT_TRUE(WSASetBlockingHook(cancel_soon));
  const int error = recv(s, scratch, 10, 0) == SOCKET_ERROR ? WSAGetLastError() : 0;
  OK(WSAUnhookBlockingHook());
  EXPECT(error, WSAEINTR);
}

static void async_select_in_the_handler_does_not_repeat_fd_connect(void) {
  const SOCKET s = tcp(A);
  HWND own = window();
  OK(WSAAsyncSelect(s, own, NEWS, FD_CONNECT));
  FAILS(connect_to(s, LOOPBACK, port_of(listener(A))), WSAEWOULDBLOCK);
  EXPECT(next_news(PATIENCE_MS), FD_CONNECT);
  OK(WSAAsyncSelect(s, own, NEWS, FD_CONNECT | FD_WRITE));
  EXPECT(next_news(PATIENCE_MS), FD_WRITE);
  EXPECT(next_news(0), GAVE_UP);
}

static void async_select_again_repeats_fd_read(void) {
  const SOCKET s = udp_at(A, ANY);
  HWND own = window();
  OK(send_text_to(s, "x", LOOPBACK, port_of(s)));
  for (int i = 0; i < 2; i++) {
    OK(WSAAsyncSelect(s, own, NEWS, FD_READ));
    EXPECT(next_news(PATIENCE_MS), FD_READ);
  }
}

static void CALLBACK send_from_apc(ULONG_PTR s) { send_text((SOCKET)s, "from the APC"); }

static void blocked_call_runs_an_apc_that_uses_sockets(void) {
  const struct pair p = connection();
  OK(set_option(p.server, SOL_SOCKET, SO_RCVTIMEO, PATIENCE_MS));
  EXPECT_TRUE(QueueUserAPC(send_from_apc, GetCurrentThread(), p.client));
  EXPECT(recv(p.server, scratch, 100, 0), 12);
}

const struct test_case message_cases[] = {
    CASE(async_select_in_the_handler_does_not_repeat_fd_connect),
    CASE(async_select_again_repeats_fd_read),
    CASE(blocked_call_runs_an_apc_that_uses_sockets),
    CASE(async_select_tells_of_each_datagram_once),
    CASE(async_select_passes_to_an_accepted_socket),
    CASE(async_select_tells_of_a_refusal),
    CASE(async_lookups_post_their_answers),
    CASE_THAT(NEEDS_RELAN, blocking_hook_can_cancel_a_call),
    END_OF_CASES,
};
