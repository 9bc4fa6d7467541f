import { unzipSync } from "fflate";
import { expect, test } from "vitest";
import { toZip, type NamedFile } from "./upload";

const file = (path: string): NamedFile => [path, new File([path], "name")];

test("a folder keeps its paths, without its git history", async () => {
  const { name, zip } = await toZip(["bras é/robot.urdf", "bras é/meshes/A.STL", "bras é/.git/HEAD"].map(file));
  expect(name).toBe("bras é");
  expect(Object.keys(unzipSync(new Uint8Array(await zip.arrayBuffer())))).toEqual([
    "bras é/robot.urdf",
    "bras é/meshes/A.STL",
  ]);
});

test("a lone zip goes as it is", async () => {
  const zip = file("robot.ZIP");
  expect((await toZip([zip])).zip).toBe(zip[1]);
});

test("too much is refused unread, and so is nothing", async () => {
  await expect(toZip([["big.stl", { size: 2 ** 28 + 1 } as File]])).rejects.toThrow("256 MiB");
  await expect(toZip([])).rejects.toThrow("no files");
});
