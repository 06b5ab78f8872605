// node derive-types.mjs SCHEMAS.yaml...: writes schemas.d.ts, the types of what the server says.
import { readFileSync, writeFileSync } from "node:fs";
import yaml from "js-yaml";
import openapiTypes, { astToString } from "openapi-typescript";

const files = process.argv.slice(2).map((path) => yaml.load(readFileSync(path, "utf8")));
const document = {
  openapi: "3.0.3",
  info: { title: "muster", version: "1" },
  components: { schemas: Object.assign({}, ...files) },
};
const options = { rootTypes: true, rootTypesNoSchemaPrefix: true, emptyObjectsUnknown: true };
const types = astToString(await openapiTypes(document, options));
writeFileSync(new URL("schemas.d.ts", import.meta.url), types);
