/* What every file of mutant schemata starts with. It includes no header, since the file's own
   feature macros must come before the first. Words between @ signs are filled in. */
#ifndef httpmut_on
#ifdef __clang__
#pragma clang diagnostic ignored "-Weverything"
#else
#pragma GCC diagnostic ignored "-Wpragmas"
@WARNINGS@
#endif

#ifdef __cplusplus
extern "C++" {
template <class A, class B> struct httpmut_types;
template <class A> struct httpmut_types<A, A> {};
/* This accepts only numbers, since a value of another type could point into a temporary. */
template <class T>
T httpmut_number(T value, char (*)[__is_class(T) ? -1 : 1] = 0, char (*)[sizeof(T() * 1)] = 0) {
  return value;
}
}
#define httpmut_same(a, b) sizeof(httpmut_types<__decltype((a)), __decltype((b))>)
#define httpmut_convertible httpmut_same
#define httpmut_let(name) auto name = httpmut_number(+
#define httpmut_end )
#define httpmut_extern extern "C"
#else
#define httpmut_same(a, b) \
  sizeof(char[__builtin_types_compatible_p(__typeof__(1 ? (a) : 0), __typeof__(1 ? (b) : 0)) ? 1 : -1])
#define httpmut_convertible(a, b) 1
#define httpmut_let(name) __auto_type name = 1 ?
#define httpmut_end : 0
#define httpmut_extern extern
#endif

httpmut_extern char *httpmut_getenv(const char *) __asm__("getenv");
httpmut_extern int httpmut_open(const char *, int, ...) __asm__("open");
httpmut_extern long httpmut_write(int, const void *, __SIZE_TYPE__) __asm__("write");
httpmut_extern int httpmut_close(int) __asm__("close");
httpmut_extern int httpmut_ask(unsigned char *, const char *, const char *);

static const char *httpmut_mutant, *httpmut_log;

static void httpmut_append(const char *path, const char *line) {
  int file = httpmut_open(path, @APPEND@);
  httpmut_write(file, line, __builtin_strlen(line));
  httpmut_close(file);
}

/* Reads the variables at start-up, since tests may clear their environment. */
__attribute__((constructor)) static void httpmut_start(void) {
  if (!httpmut_mutant) {
    httpmut_mutant = httpmut_getenv("@MUTANT@");
    httpmut_log = httpmut_getenv("@LOG@");
  }
}

/* Decides a switch when it is first reached. `id` ends with a line feed. */
__attribute__((weak)) int httpmut_ask(unsigned char *state, const char *id, const char *proof) {
  int on = 0;
  if (__atomic_load_n(state, __ATOMIC_RELAXED) == 2) return 1;
  httpmut_start();
  if (!httpmut_mutant || !httpmut_log) {
    httpmut_append("@ASTRAY@", id);
  } else if (!__builtin_strcmp(httpmut_mutant, "@SURVEY@")) {
    httpmut_append("@REACHED@", id);
  } else if (!__builtin_strcmp(httpmut_mutant, "@BUILD@")) {
    httpmut_append("@ASTRAY@", id);
  } else if (!__builtin_strncmp(httpmut_mutant, id, 16)) {
    httpmut_append(httpmut_log, proof);
    on = 1;
  }
  __atomic_store_n(state, (unsigned char)(1 + on), __ATOMIC_RELAXED);
  return on;
}

#define httpmut_on(state, id, proof) \
  (__atomic_load_n(&state, __ATOMIC_RELAXED) != 1 && httpmut_ask(&state, id, proof))
#endif
