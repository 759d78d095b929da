// Loads the library taps, unless the driver has turned them off because all responses are in recordings.
"use strict";

if (process.env.HTTPMUT_TAPS) {
  require("./fetch.cjs");
  require("./http.cjs");
  require("./dispatcher.cjs");
  require("./fastify.cjs");
  require("./hono.cjs");
  require("./parser.cjs");
  if (require("./askers.cjs").wantsAskers) {
    require("./deferring.cjs");
    require("./express.cjs");
    require("./koa.cjs");
  }
}
