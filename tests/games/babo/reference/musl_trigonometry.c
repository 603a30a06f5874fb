/* Hashes sinf, cosf and atanf over every float in the ranges that the game uses, with alternating signs.
 * Built with musl-gcc. "babo_reference trigonometry" must print the same hashes. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

static void print_hash(float (*function)(float), uint32_t last) {
  uint64_t hash = 0;
  for (uint32_t bits = 0; bits <= last; bits++) {
    union {
      uint32_t bits;
      float value;
    } number = {bits | bits << 31};
    number.value = function(number.value);
    hash = hash * 1000003 + number.bits;
  }
  printf("%" PRIu64 "\n", hash);
}

int main(void) {
  print_hash(sinf, 0x40E231D5);
  print_hash(cosf, 0x40E231D5);
  print_hash(atanf, 0x7F800000);
  return 0;
}
