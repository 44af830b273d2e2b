// Runs a job as run_wasm.mjs does, and gives it a module `peak` that finds the most heap that is ever live.
//
// This build collects garbage only once control is back in JavaScript. But each call that its virtual machine makes
// passes through a JavaScript trampoline. There, whenever enough has been allocated for a new peak, the memory is
// saved, collected as if at the top level, weighed and put back. Python's frames are roots, since they lie on the
// pystack. What only a C function holds is missed until that function returns.
import { loadMicroPython } from "@micropython/micropython-webassembly-pyscript/micropython.mjs";
import { runJob } from "./run_job.mjs";

const BLOCK_BYTES = 16;
const STEP_BYTES = 128; // the peak is found to within this, which is added to it
const STATIC_WORDS = 1 << 17; // the C stack, the statics and the start of the pystack
const HEAP_BYTES = 2 << 20;
// An unused pystack pushes the heap to high addresses, as on an ESP32. Small numbers would pass for low ones.
const PYSTACK_WORDS = 0x5a00000;

let memory, words, regions, gc, depthAt, allocatedAt;
let watching = false, weighing = false;
let peak = 0, live = 0, blocksThen = 0;

function weigh() {
  weighing = true;
  if (!words.length) throw new Error("the heap has outgrown the memory that is saved");
  for (const [region, saved] of regions) saved.set(region);
  words[depthAt] = 0;
  gc.collect();
  live = gc.mem_alloc();
  for (const [region, saved] of regions) region.set(saved);
  weighing = false;
  blocksThen = words[allocatedAt];
  peak = Math.max(peak, live);
}

function observed(trampoline) {
  return (...values) => {
    if (watching && !weighing && live + BLOCK_BYTES * (words[allocatedAt] - blocksThen) > peak + STEP_BYTES) weigh();
    return trampoline(...values);
  };
}

const instantiate = WebAssembly.instantiate;
WebAssembly.instantiate = async (binary, imports) => {
  for (const group of new Set(Object.values(imports))) {
    for (const [name, each] of Object.entries(group)) {
      if (each.name?.startsWith("invoke_")) group[name] = observed(each);
      // A collection that is undone must not close files.
      if (each.name === "_fd_close") group[name] = (file) => (weighing ? 0 : each(file));
    }
  }
  const result = await instantiate(binary, imports);
  memory = Object.values(result.instance.exports).find((each) => each instanceof WebAssembly.Memory);
  return result;
};

const micropython = await loadMicroPython({ url: process.argv[2], heapsize: HEAP_BYTES, pystack: PYSTACK_WORDS });
const collector = micropython.pyimport("gc");
gc = { collect: collector.collect, mem_alloc: collector.mem_alloc };

// The build has no symbols, so two of its variables are found by their values.
function only(places) {
  if (places.length !== 1) throw new Error(`${places.length} places in memory fit, where one should`);
  return places[0];
}
const statics = () => new Uint32Array(memory.buffer, 0, STATIC_WORDS);
const holding = (value, places) => places.filter((at) => statics()[at] === value);
const everywhere = Array.from({ length: STATIC_WORDS }, (_, at) => at);
collector.threshold(BLOCK_BYTES * 0x654321);
allocatedAt = only(holding(0x654321, everywhere)) - 1; // gc_alloc_amount lies before gc_alloc_threshold
let places = holding(0, everywhere);
micropython.globals.set("nest", (depth) => {
  places = holding(depth, places);
  if (depth < 3) micropython.runPython(`nest(${depth + 1})`);
});
micropython.runPython("nest(1)");
depthAt = only(places); // external_call_depth

function resume() {
  weigh();
  watching = true;
  return live;
}

words = statics();
const heap = new Uint32Array(memory.buffer, 4 * PYSTACK_WORDS, STATIC_WORDS + HEAP_BYTES / 4);
regions = [words, heap].map((region) => [region, region.slice()]);
micropython.registerJsModule("peak", {
  resume,
  start() {
    peak = 0;
    return resume();
  },
  stop() {
    watching = false;
    return peak + STEP_BYTES;
  },
});

runJob(micropython);
