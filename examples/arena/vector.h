/* Integer vector arithmetic, which produces the same results on every machine. */
#ifndef ARENA_VECTOR_H
#define ARENA_VECTOR_H

#include <stdint.h>

typedef struct Vector {
  int32_t x, y;
} Vector;

static inline Vector plus(Vector a, Vector b) { return (Vector){a.x + b.x, a.y + b.y}; }
static inline Vector minus(Vector a, Vector b) { return (Vector){a.x - b.x, a.y - b.y}; }
static inline int64_t dot(Vector a, Vector b) { return (int64_t)a.x * b.x + (int64_t)a.y * b.y; }

static inline Vector scaled(Vector v, int64_t times, int64_t over) {
  return (Vector){(int32_t)(v.x * times / over), (int32_t)(v.y * times / over)};
}

static inline int within(Vector a, Vector b, int32_t reach) {
  return dot(minus(a, b), minus(a, b)) < (int64_t)reach * reach;
}

int32_t length(Vector v);
/* Returns `v` scaled to the length `size`. The result for a zero vector points to the right. */
Vector with_length(Vector v, int32_t size);
Vector at_most(Vector v, int32_t size);

#endif
