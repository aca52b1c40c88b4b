// The files of page/, which the build embeds.
#pragma once

#include "pipeline/reports/html/template.h"

namespace ingot {

const TemplateFiles& page_files();

}  // namespace ingot
