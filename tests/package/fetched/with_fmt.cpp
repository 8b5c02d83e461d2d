#include <fmt/format.h>

int main() { return fmt::format("{:.2f}", 1.5) == "1.50" ? 0 : 1; }
