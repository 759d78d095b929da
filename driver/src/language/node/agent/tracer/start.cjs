// httpmut's tracer for Node. It notes which line of the client reads which part of a response.
"use strict";

require("./bodies.cjs");
require("./heads.cjs");
require("./copies.cjs");
