/* Windows version of bench_peer's "echo lan" and "ping HOST", for bench/windows.py. "ping" prints the median
 * round trip in microseconds, then the number of round trips that took 30 ms or more. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <winsock2.h>

enum { PORT = 5000, LENGTH = 72, PINGS = 4000 };

static char message[LENGTH];

static int compare(const void* a, const void* b) {
  return (*(double*)a > *(double*)b) - (*(double*)a < *(double*)b);
}

static int echo(SOCKET s, SOCKADDR_IN name) {
  if (bind(s, (SOCKADDR*)&name, sizeof name) != 0) return 1;
  puts("ready");
  (void)fflush(stdout);
  for (int i = 0, size = sizeof name; i < PINGS; i++) {
    if (recvfrom(s, message, LENGTH, 0, (SOCKADDR*)&name, &size) != LENGTH) return 1;
    sendto(s, message, LENGTH, 0, (SOCKADDR*)&name, size);
  }
  return 0;
}

static int ping(SOCKET s, SOCKADDR_IN name) {
  static double times[PINGS];
  LARGE_INTEGER rate;
  LARGE_INTEGER start;
  LARGE_INTEGER end;
  int slow = 0;
  QueryPerformanceFrequency(&rate);
  for (int i = 0; i < PINGS; i++) {
    QueryPerformanceCounter(&start);
    sendto(s, message, LENGTH, 0, (SOCKADDR*)&name, sizeof name);
    if (recv(s, message, LENGTH, 0) != LENGTH) return 1;
    QueryPerformanceCounter(&end);
    times[i] = 1e6 * (double)(end.QuadPart - start.QuadPart) / (double)rate.QuadPart;
    slow += times[i] >= 30000;
  }
  qsort(times, PINGS, sizeof *times, compare);
  printf("%f %d\n", times[PINGS / 2], slow);
  return 0;
}

int main(int count, char** words) {
  WSADATA data;
  if (count != 3 || WSAStartup(MAKEWORD(2, 2), &data) != 0) return 2;
  SOCKADDR_IN name = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  const SOCKET s = socket(AF_INET, SOCK_DGRAM, 0);
  if (strcmp(words[1], "echo") == 0) return echo(s, name);
  const struct hostent* host = gethostbyname(words[2]);
  if (host == NULL) return 1;
  memcpy(&name.sin_addr, host->h_addr, sizeof name.sin_addr);
  return ping(s, name);
}
