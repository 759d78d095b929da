// Prints a file's size and bytes.
#include <filesystem>
#include <fstream>
#include <iostream>

int main(int, char **words) {
    std::cout << std::filesystem::file_size(words[1]) << ' ' << std::ifstream(words[1]).rdbuf();
}
