/** From dropped or chosen files to the zip that the bridge's importer reads. */
import { zipSync } from "fflate";

const MAX_BYTES = 256 * 2 ** 20;
const MAX_FILES = 10_000;

export type NamedFile = [path: string, file: File];

/** `name` is what the person calls it: their folder's name, or their file's. */
export interface Archive {
  name: string;
  zip: Blob;
}

/** The query of `POST /upload`. The importer decides what is left out. */
export interface UploadOptions {
  model?: string;
  floating?: boolean;
  selfCollision?: boolean;
  decompose?: boolean;
}

/** An archive that loaded: which of its `models` was opened, and what that became. */
export interface Upload {
  archive: Archive;
  options: UploadOptions;
  model: string;
  models: string[];
  modelFingerprint: string;
}

export function uploadQuery({ name }: Archive, options: UploadOptions): string {
  const given = Object.entries({ name, ...options }).filter(([, value]) => value != null);
  return new URLSearchParams(given.map(([key, value]) => [key, String(value)])).toString();
}

export function chosen(files: FileList | null): NamedFile[] {
  return [...(files ?? [])].map((file) => [file.webkitRelativePath || file.name, file]);
}

/** Call it during the drop event: the browser empties the transfer afterwards. */
export function dropped(transfer: DataTransfer): AsyncIterable<NamedFile> | NamedFile[] {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  return entries.some((entry) => entry.isDirectory) ? walk(entries) : chosen(transfer.files);
}

async function* walk(entries: FileSystemEntry[]): AsyncIterable<NamedFile> {
  for (const entry of entries) {
    if (entry.isFile) {
      const file = await new Promise<File>((...settle) => (entry as FileSystemFileEntry).file(...settle));
      yield [entry.fullPath.slice(1), file];
    } else if (entry.name !== ".git") {
      const reader = (entry as FileSystemDirectoryEntry).createReader();
      // A reader gives a folder in batches, and then an empty one.
      const next = () => new Promise<FileSystemEntry[]>((...settle) => reader.readEntries(...settle));
      for (let batch = await next(); batch.length; batch = await next()) yield* walk(batch);
    }
  }
}

/** A lone zip goes as it is. The limits are checked before any file is read. */
export async function toZip(source: AsyncIterable<NamedFile> | NamedFile[]): Promise<Archive> {
  const files: NamedFile[] = [];
  let size = 0;
  for await (const [path, file] of source) {
    if (path.split("/").includes(".git")) continue;
    size += file.size;
    if (files.push([path, file]) > MAX_FILES || size > MAX_BYTES) {
      const limits = `${MAX_FILES} files or ${MAX_BYTES >> 20} MiB`;
      throw new Error(`That is over ${limits}, the limit for an upload. Give only the model and its meshes.`);
    }
  }
  const [first] = files;
  if (!first) throw new Error("That holds no files. Give a model's folder, or its zip.");
  if (files.length === 1 && /\.zip$/i.test(first[0])) return { name: first[1].name, zip: first[1] };
  const tops = new Set(files.map(([path]) => path.split("/")[0]!));
  const name = tops.size === 1 ? [...tops][0]! : "the chosen files";
  const read = async ([path, file]: NamedFile) => [path, new Uint8Array(await file.arrayBuffer())] as const;
  const contents = Object.fromEntries(await Promise.all(files.map(read)));
  return { name, zip: new Blob([zipSync(contents, { level: 0 })]) };
}
