// Calls to the public API. Paths are relative, so the pages also work under a proxy's prefix.

const KEY = "wavewords-key";
let asking = null;

export const hasKey = () => sessionStorage.getItem(KEY) !== null;

export function path(...parts) {
  return parts.map(encodeURIComponent).join("/");
}

export async function call(method, url, body) {
  const response = await send(method, url, body);
  return response.status === 204 ? null : JSON.parse(await response.text(), keepLongIntegers);
}

/** A link cannot carry the key, so the file is fetched and then handed to the browser. */
export async function download(url, name) {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send("GET", url)).blob());
  link.download = name;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function send(method, url, body) {
  const key = sessionStorage.getItem(KEY);
  const headers = key === null ? {} : { Authorization: `Bearer ${key}` };
  const response = await fetch(url, { method, body, headers }).catch(() => {
    throw new Error("The service did not answer. Check that it is running, and that no chosen file has changed.");
  });
  if (response.ok) return response;
  const { detail = `The service answered ${response.status}.`, setting, choices } =
    await response.json().catch(() => ({}));
  const refused = response.status === 401 || (response.status === 403 && key !== null);
  if (refused && (await askForKey(key === null ? "" : detail))) return send(method, url, body);
  throw Object.assign(new Error(detail), { status: response.status, setting, choices });
}

/** Resolves to whether a key was entered. Calls that are refused together share one question. */
function askForKey(complaint) {
  asking ??= new Promise((resolve) => {
    const dialog = document.querySelector("dialog");
    const field = dialog.querySelector("input");
    dialog.querySelector(".error").textContent = complaint;
    dialog.returnValue = field.value = "";
    dialog.onclose = () => {
      const entered = dialog.returnValue === "entered";
      if (entered) sessionStorage.setItem(KEY, field.value.trim());
      asking = null;
      resolve(entered);
    };
    dialog.showModal();
  });
  return asking;
}

// A label or a time in nanoseconds may have more digits than a JavaScript number keeps.
function keepLongIntegers(name, value, context) {
  const long = Number.isInteger(value) && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source);
  return long ? context.source : value;
}
