// node readers.cjs TASK FILE: reads a report with an independent library, and prints JSON.
const fs = require("node:fs");
const addFormats = require("ajv-formats");

function violations(Ajv, schema, text) {
  const validate = addFormats(new Ajv({ strict: false, allErrors: true, unicodeRegExp: false })).compile(schema);
  validate(JSON.parse(text));
  return validate.errors ?? [];
}

const installed = (path) => JSON.parse(fs.readFileSync(`${process.env.NODE_PATH}/${path}`));

const tasks = {
  stryker: (text) =>
    violations(require("ajv"), installed("mutation-testing-report-schema/dist/src/mutation-testing-report-schema.json"), text),

  sarif: (text) =>
    violations(require("ajv-draft-04"), installed("@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"), text),

  /** What each mutant's location takes from its source, as a viewer in JavaScript would cut it. */
  slices(text) {
    const slices = Object.values(JSON.parse(text).files).flatMap(({ source, mutants }) => {
      const starts = [0, ...[...source.matchAll(/\n/g)].map((match) => match.index + 1)];
      const offset = ({ line, column }) => starts[line - 1] + column - 1;
      return mutants.map(({ id, location }) => [id, source.slice(offset(location.start), offset(location.end))]);
    });
    return Object.fromEntries(slices);
  },

  instances(text) {
    const Ajv = require("ajv/dist/2020");
    return JSON.parse(text).map(([schema, value]) => new Ajv({ strictTypes: false }).validate(schema, value));
  },

  markdown(text) {
    const parser = require("markdown-it")({ html: true, linkify: true });
    const tokens = parser.parse(text, {}).flatMap((token) => token.children ?? [token]);
    return tokens.map(({ type, tag, content }) => ({ type, tag, content }));
  },
};

const [task, file] = process.argv.slice(2);
console.log(JSON.stringify(tasks[task](fs.readFileSync(file, "utf8"))));
