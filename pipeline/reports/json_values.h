// What the sources that write JSON share. It is slow to compile, so no header includes it.
#pragma once

#include "compare/verdict_json.h"
#include "pipeline/diagnose/diagnosis.h"

namespace ingot {

Json json_of(const Accuracy& accuracy);
Json json_of(const Blame& blame);

}  // namespace ingot
