/* Code in which a careless switch would change a type, an order or a count of evaluations. */
#define TWICE(statement) do { statement; statement; } while (0)

enum { FLAG = 1 << 2 };
struct bits { unsigned low : 3; };
int calls;

static int next(void) { return ++calls; }

int once(void) { return next() + 10; }
int guarded(const int *p) { return p && *p; }
int promoted(struct bits b) { return b.low - 5 == FLAG; }
unsigned long masked(unsigned long a, unsigned long b) { return a & b; }
int widened(unsigned a) { return sizeof(a & 1L); }
long distance(const char *a, const char *b) { return b - a; }

int kind(int a) {
  register int result = 0;
  switch (a) {
    case 1: TWICE(result |= 2); break;
    default: result--;
  }
  return result;
}

int spread(const int *a, int *other_values) {
  return a[0] /* A sum this long has its operands put in variables, so that the size of the
                 switches grows linearly with nesting. The comment is part of its length, and
                 saves the test from having to compile a mutant for each of forty terms, which
                 would show no more than these two do. */ + next() || other_values[0];
}

int never(int a) { return !a; }
