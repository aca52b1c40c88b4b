// What the programs do when a signal ends them.
#pragma once

namespace ingot::cli {

/// Call it before any thread starts. Ctrl-C, SIGTERM and SIGHUP then remove the temporaries before
/// they end the process, and a limit on file size is a failed write like any other.
void remove_temporaries_when_interrupted();

}  // namespace ingot::cli
