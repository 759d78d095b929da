// Playwright takes a reporter only as the one export of a file.
"use strict";

module.exports = require("./playwright.cjs").Reporter;
