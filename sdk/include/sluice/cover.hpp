#pragma once

// No payload. Result: the source coverage of the workdir so far, as one self-contained HTML page.
#define SLUICE_COVER_HTML "cover.html/1"
