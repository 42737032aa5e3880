#include "sluice/plugin.hpp"

#include "factories.hpp"

SLUICE_PLUGIN(sluice::crashes::crashes_factory(), sluice::crashes::report_factory())
