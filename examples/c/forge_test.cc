#include <gtest/gtest.h>

#include <fstream>
#include <sstream>

extern "C" {
#include "forge.h"
}

static repository load(const char *path) {
    std::stringstream response;
    response << std::ifstream(path).rdbuf();
    repository parsed{};
    EXPECT_TRUE(repository_parse(response.str().c_str(), &parsed));
    return parsed;
}

TEST(Repository, Weak) {
    EXPECT_STREQ(load("fixtures/weak.json").name, "kettle");
}

TEST(Repository, Strong) {
    repository teapot = load("fixtures/strong.json");
    EXPECT_STREQ(teapot.name, "teapot");
    EXPECT_EQ(teapot.forks, 12);
    EXPECT_EQ(teapot.watchers, 87);
}
