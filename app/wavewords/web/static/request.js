// A request to classify, as one value that can be sent or written as a curl command.

import { call, hasKey } from "./api.js";
import { multipart } from "./settings.js";

const NUMBER = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;
const LONGEST_INLINE = 50_000; // a shell takes only so much in one argument

/** Pasted text as `{json}` or `{files}`. What is neither JSON nor a plain list is for the server to read. */
export function pasted(text) {
  if (/^[[{]/.test(text)) return { json: `{"series": ${text}}` };
  for (const separator of [/ *, */, /\s+/]) {
    const parts = text.split(separator);
    const table = text.includes("\n") && /\S[ \t]+\S/.test(text);
    if (!table && parts.every((part) => NUMBER.test(part) && Number.isFinite(Number(part)))) {
      return { json: `{"series": [${parts.map(Number).join(", ")}]}` };
    }
  }
  return { files: [new File([text], "pasted.csv")] };
}

const url = ({ route, query }) => `${route}?${new URLSearchParams(query)}`;

export const send = (request) => call("POST", url(request), request.json ?? multipart(request.files));

const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;

export function curl(request) {
  // curl reads commas and semicolons in a file's name as syntax, unless the name is in double quotes.
  const part = ({ name }) => `-F ${quoted(`file=@"${name.replace(/["\\]/g, "\\$&")}"`)}`;
  const body = request.json?.length > LONGEST_INLINE ? "@request.json" : request.json;
  return [
    `curl ${quoted(new URL(url(request), document.baseURI).href)}`,
    hasKey() && '-H "Authorization: Bearer $WAVEWORDS_ADMIN_KEY"',
    ...(body ? ["-H 'Content-Type: application/json'", `-d ${quoted(body)}`] : request.files.map(part)),
  ].filter(Boolean).join(" \\\n  ");
}
