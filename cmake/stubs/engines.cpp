// The engines of gpubench::app.
#include <gpubench/app/detail/open_device_definitions.hpp>
