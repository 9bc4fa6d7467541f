import type * as Pyodide from "pyodide";
import type { Values } from "../link/backend";
import harness from "./harness.py?raw";
import { print, ProgramError, work } from "./helper";

/** Printing in a loop must not bury a Stop under messages. */
const MAX_LINES_A_SECOND = 100;
const MAX_LINE_LENGTH = 1000;

let python: ((method: string, json: string) => string) | undefined;
let printed = { since: -Infinity, lines: 0 };
let unfinishedLine = "";
const decoder = new TextDecoder();

function write(bytes: Uint8Array): number {
  const lines = (unfinishedLine + decoder.decode(bytes, { stream: true })).split("\n");
  unfinishedLine = lines.pop()!.slice(0, MAX_LINE_LENGTH);
  lines.forEach(show);
  return bytes.length;
}

function show(line: string): void {
  if (performance.now() - printed.since > 1000) printed = { since: performance.now(), lines: 0 };
  if (++printed.lines <= MAX_LINES_A_SECOND) print(line.slice(0, MAX_LINE_LENGTH));
  else if (printed.lines === MAX_LINES_A_SECOND + 1) print(`… (over ${MAX_LINES_A_SECOND} lines a second)`);
}

function call<T>(method: string, fields: object): T {
  let answer: { result: T; error?: string; line?: number };
  try {
    answer = JSON.parse(python!(method, JSON.stringify(fields))) as typeof answer;
  } catch (error) {
    // The harness reports every exception, so the code has broken the harness or Pyodide itself.
    python = undefined;
    const cause = (error as Error).message.trim().split("\n").at(-1);
    throw new ProgramError(`Python crashed (${cause}). The next run starts it afresh.`);
  } finally {
    // A run may end at any time, and its last words must not open the next one's output.
    if (unfinishedLine) show(unfinishedLine);
    unfinishedLine = "";
  }
  if (answer.error != null) throw new ProgramError(answer.error, answer.line ?? undefined);
  return answer.result;
}

const jobs = {
  /** `base` is the page's folder, which holds Pyodide. Gives the period in steps. */
  async load({ base, ...program }: { base: string; source: string; channels: string[]; timestep: number }) {
    if (!python) {
      const indexURL = new URL("pyodide/", base).href;
      const { loadPyodide } = (await import(/* @vite-ignore */ `${indexURL}pyodide.js`)) as typeof Pyodide;
      const { default: createPyodideModule } = await import(/* @vite-ignore */ `${indexURL}pyodide.asm.js`);
      const options = { indexURL, packageBaseUrl: indexURL, jsglobals: {}, stdin: () => null };
      const pyodide = await loadPyodide({ ...options, createPyodideModule });
      pyodide.setStdout({ write });
      pyodide.setStderr({ write });
      python = pyodide.runPython(`${harness}\ncall`, { globals: pyodide.toPy({}) });
    }
    return call<number>("load", program);
  },

  act: (inputs: { observation: Values; command: Values }) => call<Values>("act", inputs),
};

export type PythonJobs = typeof jobs;
work(jobs);
