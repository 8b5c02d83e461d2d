// gpubench::nvbench
#include <gpubench/compat/nvbench/detail/program.hpp>
