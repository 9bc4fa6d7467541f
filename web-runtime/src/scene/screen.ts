/** Gets frames onto the canvas, when asked and no more often than the machine can afford. */
import * as THREE from "three";

/** With software WebGL, in ms: between frames while the person acts, and while they only watch. */
const SOFTWARE_PERIOD = { acting: 80, watching: 200 };
const FENCE_POLL = 8; // ms

function hasSoftwareGl(): boolean {
  const gl = new OffscreenCanvas(1, 1).getContext("webgl2");
  const info = gl?.getExtension("WEBGL_debug_renderer_info");
  const name = String(gl?.getParameter(info ? info.UNMASKED_RENDERER_WEBGL : gl.RENDERER));
  gl?.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|softpipe|software|basic render/i.test(name);
}

export class Screen {
  readonly renderer: THREE.WebGLRenderer;
  /** Renders one frame of this size in CSS pixels, and gives whether there was anything to render. */
  paint: (frame: DOMRect) => boolean = () => false;
  private period = Infinity;
  private timer?: number;
  private drawing = false;
  private startedAt = -Infinity;
  private restedAt = -Infinity;
  private frames = 0;

  /** Null where the browser has no WebGL 2. `?quality=high` or `?quality=low` in the address overrides `plain`. */
  static create(canvas: HTMLCanvasElement): Screen | null {
    const software = hasSoftwareGl();
    const quality = new URLSearchParams(location.search).get("quality");
    const plain = quality ? quality === "low" : software;
    // The browser would hold up the page, and so its keys, until a slow frame on a visible canvas is done.
    const surface = software ? new OffscreenCanvas(1, 1) : canvas;
    const gl = surface.getContext("webgl2", { alpha: false, antialias: !plain }) as WebGL2RenderingContext | null;
    return gl && new Screen(canvas, gl, plain);
  }

  /** `plain` is for a slow machine: no shadows, no smoothing and few frames. */
  private constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly gl: WebGL2RenderingContext,
    readonly plain: boolean,
  ) {
    this.renderer = new THREE.WebGLRenderer({ canvas: gl.canvas, context: gl });
    gl.canvas.addEventListener("webglcontextrestored", () => this.request(true));
  }

  /** `acting`: the person is waiting for this frame. */
  request(acting: boolean): void {
    const period = this.plain ? SOFTWARE_PERIOD[acting ? "acting" : "watching"] : 0;
    if (period >= this.period) return;
    this.period = period;
    this.schedule();
  }

  private schedule(): void {
    if (this.drawing || this.period === Infinity) return;
    clearTimeout(this.timer);
    const wait = Math.max(this.startedAt + this.period, this.restedAt) - performance.now();
    this.timer = window.setTimeout(() => {
      this.drawing = true;
      requestAnimationFrame(() => void this.draw());
    }, wait);
  }

  private async draw(): Promise<void> {
    const { canvas, gl } = this;
    const frame = canvas.getBoundingClientRect();
    const ratio = this.plain ? 1 : Math.min(devicePixelRatio, 2);
    const [width, height] = [Math.floor(frame.width * ratio), Math.floor(frame.height * ratio)];
    this.period = Infinity;
    this.startedAt = performance.now();
    if (gl.canvas.width !== width || gl.canvas.height !== height) {
      this.renderer.setDrawingBufferSize(frame.width, frame.height, ratio);
    }
    if (width && height && !gl.isContextLost() && this.paint(frame)) {
      if (gl.canvas instanceof OffscreenCanvas) await this.present(gl.canvas);
      canvas.dataset.frames = String(++this.frames);
    }
    this.drawing = false;
    this.schedule();
  }

  private async present(surface: OffscreenCanvas): Promise<void> {
    const { gl } = this;
    const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)!;
    gl.flush();
    while (gl.clientWaitSync(fence, 0, 0) === gl.TIMEOUT_EXPIRED) {
      await new Promise((resolve) => setTimeout(resolve, FENCE_POLL));
    }
    gl.deleteSync(fence);
    if (gl.isContextLost()) return;
    this.canvas.getContext("bitmaprenderer")!.transferFromImageBitmap(surface.transferToImageBitmap());
    // However heavy the model, a third of the time is left to the physics.
    this.restedAt = performance.now() + (performance.now() - this.startedAt) / 2;
  }
}
