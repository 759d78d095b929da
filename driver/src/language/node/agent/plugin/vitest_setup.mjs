// Vitest runs this in a worker, before each test file. In the `vm` pools only this global object has the worker's state.
process[Symbol.for("httpmut.vitest")]?.followWorker(globalThis.__vitest_worker__);
