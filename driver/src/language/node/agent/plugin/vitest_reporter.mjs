// Vitest takes a reporter only as the default export of an ES module, which it evaluates in its own way.
export default process[Symbol.for("httpmut.vitest")].Reporter;
