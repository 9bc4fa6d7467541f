/** An ONNX file's metadata, which onnxruntime-web does not give. */

const METADATA_PROPS = 14;
const [VARINT, LENGTH_DELIMITED] = [0, 2];

/** The length-delimited fields of a protobuf message, as their numbers and bytes. */
function* fields(bytes: Uint8Array): Generator<[number, Uint8Array]> {
  let at = 0;
  function varint(): number {
    for (let value = 0, scale = 1; at < bytes.length; scale *= 128) {
      const byte = bytes[at++]!;
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
    throw new Error("it is not an ONNX file");
  }
  while (at < bytes.length) {
    // A ModelProto has these two kinds of field only.
    const [tag, value] = [varint(), varint()];
    if (tag % 8 === VARINT) continue;
    if (tag % 8 !== LENGTH_DELIMITED || !(at + value <= bytes.length)) throw new Error("it is not an ONNX file");
    yield [Math.floor(tag / 8), bytes.subarray(at, (at += value))];
  }
}

export function readMetadata(model: Uint8Array): Map<string, string> {
  const [found, decoder] = [new Map<string, string>(), new TextDecoder()];
  for (const [number, bytes] of fields(model)) {
    if (number !== METADATA_PROPS) continue;
    const entry = new Map(fields(bytes));
    found.set(decoder.decode(entry.get(1)), decoder.decode(entry.get(2)));
  }
  return found;
}
