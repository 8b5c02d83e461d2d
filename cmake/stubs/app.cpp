// gpubench::app, but for its engines.
#include <gpubench/app/detail/program.hpp>
