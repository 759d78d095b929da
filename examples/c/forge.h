/* A small client for a code-hosting API. */
#ifndef FORGE_H
#define FORGE_H

#include <stdbool.h>

struct repository {
    char name[64];
    int forks;
    int watchers;
};

bool repository_parse(const char *response, struct repository *repository);

#endif
