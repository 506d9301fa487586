/** A file, with its path from the top of what was dropped. */
export interface Dropped {
  readonly path: string;
  readonly file: File;
}

export interface Upload {
  readonly stem: string;
  readonly file: File;
  readonly data: Dropped[];
}

const MAX_FILES = 16_384;
const MODULE = /^([^/]+)\.(?:wasm|plugin)$/i;
const DATA = /^data\//i;

export function chosenFiles(files: FileList): Dropped[] {
  return Array.from(files, (file) => ({ path: file.name, file }));
}

/** Reads a drop, folders included. It must be called before the event's handler returns. */
export async function droppedFiles(transfer: DataTransfer): Promise<Dropped[]> {
  const found = chosenFiles(transfer.files);
  const entries = Array.from(transfer.items, (item) => item.webkitGetAsEntry()).filter((entry) => entry !== null);
  if (!entries.some((entry) => entry.isDirectory)) return found;
  found.length = 0;
  for (const entry of entries) {
    if (entries.length > MAX_FILES) throw new Error(`That is more than ${MAX_FILES} files; drop a module and its own folder.`);
    if (entry.name.startsWith(".")) continue;
    if (entry.isFile) {
      found.push({ path: entry.fullPath.slice(1), file: await new Promise<File>((got, failed) => (entry as FileSystemFileEntry).file(got, failed)) });
      continue;
    }
    const reader = (entry as FileSystemDirectoryEntry).createReader();
    const next = () => new Promise<FileSystemEntry[]>((got, failed) => reader.readEntries(got, failed));
    for (let batch = await next(); batch.length > 0; batch = await next()) entries.push(...batch);
  }
  return found;
}

/** Gives X.wasm the files in X/data/. A single module also takes a folder named data, and loose files. */
export function uploadsOf(files: readonly Dropped[]): Upload[] {
  const uploads = files.flatMap(({ path, file }): Upload[] => {
    const stem = MODULE.exec(path)?.[1];
    return stem ? [{ stem, file, data: [] }] : [];
  });
  if (uploads.length === 0) throw new Error("There is no .wasm or .plugin file among these; make one with hotbay build.");
  for (const { path, file } of files.filter(({ path }) => !MODULE.test(path))) {
    const owner = uploads.find(({ stem }) => path.toLowerCase().startsWith(`${stem.toLowerCase()}/`));
    const inside = path.slice(owner ? owner.stem.length + 1 : 0);
    const taker = owner ?? (uploads.length === 1 ? uploads[0] : undefined);
    if (taker && (DATA.test(inside) || !path.includes("/"))) taker.data.push({ path: inside.replace(DATA, ""), file });
    else if (!owner) throw new Error(`${path} belongs to none of these modules; the data files of X.wasm go in X/data/.`);
  }
  return uploads;
}

export function formOf(uploads: readonly Upload[]): FormData {
  const body = new FormData();
  for (const { file, data } of uploads) {
    body.append("module", file);
    for (const each of data) body.append(`data/${each.path}`, each.file);
  }
  return body;
}
