/* The web page, which the build bundles from web/. */
#pragma once

#include "plugin/embedded.h"

/* index.html and the files that it names, which are its neighbours. Ends with `{0}`. */
extern const EmbeddedSource page_files[];
