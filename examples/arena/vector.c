#include "vector.h"

int32_t length(Vector v) {
  const int64_t square = dot(v, v);
  int64_t root = 0;
  for (int64_t bit = 1 << 20; bit > 0; bit /= 2) {
    if ((root + bit) * (root + bit) <= square) root += bit;
  }
  return (int32_t)root;
}

Vector with_length(Vector v, int32_t size) {
  const int32_t now = length(v);
  return now == 0 ? (Vector){size, 0} : scaled(v, size, now);
}

Vector at_most(Vector v, int32_t size) { return dot(v, v) > (int64_t)size * size ? with_length(v, size) : v; }
