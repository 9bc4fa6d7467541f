/** Draws the world, and only when something has changed: a software renderer takes its time from the physics. */
import * as THREE from "three";
import type { View } from "../protocol";
import { Drag, type PushBody } from "./drag";
import { Marks } from "./marks";
import { Orbit } from "./orbit";
import type { Screen } from "./screen";
import { Layer, type World } from "./world";

const VISIBLE_MOTION = 2e-4; // m, or of a quaternion's part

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
  private readonly marks = new Marks();
  private readonly resizes = new ResizeObserver(() => this.screen.request(true));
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
  ) {
    screen.paint = (frame) => this.paint(frame);
    screen.renderer.shadowMap.enabled = !screen.plain;
    screen.renderer.shadowMap.autoUpdate = false;
    screen.renderer.setScissorTest(true);
    // Before the orbit's own listener, which must not see a press on a body.
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button || event.shiftKey || !this.pushable || !this.world || !this.drag.grab(event, this.world)) return;
      event.stopImmediatePropagation();
      canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", (event) => this.drag.move(event));
    canvas.addEventListener("lostpointercapture", () => this.drag.release());
    this.orbit = new Orbit(canvas);
    this.orbit.controls.addEventListener("change", () => this.screen.request(true));
    this.drag = new Drag(canvas, this.orbit.camera, push, () => this.screen.request(true));
    this.resizes.observe(canvas);
  }

  setWorld(world: World | null, pushable: boolean): void {
    this.drag.cancel();
    [this.world, this.pushable, this.view, this.drawn] = [world, pushable, undefined, undefined];
    world?.root.add(this.marks.root);
    if (this.screen.plain) world?.economise();
  }

  setView(view: View): void {
    const { world, drawn } = this;
    if (view.observation.paused && this.view && !this.view.observation.paused) this.drag.cancel();
    const first = !this.view;
    this.view = view;
    if (!world) return;
    world.update(view, view.observation.values);
    if (first) this.recentre();
    const moved = (now: number[], then: number[]) => now.some((x, i) => Math.abs(x - then[i]!) > VISIBLE_MOTION);
    const looks = (of: View) =>
      [
        this.display.contacts && of.contacts.length,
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
    this.display = display;
    this.screen.request(true);
  }

  recentre(): void {
    if (!this.world) return;
    this.orbit.frame(this.world);
    const { size } = this.orbit;
    const { sun, root } = this.world;
    this.marks.setScale(size);
    if (!this.screen.plain) {
      root.fog = new THREE.Fog(root.background as THREE.Color, 6 * size, 40 * size);
      sun.castShadow = true;
      sun.shadow.mapSize.set(2048, 2048);
      Object.assign(sun.shadow, { radius: 4, intensity: 0.7, normalBias: size / 300 });
      const reach = 1.5 * size;
      Object.assign(sun.shadow.camera, {
        left: -reach,
        right: reach,
        top: reach,
        bottom: -reach,
        near: 0,
        far: 8 * size,
      });
      sun.shadow.camera.updateProjectionMatrix();
    }
  }

  dispose(): void {
    this.setWorld(null, false);
    this.resizes.disconnect();
    this.orbit.controls.dispose();
    this.screen.renderer.dispose();
  }

  private paint(frame: DOMRect): boolean {
    const { world, view, canvas, display } = this;
    const { renderer } = this.screen;
    const { camera, controls } = this.orbit;
    if (!world || !view) return false;
    this.drawn = view;
    camera.aspect = frame.width / frame.height;
    camera.updateProjectionMatrix();
    this.orbit.follow(display.follow ? world.bodies[world.model.base ?? -1]?.position : undefined);
    // The light moves along, so that its shadow map covers what is in sight.
    const toSun = world.sun.position
      .clone()
      .sub(world.sun.target.position)
      .setLength(4 * this.orbit.size);
    world.sun.position.copy(world.sun.target.position.copy(controls.target)).add(toSun);

    if (display.hulls) world.addHulls();
    camera.layers.set(Layer.MARKS);
    for (const layer of display.hulls ? [Layer.GROUND, Layer.HULLS] : [Layer.LOOK]) camera.layers.enable(layer);
    this.marks.setContacts(display.contacts ? view.contacts : []);
    this.marks.setArrow(this.drag.arrow());
    renderer.shadowMap.needsUpdate = true;

    const fill = (box: DOMRect, through: THREE.Camera | undefined) => {
      const area = new THREE.Vector4(box.left - frame.left, frame.bottom - box.bottom, box.width, box.height);
      renderer.setViewport(area);
      renderer.setScissor(area);
      if (through) renderer.render(world.root, through);
    };
    fill(frame, camera);
    for (const inset of canvas.parentElement!.querySelectorAll<HTMLElement>("[data-camera]")) {
      const box = inset.getBoundingClientRect();
      fill(box, world.camera(inset.dataset.camera!, box.width / box.height));
    }
    return true;
  }
}
