// gpubench::main
#include <gpubench/app/run.hpp>

int main(int argc, char** argv) { return gpubench::run(argc, argv); }
