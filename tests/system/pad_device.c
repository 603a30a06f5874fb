// Makes any file answer the ioctls of a pad, for a kernel without uinput. For LD_PRELOAD.
#define _GNU_SOURCE
#include <linux/input.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

static void set_bit(unsigned char* bits, unsigned bit) { bits[bit / 8] |= (unsigned char)(1U << bit % 8); }

int ioctl(int fd, unsigned long request, ...) {
  va_list arguments;
  va_start(arguments, request);
  unsigned char* answer = va_arg(arguments, unsigned char*);
  va_end(arguments);
  if (_IOC_TYPE(request) != 'E') return (int)syscall(SYS_ioctl, fd, request, answer);

  const unsigned size = _IOC_SIZE(request);
  memset(answer, 0, size);
  if (request == EVIOCGNAME(size)) return snprintf((char*)answer, size, "Test Pad");
  if (request == EVIOCGBIT(0, size)) {
    set_bit(answer, EV_KEY);
    set_bit(answer, EV_ABS);
  } else if (request == EVIOCGBIT(EV_KEY, size)) {
    set_bit(answer, BTN_A);
  } else if (request == EVIOCGBIT(EV_ABS, size)) {
    set_bit(answer, ABS_X);
    set_bit(answer, ABS_Y);
  }
  return 0;
}
