// Copies the current folder into MicroPython's WebAssembly build, and steps the job there until it ends.
import { readdirSync, readFileSync } from "node:fs";

function copy(micropython, folder) {
  for (const entry of readdirSync(`.${folder}`, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) {
      micropython.FS.mkdir(path);
      copy(micropython, path);
    } else {
      micropython.FS.writeFile(path, readFileSync(`.${path}`));
    }
  }
}

export function runJob(micropython) {
  copy(micropython, "");
  try {
    micropython.runPython("import job");
    do micropython.runPython("more = job.step()");
    while (micropython.globals.get("more"));
  } catch (error) {
    console.error(error.message);
    process.exitCode = 1;
  }
}
