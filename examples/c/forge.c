#include "forge.h"

#include <cjson/cJSON.h>
#include <stdio.h>

bool repository_parse(const char *response, struct repository *repository) {
    cJSON *body = cJSON_Parse(response);
    const cJSON *name = cJSON_GetObjectItem(body, "name");
    const cJSON *forks = cJSON_GetObjectItem(body, "forks_count");
    const cJSON *watchers = cJSON_GetObjectItem(body, "watchers_count");
    bool valid = cJSON_IsString(name) && cJSON_IsNumber(forks) && cJSON_IsNumber(watchers);
    if (valid) {
        snprintf(repository->name, sizeof repository->name, "%s", name->valuestring);
        repository->forks = forks->valueint;
        repository->watchers = watchers->valueint;
    }
    cJSON_Delete(body);
    return valid;
}
