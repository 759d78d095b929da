// Finds the route that serves a request in Koa, where the router leaves it in the context.
"use strict";

const { noteRouted } = require("./askers.cjs");
const { afterLoading } = require("../packages.cjs");

/** @param {any} Application */
function watchApplications({ prototype }) {
  const { handleRequest } = prototype;
  prototype.handleRequest = function (context, middleware) {
    const asSent = { method: context.method, url: context.url };
    return handleRequest.call(this, context, (...words) => middleware(...words).finally(() => noteRouted(asSent, context._matchedRoute)));
  };
}

afterLoading("koa", watchApplications, "lib/application.js");
