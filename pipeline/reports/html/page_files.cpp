#include "pipeline/reports/html/page_files.h"

namespace ingot {

const TemplateFiles& page_files() {
  static const TemplateFiles files{
#include "pipeline/reports/html/page_files_generated.h"
  };
  return files;
}

}  // namespace ingot
