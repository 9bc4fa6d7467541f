/** Draws the world, and only when something has changed: a software renderer takes its time from the physics. */
import * as THREE from "three";
import type { Gripper } from "../input/gripper";
import type { View } from "../protocol";
import { withCutaway } from "./cutaway";
import { Drag, type PushBody } from "./drag";
import { Handle } from "./handle";
import { Marks } from "./marks";
import { Orbit } from "./orbit";
import { Pointer } from "./pointer";
import type { Screen } from "./screen";
import { Layer, type World } from "./world";

const VISIBLE_MOTION = 2e-4; // m, or of a quaternion's part
/** In multiples of the robot's size: how far shadows reach, and where the haze begins and ends. */
const SHADOW_REACH = 5;
const HAZE = [15, 70] as const;

export interface Display {
  follow: boolean;
  hulls: boolean;
  contacts: boolean;
  cameras: boolean;
}

export class Viewport {
  private driving = false;
  private readonly orbit: Orbit;
  private readonly drag: Drag;
  private readonly handle: Handle;
  private readonly marks = new Marks();
  private readonly resizes = new ResizeObserver(() => this.redraw());
  private display: Display = { follow: false, hulls: false, contacts: false, cameras: false };
  private world: World | null = null;
  private pushable = false;
  private view?: View;
  private drawn?: View;

  /** Each element beside the canvas that has `data-camera` is filled with that camera's picture. */
  constructor(
    private readonly canvas: HTMLCanvasElement,
    private readonly screen: Screen,
    push: PushBody,
    gripper: Gripper,
  ) {
    screen.paint = (frame) => this.paint(frame);
    screen.renderer.shadowMap.enabled = !screen.plain;
    screen.renderer.shadowMap.autoUpdate = false;
    screen.renderer.setScissorTest(true);
    // Before the orbit's own listener, which must not see a press on the handle or on a body.
    canvas.addEventListener("pointerdown", (event) => {
      pointer.moveTo(event);
      if (event.button || event.shiftKey || !this.world) return;
      if (!this.handle.grab(event) && !(this.pushable && this.drag.grab(this.world))) return;
      event.stopImmediatePropagation();
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => {
      pointer.moveTo(event);
      this.drag.move();
      this.handle.move();
      canvas.style.cursor = this.handle.partUnder(event) ? "move" : "";
    });
    canvas.addEventListener("lostpointercapture", () => {
      this.drag.release();
      this.handle.release();
    });
    this.orbit = new Orbit(canvas);
    this.orbit.controls.addEventListener("change", () => this.redraw());
    const pointer = new Pointer(canvas, this.orbit.camera);
    this.drag = new Drag(pointer, push, () => this.redraw());
    this.handle = new Handle(pointer, gripper);
    this.resizes.observe(canvas);
  }

  setWorld(world: World | null, pushable: boolean): void {
    this.letGo();
    this.world = world;
    this.pushable = pushable;
    this.view = this.drawn = undefined;
    world?.root.add(this.marks.root, this.handle.root);
    if (this.screen.plain) world?.economise();
  }

  /** The world is already in this view's pose. */
  setView(view: View): void {
    const { world, drawn, view: before } = this;
    this.view = view;
    if (!world) return;
    if (view.observation.paused && before && !before.observation.paused) this.drag.cancel();
    if (!before) {
      this.recentre(true);
    } else if (before.observation.modelEpoch !== view.observation.modelEpoch) {
      this.follow(world);
      if (!this.orbit.shows(world)) this.recentre(false);
    }
    const moved = (now: number[], then: number[]) => now.some((x, i) => Math.abs(x - then[i]!) > VISIBLE_MOTION);
    const looks = (of: View) =>
      [
        this.display.contacts && of.contactPoints.length,
        world.model.tints.map((t) => of.observation.values[t.channel]),
      ].join();
    if (!drawn || moved(view.xpos, drawn.xpos) || moved(view.xquat, drawn.xquat) || looks(view) !== looks(drawn)) {
      this.screen.request(this.driving);
    }
  }

  /** A person who is driving gets more frames. */
  setDriving(driving: boolean): void {
    this.driving = driving;
  }

  setDisplay(display: Display): void {
    const fetchRobot = display.follow && !this.display.follow;
    this.display = display;
    if (fetchRobot) this.recentre(false);
    this.redraw();
  }

  /** Whatever the pointer holds moves no more, until it is taken hold of again. */
  letGo(): void {
    this.drag.cancel();
    this.handle.release();
  }

  redraw(): void {
    this.screen.request(true);
  }

  /** Bring the robot and its objects into view. `turn` also restores the first viewing angle. */
  recentre(turn: boolean): void {
    const { world, orbit } = this;
    if (!world || !this.view) return;
    this.fitCanvas(this.canvas.getBoundingClientRect());
    orbit.frame(world, turn);
    this.follow(world);
    this.marks.setScale(orbit.size);
    if (!this.screen.plain) world.root.fog = new THREE.Fog(world.horizon, HAZE[0] * orbit.size, HAZE[1] * orbit.size);
  }

  dispose(): void {
    this.setWorld(null, false);
    this.resizes.disconnect();
    this.orbit.controls.dispose();
    this.screen.renderer.dispose();
  }

  private follow(world: World): void {
    this.orbit.follow(this.display.follow ? world.bodies[world.model.base ?? -1]?.position : undefined);
  }

  private insets(): HTMLElement[] {
    return [...this.canvas.parentElement!.querySelectorAll<HTMLElement>("[data-camera]")];
  }

  private fitCanvas({ width, height, right }: DOMRect): void {
    const covered = Math.max(0, ...this.insets().map((inset) => right - inset.getBoundingClientRect().left));
    if (width && height) this.orbit.resize(width, height, covered);
  }

  private paint(frame: DOMRect): boolean {
    const { world, view, display } = this;
    const { renderer } = this.screen;
    const { camera, controls, size } = this.orbit;
    if (!world || !view) return false;
    this.drawn = view;
    this.fitCanvas(frame);
    this.follow(world);
    if (!this.screen.plain) world.lights.shade(controls.target, SHADOW_REACH * size);
    renderer.shadowMap.needsUpdate = true;

    if (display.hulls) world.addHulls();
    camera.layers.set(Layer.MARKS);
    for (const layer of display.hulls ? [Layer.GROUND, Layer.HULLS] : [Layer.LOOK]) camera.layers.enable(layer);
    this.marks.setContacts(display.contacts ? view.contactPoints : []);
    this.marks.setArrow(this.drag.arrow());
    this.handle.place(world);

    const fill = (box: DOMRect, through: THREE.Camera | undefined) => {
      const area = new THREE.Vector4(box.left - frame.left, frame.bottom - box.bottom, box.width, box.height);
      renderer.setViewport(area);
      renderer.setScissor(area);
      if (through) world.draw(renderer, through);
    };
    withCutaway(world, camera, size, () => fill(frame, camera));
    for (const inset of this.insets()) {
      const box = inset.getBoundingClientRect();
      fill(box, world.camera(inset.dataset.camera!, box.width / box.height));
    }
    return true;
  }
}
