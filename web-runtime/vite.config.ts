import { readFileSync } from "node:fs";
import type { Plugin } from "vite";
import { defineConfig } from "vitest/config";

/** The licence of each bundled library. Those in licenses/ are for the packages that come without theirs. */
const LICENCES = {
  "React, React DOM and Scheduler": "node_modules/react/LICENSE",
  "three.js": "node_modules/three/LICENSE",
  "CodeMirror, Lezer and their helpers": "node_modules/@codemirror/view/LICENSE",
  fflate: "node_modules/fflate/LICENSE",
  MuJoCo: "licenses/mujoco.txt",
  "ONNX Runtime Web": "licenses/onnxruntime-web.txt",
  Pyodide: "licenses/pyodide.txt",
};

function licences(): Plugin {
  return {
    name: "licences",
    generateBundle() {
      const parts = Object.entries(LICENCES).map(
        ([name, path]) => `==== ${name} ====\n\n${readFileSync(path, "utf8")}`,
      );
      this.emitFile({ type: "asset", fileName: "licenses.txt", source: parts.join("\n\n") });
    },
  };
}

/** Pyodide finds its parts by name, in one folder. Its scripts end in .js, since nginx serves .mjs as mere bytes. */
function pyodide(): Plugin {
  return {
    name: "pyodide",
    generateBundle() {
      for (const name of [
        "pyodide.mjs",
        "pyodide.asm.mjs",
        "pyodide.asm.wasm",
        "pyodide-lock.json",
        "python_stdlib.zip",
      ]) {
        const source = readFileSync(`node_modules/pyodide/${name}`);
        this.emitFile({ type: "asset", fileName: `pyodide/${name.replace(".mjs", ".js")}`, source });
      }
    },
  };
}

export default defineConfig({
  // Relative addresses let an exported site live in any folder.
  base: "./",
  plugins: [licences(), pyodide()],
  worker: { format: "es" },
  build: {
    outDir: "../packages/simrobot-bridge/src/simrobot_bridge/page",
    emptyOutDir: true,
    chunkSizeWarningLimit: 1200,
    reportCompressedSize: false,
  },
  test: { include: ["src/**/*.test.ts"] },
});
