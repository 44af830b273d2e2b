import { loadMicroPython } from "@micropython/micropython-webassembly-pyscript/micropython.mjs";
import { runJob } from "./run_job.mjs";

const micropython = await loadMicroPython({ url: process.argv[2], heapsize: 4 << 20 });

runJob(micropython);
