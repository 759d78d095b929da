// Loads the library taps, unless the driver has turned them off because all responses are in recordings.
"use strict";

if (process.env.HTTPMUT_TAPS) {
  require("./fetch.cjs");
  require("./http.cjs");
  require("./dispatcher.cjs");
  require("./parser.cjs");
}
