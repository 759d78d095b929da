// Vitest runs this in a worker, before each test file.
process[Symbol.for("httpmut.vitest")]?.followWorker();
