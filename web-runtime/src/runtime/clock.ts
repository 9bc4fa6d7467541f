let slept = 0;
let offset = Date.now() - performance.now();

/** Monotonic, in s. It counts the time that the machine slept, which `performance.now` may leave out. */
export function clock(): number {
  const now = performance.now();
  const gap = Date.now() - now - offset;
  offset += gap;
  if (gap > 1000) slept += gap;
  return (now + slept) / 1000;
}

/** Let waiting messages in. A timer would idle for 4 ms. */
export function breathe(): Promise<void> {
  const { port1, port2 } = new MessageChannel();
  return new Promise((resolve) => {
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}
