#include "awkward.c"

int main(void) {
  struct bits one = {1};
  int values[] = {7};
  const char *text = "ab";
  if (once() != 11 || calls != 1 || guarded(0) || !guarded(values) || promoted(one)) return 1;
  if (masked(1UL << 40, 3UL << 40) != 1UL << 40 || widened(1) != sizeof(long)) return 1;
  if (distance(text, text + 2) != 2 || kind(1) != 2 || kind(0) != -1) return 1;
  return !spread(values, 0) || calls != 2;
}
